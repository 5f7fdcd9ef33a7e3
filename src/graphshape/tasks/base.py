"""The protocol that tells features, learners and folds what a row is."""

import copy
from typing import Any, ClassVar, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.graph import Graph
from graphshape.graph.history import are_dates, has_dates
from graphshape.runtime.errors import InputError
from graphshape.structure.aggregates import summarise


@runtime_checkable
class Task(Protocol):
    """Data, seen as rows to be labelled. Subclass it to get the methods' defaults.

    Attributes:
        key: the name in `TASKS`, and the word for its rows, such as "nodes".
        rows_are_nodes: whether row i is node i of `graph`.
        is_sequential: whether only what came before a row may describe it. No node column is then
            pooled, and folds go forward in time.
        data: the user's `Graph`, `GraphSet` or `TransferTable`.
    """

    key: ClassVar[str]
    rows_are_nodes: ClassVar[bool] = False
    is_sequential: ClassVar[bool] = False
    data: Any

    @property
    def ids(self) -> pd.Index:
        """The rows' ids."""
        return self.data.ids

    @property
    def graph(self) -> Graph:
        """All nodes, as one graph."""
        return self.data

    @property
    def fingerprint(self) -> str:
        """A digest of all that a model may read."""
        return self.data.fingerprint

    @property
    def members(self) -> sparse.csr_array:
        """A (rows, nodes) matrix that stores the nodes that each row consists of."""

    @property
    def poolings(self) -> dict[str, list[str]]:
        """By name of a pooling, the summaries that it takes of node columns, such as "mean"."""
        return {"nodes": ["mean", "least", "greatest"]}

    @property
    def row_times(self) -> np.ndarray | None:
        """The moment of each row, where rows are events."""
        return None

    @property
    def row_columns(self) -> pd.DataFrame | None:
        """The user's table of the rows' own columns, if there is one."""
        features = self.graph.features
        return features if self.rows_are_nodes and isinstance(features, pd.DataFrame) else None

    def pooling_steps(self, name: str) -> list[sparse.csr_array]:
        """Return the matrices that lead from nodes to rows. All but the last take plain means."""
        return [self.members]

    def pool(self, values: np.ndarray) -> np.ndarray:
        """Return the (rows, k) means of (nodes, k) values over each row's nodes."""
        return values if self.rows_are_nodes else summarise(self.members, values)[:, 0]

    def sizes(self) -> pd.DataFrame:
        """Return the plainest measures of each row's size, as named columns."""
        degrees = np.diff(self.graph.symmetrised.indptr)[:, None]
        return pd.DataFrame({"degree": self.pool(degrees)[:, 0]})

    def centres(self) -> np.ndarray:
        """Return the position of each row's first node of greatest degree."""
        members, degrees = self.members, np.diff(self.graph.symmetrised.indptr)
        order = np.lexsort((-degrees[members.indices], members.tocoo().row))
        return members.indices[order[members.indptr[:-1]]].astype(np.int64)

    def times(self) -> pd.DataFrame | None:
        """Return the `first` and `last` time of each row's transfers; `None` without times."""
        transfers, members = self.graph.transfers, self.members.tocoo()
        if transfers.time is None:
            return None
        ends = np.concatenate([transfers.source, transfers.target])
        by_node = pd.Series(np.tile(transfers.time, 2)).groupby(ends).agg(["min", "max"])
        by_row = by_node.reindex(members.col).groupby(members.row)
        return by_row.agg(first=("min", "min"), last=("max", "max"))

    def groups(self, rows: np.ndarray) -> np.ndarray | None:
        """Return a value per row such that, of these rows, equal ones must stay in one fold."""
        return None

    def with_transfers(self, kept: np.ndarray) -> Task:
        """Return the same rows with only the transfers in this mask."""
        graph, other = self.graph, copy.copy(self)
        vars(other).clear()  # nothing that was derived from the other transfers stays
        other.data = Graph(graph.transfers.take(kept), graph.features, graph.ids, graph.directed)
        return other

    def transfers_before(self, times: pd.Series) -> np.ndarray:
        """Return a mask of the transfers but those that touch a row after its time, by position."""
        if (transfers := self.graph.transfers).time is None:
            return np.ones(len(transfers), dtype=bool)
        is_too_early = (times < np.nanmin(transfers.time)).all()
        if is_too_early or has_dates(self.graph) != are_dates(times):
            raise InputError(
                "The labels' times do not lie among the transfers'. Give both as dates, or both as "
                "steps; or pass --time '' to leave the transfers' times out."
            )
        members, limits = (
            self.members[times.index.to_numpy()].tocoo(),
            np.full(self.graph.n_nodes, np.inf),
        )
        np.minimum.at(limits, members.col, times.to_numpy()[members.row])
        limits = np.minimum(limits[transfers.source], limits[transfers.target])
        return (transfers.time <= limits) | np.isinf(limits)

    def subset(self, rows: np.ndarray) -> Task | None:
        """Return a task of these rows alone, or `None` if a row's features depend on the others."""
        return None

    def blocks(self, rows: np.ndarray) -> list[np.ndarray]:
        """Split rows into runs whose `subset` fits in memory; into one run if all do."""
        return [rows]
