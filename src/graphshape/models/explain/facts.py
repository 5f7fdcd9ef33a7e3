"""The unscaled values behind a column, and the rows that it summarises."""

from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.features.columns import Column
from graphshape.features.graph_profile import node_groups
from graphshape.features.nodes import sides_of
from graphshape.graph import Graph
from graphshape.graph.tables import as_floats
from graphshape.structure.aggregates import groups_of
from graphshape.structure.centrality import side_by_side

MOST_SAMPLED = 20_000


class Facts:
    def __init__(self, scene: Any) -> None:
        self.scene, self.graph = scene, side_by_side(scene.data)[0]
        self.is_nodes = isinstance(scene.data, Graph)
        self._values, self._sample = cache(self._find), cache(self._sorted_sample)

    def values(self, column: Column) -> np.ndarray | None:
        """Per node, or per graph for a whole graph's own column. A flag is 1 or 0."""
        return self._values(
            column.kind, column.name, column.says, self.is_nodes or bool(column.over)
        )

    def sample(self, column: Column) -> np.ndarray:
        """Some of the values, ascending, without gaps."""
        return self._sample(
            Column(column.kind, column.name, column.says, over=column.over and "rows")
        )

    def _sorted_sample(self, column: Column) -> np.ndarray:
        values = self.values(column)
        assert values is not None
        values = values[:: 1 + len(values) // MOST_SAMPLED]
        return np.sort(values[~np.isnan(values)])

    def _find(self, kind: str, name: str, says: str, of_nodes: bool) -> np.ndarray | None:
        found = self._attribute(name) if kind == "attribute" else self._measure(name, of_nodes)
        if found is None:
            return None
        if not says:
            return as_floats(found)
        flags = found.isna() if says == "is missing" else "is " + found.astype(str) == says
        return flags.to_numpy(dtype=np.float64, na_value=0)

    def _attribute(self, name: str) -> pd.Series | None:
        features = self.graph.features
        if isinstance(features, pd.DataFrame):
            places = np.flatnonzero(features.columns.astype(str) == name)
            return features.iloc[:, places[0]] if len(places) else None
        if features is None or not name.isdigit():
            return None
        if sparse.issparse(features):
            return pd.Series(self._by_column[:, [int(name)]].toarray().ravel())
        return pd.Series(features[:, int(name)])

    @cached_property
    def _by_column(self) -> sparse.csc_array:
        return sparse.csc_array(self.graph.features)

    def _measure(self, name: str, of_nodes: bool) -> pd.Series | None:
        tables = self.scene.measures
        tables = tables if self.is_nodes else tables.nodes if of_nodes else tables.wholes
        return next((table[name] for table in tables.values() if name in table), None)

    @cached_property
    def _groups(self) -> dict[str, sparse.csr_array]:
        if not self.is_nodes:
            return node_groups(self.scene.data)
        return sides_of(self.graph, False) | sides_of(self.graph, True)

    def group(self, row: int, over: str) -> np.ndarray:
        """The nodes that a column is about; for wider surroundings, the first step towards them."""
        matrix = self._groups[over if over in self._groups else "neighbours"]
        return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]

    @cached_property
    def _arcs_by_end(self) -> dict[str, sparse.csr_array]:
        arcs, n_nodes = self.graph.arcs, self.graph.n_nodes
        return {"out": groups_of(arcs.source, n_nodes), "in": groups_of(arcs.target, n_nodes)}

    def transfers_of(self, node: int, side: str) -> tuple[np.ndarray, np.ndarray]:
        """The partner and the size of each transfer that a node sends "out" or takes "in"."""
        arcs, by_end = self.graph.arcs, self._arcs_by_end[side]
        rows = by_end.indices[by_end.indptr[node] : by_end.indptr[node + 1]]
        return (arcs.target if side == "out" else arcs.source)[rows], np.abs(arcs.amount[rows])
