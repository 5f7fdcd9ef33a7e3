"""The unscaled values and the meaning of a column, and the nodes that it summarises."""

from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.features import FeatureStore, Meaning
from graphshape.features.columns import Column
from graphshape.features.flows import Flows
from graphshape.features.registry import FittedFamily
from graphshape.graph.tables import as_floats
from graphshape.structure.aggregates import groups_of

MOST_SAMPLED = 20_000


class Facts:
    """Looks columns up among the data's attributes, and in the tables of the given families."""

    def __init__(self, store: FeatureStore, families: list[FittedFamily]) -> None:
        self.store, self.families, self.graph = store, families, store.task.graph
        self._values, self._sample = cache(self._find), cache(self._sorted_sample)
        self._pooling = cache(lambda over: store.task.pooling_steps(over)[-1])

    def values(self, column: Column) -> np.ndarray | None:
        """Return a value per node if the column is pooled, and else per row. A flag is 1 or 0."""
        return self._values(column.kind, column.name, column.condition, bool(column.over))

    def sample(self, column: Column) -> np.ndarray:
        """Return some of the values, ascending, without gaps."""
        return self._sample(column.kind, column.name, column.condition, bool(column.over))

    def meaning(self, column: Column) -> Meaning:
        source = self._source(column.kind, column.name, bool(column.over))
        return (Flows() if source is None else source.family).describe(column.name)

    def group(self, row: int, over: str) -> np.ndarray:
        """Return the nodes that a row's column is pooled over, or the first step towards them."""
        matrix = self._pooling(over)
        return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]

    def transfers_of(self, node: int, side: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the partner and size of each transfer that a node sends "out" or takes "in"."""
        arcs, by_end = self.graph.arcs, self._arcs_by_end[side]
        rows = by_end.indices[by_end.indptr[node] : by_end.indptr[node + 1]]
        return (arcs.target if side == "out" else arcs.source)[rows], np.abs(arcs.amount[rows])

    def _sorted_sample(self, kind: str, name: str, condition: str, is_pooled: bool) -> np.ndarray:
        values = self._values(kind, name, condition, is_pooled)
        assert values is not None
        values = values[:: 1 + len(values) // MOST_SAMPLED]
        return np.sort(values[~np.isnan(values)])

    def _find(self, kind: str, name: str, condition: str, is_pooled: bool) -> np.ndarray | None:
        if kind == "attribute":
            values = _named(self.graph.features, name)
        else:
            source = self._source(kind, name, is_pooled)
            values = None if source is None else _named(source.transform(self.store), name)
        if values is None or not condition:
            return None if values is None else as_floats(values)
        flags = (
            values.isna() if condition == "is missing" else "is " + values.astype(str) == condition
        )
        return flags.to_numpy(dtype=np.float64, na_value=0)

    def _source(self, kind: str, name: str, is_pooled: bool) -> FittedFamily | None:
        for fitted in self.families:
            is_in_place = self.store.task.rows_are_nodes or fitted.family.per_node == is_pooled
            if fitted.family.kind == kind and is_in_place:
                table = fitted.transform(self.store)
                if isinstance(table, pd.DataFrame) and name in table.columns.astype(str):
                    return fitted
        return None

    @cached_property
    def _arcs_by_end(self) -> dict[str, sparse.csr_array]:
        arcs, n_nodes = self.graph.arcs, self.graph.n_nodes
        return {"out": groups_of(arcs.source, n_nodes), "in": groups_of(arcs.target, n_nodes)}


def _named(table: pd.DataFrame | sparse.sparray | np.ndarray | None, name: str) -> pd.Series | None:
    """Return a column by its name as text. A matrix's columns are named by their numbers."""
    if isinstance(table, pd.DataFrame):
        places = np.flatnonzero(table.columns.astype(str) == name)
        return table.iloc[:, places[0]] if len(places) else None
    if table is None or not name.isdigit():
        return None
    column: Any = table[:, [int(name)]]
    return pd.Series((column.toarray() if sparse.issparse(column) else column).ravel())
