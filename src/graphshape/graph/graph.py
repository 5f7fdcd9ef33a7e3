"""One network."""

import hashlib
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.graph.edge_roles import EdgeOptions
from graphshape.graph.edge_table import EdgeTable, edges_of_frame
from graphshape.graph.geometric import from_pyg, to_pyg
from graphshape.graph.history import nodes_within, transfers_within
from graphshape.graph.ids import Columns, Labels, checked_ids, labels_by_id, number_ids
from graphshape.graph.interchange import from_igraph, from_networkx, to_igraph, to_networkx
from graphshape.graph.tables import (
    NodeTable,
    as_frame,
    node_columns,
    node_table,
    with_index_as_column,
)
from graphshape.graph.transfers import Transfers
from graphshape.runtime.errors import InputError, listed
from graphshape.runtime.progress import note

ROWS_AT_ONCE = 2**20

type Features = np.ndarray | sparse.csr_array | pd.DataFrame


class Graph:
    """A network: node ids, the transfers between them, and optional attributes and labels.

    Treat it as read-only; derived matrices are computed once.

    Args:
        adjacency: (n, n) SciPy sparse matrix or array whose values are weights. A stored zero
            is an edge. Undirected, either triangle or both may be filled.
        features: (n, f) array, sparse matrix or DataFrame. A DataFrame indexed by the ids is
            matched by id, anything else by position.
        ids: n distinct ids; 0..n-1 by default.
        directed: whether an edge runs only from its row to its column.
        labels: the known labels, by id.

    >>> Graph(sparse.csr_array([[0, 2.5], [0, 0]]), ids=["ann", "bob"])
    Graph(2 nodes, 1 transfers, directed, 0 features, 0 labels)
    """

    def __init__(
        self,
        adjacency: Any,
        features: Any = None,
        ids: Any = None,
        directed: bool = True,
        labels: Labels | None = None,
    ) -> None:
        if isinstance(adjacency, Transfers):
            self.transfers, n_nodes = adjacency, len(ids)
        else:
            shape = np.shape(adjacency)
            if len(shape) != 2 or shape[0] != shape[1]:
                raise InputError(f"The adjacency matrix must be square, not of shape {shape}.")
            self.transfers, n_nodes = Transfers.from_matrix(adjacency, directed), shape[0]
        self.ids = checked_ids(ids, n_nodes, "nodes")
        self.directed = directed
        self.features = _checked_features(features, self.ids)
        self.labels = labels_by_id(labels, self.ids)
        # How its files were read, or what another library's graph held, to convert it back.
        self.extras: dict[str, Any] = {}

    @classmethod
    def from_edges(
        cls,
        edges: pd.DataFrame,
        nodes: pd.DataFrame | None = None,
        *,
        source: Columns | None = None,
        target: Columns | None = None,
        weight: Columns | None = None,
        time: str | None = None,
        edge_features: Columns | None = None,
        debit: str | None = None,
        credit: str | None = None,
        currency: str | None = None,
        rates: Mapping[str, float] | None = None,
        bipartite: bool = False,
        id: Columns | None = None,
        label: str | None = None,
        features: Columns | None = None,
        ignore: Columns | None = None,
        directed: bool = True,
    ) -> Self:
        """Build a graph from a table of transfers and, optionally, a table of nodes.

        Columns are found as by `read_graph`; values keep their types. The index of `nodes`
        counts as a column if it has a name or holds text. Ids come out sorted.

        >>> payments = pd.DataFrame({"From": ["b", "b"], "To": ["a", "a"], "Amount": [1, 2]})
        >>> Graph.from_edges(payments).adjacency.toarray()
        array([[0., 0.],
               [3., 0.]])
        """
        asked = EdgeOptions(source, target, weight, time, edge_features, debit, credit, currency)
        rows, table = edges_of_frame(as_frame(edges), asked, [], bipartite, rates), None
        if nodes is not None:
            nodes = with_index_as_column(as_frame(nodes))
            roles = node_columns(nodes, id, label, features, ignore)
            table = node_table(rows.with_sided_ids(nodes, roles), roles)
        elif label is not None:
            raise InputError("label names a column of the node table. Pass nodes too.")
        return cls.from_tables(rows, table, directed)

    @classmethod
    def from_tables(
        cls, edges: EdgeTable, nodes: NodeTable | None, directed: bool, keeps_order: bool = False
    ) -> Self:
        """Build a graph as `from_edges` does, from tables whose columns are already resolved."""
        nodes = nodes or NodeTable(pd.DataFrame())
        ids, (source, target, described) = number_ids(
            edges.source, edges.target, nodes.features.index
        )
        if len(source) and len(isolated := check_overlap(ids, source, target, described)):
            note(f"Only in the node table, and so isolated: {listed(isolated, 3)}.")
        transfers = edges.transfers(source, target)
        transfers = transfers if keeps_order else transfers.in_standard_order(directed)
        return cls(transfers, nodes.features.reindex(ids), ids, directed, nodes.labels)

    @staticmethod
    def from_networkx(network: Any, label: Any = None, weight: str = "weight") -> Graph:
        """From any of the four classes. Attributes become features, and the one in `label` labels.

        Edges without the attribute `weight` weigh 1, and a numeric attribute `time` is their time.
        """
        return from_networkx(Graph, network, label, weight)

    @staticmethod
    def from_igraph(network: Any, label: Any = None, weight: str = "weight") -> Graph:
        """As `from_networkx`. The attribute `name` holds the ids, if all are distinct."""
        return from_igraph(Graph, network, label, weight)

    @staticmethod
    def from_pyg(data: Any) -> Graph:
        """From a `Data`. If all edges run both ways alike, the graph is undirected.

        `y` gives the labels: with a `train_mask`, only those within it.
        """
        return from_pyg(Graph, data)

    def to_networkx(self, multigraph: bool = False) -> Any:
        """With one edge per pair, summed in "weight"; as a `multigraph`, with one per transfer."""
        return to_networkx(self, multigraph)

    def to_igraph(self) -> Any:
        """With an edge per transfer."""
        return to_igraph(self)

    def to_pyg(self) -> Any:
        """A `Data`. Categories become columns of 0 and 1, and `y` is -1 where there is no label."""
        return to_pyg(self)

    def as_of(self, time: Any = None, window: Any = None) -> Graph:
        """The graph as it was known at a time, with the transfers of a `window` before it or all.

        A node that only other transfers tell of is left out, unless it has features or a label.

        Args:
            time: a date, ISO text, or a number if times are steps; by default the last transfer's.
                A day without a clock time includes that day.
            window: a timedelta, text such as "30d" or "12h", or a number of steps.
        """
        return self.with_transfers(transfers_within(self, time, window))

    def with_transfers(self, kept: np.ndarray) -> Graph:
        """Return the graph with the transfers in this mask, and the nodes that `as_of` keeps."""
        stays = nodes_within(self, kept)
        stays |= self.ids.isin([] if self.labels is None else self.labels.index)
        if isinstance(self.features, pd.DataFrame):
            stays |= self.features.notna().any(axis=1).to_numpy()
        elif self.features is not None:
            stays[:] = True
        rows, places = self.transfers.take(kept), np.cumsum(stays) - 1
        features = None if self.features is None else self.features[stays]
        rows = rows.between(places[rows.source], places[rows.target])
        graph = Graph(rows, features, self.ids[stays], self.directed, self.labels)
        graph.extras = {name: self.extras[name] for name in {"reading"} & set(self.extras)}
        return graph

    def to_scipy(self) -> sparse.csr_array:
        """(n, n) summed amounts, with their signs; symmetric if the graph is undirected."""
        arcs = self.arcs
        return sparse.csr_array((arcs.amount, (arcs.source, arcs.target)), (self.n_nodes,) * 2)

    @property
    def n_nodes(self) -> int:
        return len(self.ids)

    @property
    def edges(self) -> pd.DataFrame:
        """The transfers as a table, with the user's ids."""
        rows = self.transfers
        table = pd.DataFrame(
            {
                "source": self.ids[rows.source],
                "target": self.ids[rows.target],
                "weight": rows.amount,
            }
        )
        if rows.time is not None:
            table["time"] = rows.time
        return pd.concat([table, rows.features], axis=1)

    @cached_property
    def arcs(self) -> Transfers:
        """The transfers with a direction: an undirected edge appears once each way."""
        return self.transfers if self.directed else self.transfers.both_ways()

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """(n, n) summed absolute amounts from row to column. A zero amount is stored."""
        return self.arcs.adjacency(self.n_nodes)

    @cached_property
    def symmetrised(self) -> sparse.csr_array:
        """(W + W^T) / 2 without self-loops: the graph that topology sees."""
        edges = self.transfers
        crossing = edges.source != edges.target
        source, target = edges.source[crossing], edges.target[crossing]
        weight = np.abs(edges.amount[crossing]) * (0.5 if self.directed else 1.0)
        # Adding a transposed matrix would drop the edges of weight 0.
        ends = np.concatenate([target, source]), np.concatenate([source, target])
        return sparse.csr_array((np.tile(weight, 2), ends), (self.n_nodes, self.n_nodes))

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that a model may read: everything but labels and transfers' details."""
        digest = hashlib.sha256(repr((self.directed, self.n_nodes)).encode())
        columns = [column for name, column in vars(self.transfers).items() if name != "details"]
        for part in (self.ids.to_frame(), *columns, self.features):
            for array in _as_arrays(part):
                digest.update(repr(array.shape).encode())
                digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def __repr__(self) -> str:
        return (
            f"Graph({self.n_nodes:,} nodes, {len(self.transfers):,} transfers, "
            f"{'directed' if self.directed else 'undirected'}, "
            f"{0 if self.features is None else self.features.shape[1]:,} features, "
            f"{0 if self.labels is None else len(self.labels):,} labels)"
        )


