"""Shape and flow as named columns for any other model. No label enters them."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from graphshape.features.graph_profile import GraphProfile, node_groups
from graphshape.features.node_profile import NodeProfile
from graphshape.features.nodes import fit_edge_encoder
from graphshape.features.shape import ShapeColumns
from graphshape.graph import Graph, GraphSet
from graphshape.graph.ids import as_index
from graphshape.runtime.errors import InputError, listed
from graphshape.runtime.parallel import bounded
from graphshape.structure.aggregates import SUMMARIES, summarise
from graphshape.topology.planning import plan_reach


class _Named(TransformerMixin, BaseEstimator):
    n_jobs: int | None
    _fitted: tuple[str, pd.DataFrame]

    def _measure(self, data: Any) -> pd.DataFrame:
        raise NotImplementedError

    def _measured(self, data: Any) -> pd.DataFrame:
        with bounded(self.n_jobs):
            return self._measure(data)

    def _remember(self, data: Graph | GraphSet) -> Self:
        self._fitted = data.fingerprint, self._measured(data)
        self.columns_ = self._fitted[1].columns.tolist()
        return self

    def _table(self, data: Graph | GraphSet) -> pd.DataFrame:
        check_is_fitted(self, "columns_")
        table = self._fitted[1] if data.fingerprint == self._fitted[0] else self._measured(data)
        if missing := [name for name in self.columns_ if name not in table]:
            raise InputError(f"This data has no times, which {listed(missing, 2)} need.")
        return table[self.columns_]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self.columns_, dtype=object)


class NodeFeatures(_Named):
    """A row per node: its flows, and with `shape` its cycles and persistence. NaN is "none".

    `fit` and `transform` take a `Graph`. Given a `graph` here, they take its nodes' ids instead,
    so that a pipeline can be cross-validated over them.

    >>> NodeFeatures().fit_transform(Graph(np.eye(3, k=1)))["in_degree"].tolist()
    [0.0, 1.0, 1.0]
    """

    def __init__(
        self, graph: Graph | None = None, *, shape: bool = True, n_jobs: int | None = None
    ) -> None:
        self.graph = graph
        self.shape = shape
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        graph = self._graph(X)
        shape = ShapeColumns(plan_reach(graph)) if self.shape else None
        self.profile_ = NodeProfile(graph.directed, shape, None, fit_edge_encoder(graph))
        return self._remember(graph)

    def transform(self, X: Any) -> pd.DataFrame:
        table = self._table(self._graph(X))
        if isinstance(X, Graph):
            return table
        ids = as_index(X.iloc[:, 0] if isinstance(X, pd.DataFrame) else np.ravel(X))
        if len(strangers := ids[~ids.isin(table.index)]):
            raise InputError(f"These ids are not in the graph: {listed(strangers)}.")
        return table.reindex(ids)

    def _graph(self, X: Any) -> Graph:
        if isinstance(graph := X if isinstance(X, Graph) else self.graph, Graph):
            return graph
        raise InputError("Pass a graphshape.Graph, or give one to NodeFeatures and pass ids.")

    def _measure(self, data: Graph) -> pd.DataFrame:
        return pd.concat(self.profile_.measures(data).values(), axis=1)


class GraphFeatures(_Named):
    """A row per graph: totals, and the mean, spread, least and greatest of its nodes' columns.

    >>> GraphFeatures().fit_transform([Graph(np.eye(3, k=1))])["greatest_degree"].tolist()
    [2.0]
    """

    def __init__(self, *, shape: bool = True, n_jobs: int | None = None) -> None:
        self.shape = shape
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        graphs = GraphSet.of(X)
        self.profile_ = GraphProfile(self.shape, None, fit_edge_encoder(graphs.union))
        return self._remember(graphs)

    def transform(self, X: Any) -> pd.DataFrame:
        return self._table(GraphSet.of(X))

    def _measure(self, data: GraphSet) -> pd.DataFrame:
        measures = self.profile_.measures(data)
        nodes = pd.concat(measures.nodes.values(), axis=1).fillna(0)
        found = summarise(node_groups(data)["nodes"], nodes.to_numpy())
        names = [f"{summary}_{name}" for summary in SUMMARIES for name in nodes]
        summaries = pd.DataFrame(found.reshape(len(data), -1), columns=names)
        return pd.concat([*measures.wholes.values(), summaries], axis=1).set_axis(data.ids)
