"""Many small networks, stored as one."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sized
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.graph.columns import find_columns
from graphshape.graph.conversion import as_graph
from graphshape.graph.edge_roles import EdgeOptions
from graphshape.graph.edge_table import EdgeTable, edges_of_frame
from graphshape.graph.graph import Graph, check_overlap
from graphshape.graph.history import nodes_within, transfers_within
from graphshape.graph.ids import Columns, Labels, checked_ids, labels_by_id, number_ids
from graphshape.graph.tables import (
    NodeTable,
    as_frame,
    as_table,
    node_columns,
    node_table,
    with_index_as_column,
)
from graphshape.graph.transfers import Transfers
from graphshape.runtime.errors import InputError, listed
from graphshape.runtime.progress import note
from graphshape.runtime.ragged import entries_of, offsets_of

MOST_NODES_AT_ONCE, NODES_PER_BLOCK = 500_000, 100_000


class GraphSet:
    """A sequence of graphs with ids and optional labels.

    `graphs[i]` is a `Graph`; a slice, a mask or an array of positions gives a `GraphSet`.

    Args:
        graphs: any number of `Graph`, each with at least one node.
        ids: one per graph; 0..n-1 by default.
        labels: the known labels, by graph id.

    Attributes:
        union: all graphs side by side as one `Graph`, whose nodes are numbered from 0.
        offsets: (graphs + 1,) where each graph's nodes begin in `union`.
        node_ids: the user's id of each node of `union`.

    >>> GraphSet([Graph(np.eye(2)), Graph(np.eye(3))], ids=["a", "b"], labels={"b": "ring"})
    GraphSet(2 graphs, 5 nodes, 5 transfers, 1 labels)
    """

    def __init__(
        self, graphs: Iterable[Graph], ids: Any = None, labels: Labels | None = None
    ) -> None:
        is_many = isinstance(graphs, Iterable | Sized) and not sparse.issparse(graphs)
        members = list(map(as_graph, graphs)) if is_many else []
        if not members or not all(graph.n_nodes for graph in members):
            raise InputError("Expected a GraphSet, or a list of Graph with at least a node each.")
        offsets = offsets_of(np.array([graph.n_nodes for graph in members]))
        directed = any(graph.directed for graph in members)
        parts = [graph.arcs if directed else graph.transfers for graph in members]
        rows, shift = Transfers.joined(parts), np.repeat(offsets[:-1], list(map(len, parts)))
        rows = rows.between(rows.source + shift, rows.target + shift)
        union = Graph(rows, _stacked_features(members), pd.RangeIndex(offsets[-1]), directed)
        node_ids = members[0].ids.append([graph.ids for graph in members[1:]])
        self._store(union, offsets, node_ids, ids, labels)
        targets = [graph.extras.get("pyg", {}).get("y") for graph in members]
        if labels is None and all(y is not None and y.numel() == 1 for y in targets):
            self.labels = labels_by_id(pd.Series([y.item() for y in targets], self.ids), self.ids)

    def _store(
        self, union: Graph, offsets: np.ndarray, node_ids: pd.Index, ids: Any, labels: Labels | None
    ) -> Self:
        self.union, self.offsets, self.node_ids = union, offsets, node_ids
        self.ids = checked_ids(ids, len(offsets) - 1, "graphs")
        self.labels = labels_by_id(labels, self.ids)
        return self

    @classmethod
    def from_union(
        cls,
        union: Graph,
        offsets: np.ndarray,
        node_ids: pd.Index,
        ids: Any,
        labels: Labels | None = None,
    ) -> Self:
        """Build a set from its attributes. Transfers must be in the order of their graphs."""
        return cls.__new__(cls)._store(union, offsets, node_ids, ids, labels)

    @classmethod
    def of(cls, graphs: Iterable[Graph]) -> Self:
        return graphs if isinstance(graphs, cls) else cls(graphs)

    @classmethod
    def from_edges(
        cls,
        edges: pd.DataFrame,
        graph: Columns | None = None,
        labels: Labels | None = None,
        *,
        nodes: pd.DataFrame | None = None,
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
        features: Columns | None = None,
        ignore: Columns | None = None,
        directed: bool = True,
    ) -> Self:
        """From one long table whose column `graph` says where each transfer belongs.

        If `nodes` has that column too, a row describes a node in one graph, and else wherever
        the node occurs. Other arguments are as for `Graph.from_edges`.
        """
        edges = as_frame(edges)
        keys, table = graph_columns(edges, graph), None
        asked = EdgeOptions(source, target, weight, time, edge_features, debit, credit, currency)
        rows = edges_of_frame(edges, asked, keys, bipartite, rates)
        if nodes is not None:
            nodes = with_index_as_column(as_frame(nodes))
            shared = keys if set(keys) <= set(nodes.columns) else []
            roles = node_columns(nodes, id, None, features, ignore, shared)
            table = node_table(rows.with_sided_ids(nodes, roles), roles, shared)
        return cls.from_tables(rows, table, directed).with_labels(labels)

    @classmethod
    def from_tables(cls, edges: EdgeTable, nodes: NodeTable | None, directed: bool) -> Self:
        """Build a set as `from_edges` does, from tables whose columns are already resolved."""
        nodes = nodes or NodeTable(pd.DataFrame())
        in_graphs, described_ids = nodes.places or ([], nodes.features.index)
        ids, (owner, described_owner) = number_ids(edges.graph, in_graphs)
        names, (source, target, described) = number_ids(edges.source, edges.target, described_ids)
        absent = check_overlap(names, source, target, described)
        if len(absent) and not nodes.places:
            note(f"In the node table but in no graph: {listed(absent, 3)}.")
        # A node is a pair of graph and name.
        owners = np.concatenate([owner, owner, described_owner]).astype(np.int64)
        pairs = owners << 32 | np.concatenate([source, target, described[: len(described_owner)]])
        positions, pairs = pd.factorize(pairs, sort=True)
        source, target, described = np.split(positions, [len(owner), 2 * len(owner)])
        node_ids = names[pairs.astype(np.int32)]
        features = nodes.features.set_axis(described) if nodes.places else nodes.features
        features = features.reindex(range(len(pairs)) if nodes.places else node_ids)
        rows = edges.transfers(source, target).in_standard_order(directed)
        union = Graph(rows, features.reset_index(drop=True), pd.RangeIndex(len(pairs)), directed)
        return cls.from_union(union, offsets_of(np.bincount(pairs >> 32)), node_ids, ids)

    def with_labels(self, labels: Labels | None) -> Self:
        """The same graphs with other labels, by id."""
        return self.from_union(self.union, self.offsets, self.node_ids, self.ids, labels)

    def as_of(self, time: Any = None, window: Any = None) -> Self:
        """The same graphs with the transfers that `Graph.as_of` keeps, and their nodes."""
        return self.with_transfers(transfers_within(self.union, time, window))

    def with_transfers(self, kept: np.ndarray) -> Self:
        """Return the set with the transfers in this mask. A graph with none keeps one node."""
        old, stays = self.union, nodes_within(self.union, kept)
        stays[self.offsets[:-1]] |= np.bincount(self.owners, stays) == 0
        rows, places = old.transfers.take(kept), offsets_of(stays)
        features = (
            None if old.features is None else as_table(old.features)[stays].reset_index(drop=True)
        )
        rows = rows.between(places[rows.source], places[rows.target])
        union = Graph(rows, features, pd.RangeIndex(places[-1]), old.directed)
        union.extras = dict(old.extras)
        return self.from_union(
            union, places[self.offsets], self.node_ids[stays], self.ids, self.labels
        )

    @property
    def sizes(self) -> np.ndarray:
        """The number of nodes in each graph."""
        return np.diff(self.offsets)

    @property
    def n_nodes(self) -> int:
        """The number of nodes in all graphs together."""
        return self.union.n_nodes

    @property
    def owners(self) -> np.ndarray:
        """The position of the graph that each node of `union` lies in."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that a model may read, and of the graphs' ids."""
        ids = pd.util.hash_pandas_object(self.ids).to_numpy()
        digest = hashlib.sha256(self.offsets.tobytes() + ids.tobytes())
        return self.union.fingerprint + digest.hexdigest()

    @property
    def shape(self) -> tuple[int]:
        """Lets scikit-learn split the set as it would an array."""
        return (len(self),)

    @property
    def edges(self) -> pd.DataFrame:
        """The long table of all transfers, with the user's ids."""
        rows, table = self.union.transfers, self.union.edges
        table.isetitem(0, self.node_ids[rows.source])
        table.isetitem(1, self.node_ids[rows.target])
        table.insert(
            0, "graph", self.ids.repeat(np.diff(self._transfer_offsets)), allow_duplicates=True
        )
        return table

    @cached_property
    def _transfer_offsets(self) -> np.ndarray:
        owners = self.owners[self.union.transfers.source]
        return offsets_of(np.bincount(owners, minlength=len(self)))

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Graph]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        chosen = range(len(self))[key] if isinstance(key, int) else np.arange(len(self))[key]
        positions = np.atleast_1d(chosen)
        offsets, nodes = entries_of(self.offsets, positions)
        row_offsets, rows = entries_of(self._transfer_offsets, positions)
        part = self.union.transfers.take(rows)
        shift = np.repeat(offsets[:-1] - self.offsets[positions], np.diff(row_offsets))
        part = part.between(part.source + shift, part.target + shift)
        features, directed = self.union.features, self.union.directed
        if features is not None:
            features = as_table(features).iloc[nodes].reset_index(drop=True)
        if np.ndim(chosen) == 0:
            return Graph(part, features, self.node_ids[nodes], directed)
        union, ids = Graph(part, features, pd.RangeIndex(len(nodes)), directed), self.ids[positions]
        if not ids.is_unique:  # a resample
            return self.from_union(union, offsets, self.node_ids[nodes], None)
        labels = None if self.labels is None else self.labels[self.labels.index.isin(ids)]
        return self.from_union(union, offsets, self.node_ids[nodes], ids, labels)

    def blocks(self, rows: np.ndarray) -> list[np.ndarray]:
        """Split the graph positions `rows` into blocks that fit in memory; one block if all do."""
        totals = np.cumsum(self.sizes[rows])
        if not len(rows) or totals[-1] <= MOST_NODES_AT_ONCE:
            return [rows]
        return np.split(rows, np.flatnonzero(np.diff(totals // NODES_PER_BLOCK)) + 1)

    def span(self, start: int, stop: int) -> Self:
        """A fast slice of the set: transfers only, without ids, node attributes or labels."""
        offsets = self.offsets[start : stop + 1] - (first := self.offsets[start])
        rows = self.union.transfers.take(slice(*self._transfer_offsets[[start, stop]]))
        ids, rows = (
            pd.RangeIndex(offsets[-1]),
            rows.between(rows.source - first, rows.target - first),
        )
        return self.from_union(Graph(rows, None, ids, self.union.directed), offsets, ids, None)

    def __repr__(self) -> str:
        return (
            f"GraphSet({len(self):,} graphs, {self.union.n_nodes:,} nodes, "
            f"{len(self.union.transfers):,} transfers, "
            f"{0 if self.labels is None else len(self.labels):,} labels)"
        )


def graph_columns(edges: pd.DataFrame, graph: Columns | None) -> list[Any]:
    if not (keys := find_columns(edges, "graph", graph)):
        raise InputError(
            "Name the column that says which graph a row belongs to, with --graph. "
            f"The columns are {listed(edges.columns, 20)}."
        )
    return keys


def _stacked_features(graphs: list[Graph]) -> pd.DataFrame | None:
    """Stack the graphs' features by column name or number, with gaps where a graph lacks one."""
    if all(graph.features is None for graph in graphs):
        return None
    tables = [
        pd.DataFrame(index=g.ids) if g.features is None else as_table(g.features) for g in graphs
    ]
    return pd.concat(tables, ignore_index=True)