def check_overlap(
    ids: pd.Index, source: np.ndarray, target: np.ndarray, described: np.ndarray
) -> pd.Index:
    """Return the node table's ids that have no edge; raise if that is all of them."""
    linked = np.zeros(len(ids), dtype=bool)
    linked[source] = linked[target] = True
    isolated = ids[described[~linked[described]]]
    if len(isolated) == len(described) > 0:
        raise InputError(
            f"None of the node table's ids ({listed(isolated, 3)}) occurs in the edges "
            f"({listed(ids[linked], 3)}). Name the right column with --id, and check that both "
            "tables spell ids alike."
        )
    return isolated


def _checked_features(features: Any, ids: pd.Index) -> Features | None:
    if features is None:
        return None
    if isinstance(features, pd.Series):
        features = features.to_frame()
    if sparse.issparse(features):
        features = sparse.csr_array(features, dtype=np.float64, copy=True)
        features.sum_duplicates()
        if not np.isfinite(features.data).all():
            raise InputError("Sparse features must be finite. Use a DataFrame for gaps.")
    elif not isinstance(features, pd.DataFrame):
        features = np.array(features)
        features = features[:, None] if features.ndim == 1 else features
        if features.dtype.kind not in "biuf":
            features = pd.DataFrame(features)
    if features.ndim != 2 or features.shape[0] != len(ids):
        raise InputError(f"Features of shape {features.shape} do not fit {len(ids):,} nodes.")
    if isinstance(features, pd.DataFrame):
        if not features.columns.is_unique:
            raise InputError("The features' columns must have distinct names.")
        index = features.index
        is_in_order = index.equals(ids) or index.equals(pd.RangeIndex(len(ids)))
        by_id = not is_in_order and ids.isin(index).all()
        features = (features.reindex(ids) if by_id else features.set_axis(ids)).infer_objects()
    return features if features.shape[1] else None


def _as_arrays(part: Any) -> list[np.ndarray]:
    if isinstance(part, pd.DataFrame):
        names = np.frombuffer(repr(part.columns.tolist()).encode(), dtype=np.uint8)
        # Text becomes Python objects to be hashed, so it goes a block at a time.
        blocks = (part.iloc[k : k + ROWS_AT_ONCE] for k in range(0, len(part) + 1, ROWS_AT_ONCE))
        return [names, np.concatenate([pd.util.hash_pandas_object(b, index=False) for b in blocks])]
    if sparse.issparse(part):
        return [np.array(part.shape), part.indptr, part.indices, part.data]
    return [np.empty(0) if part is None else part]
