"""Shape and flow as named columns for any other model. No label enters them."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from graphshape.features.registry import FittedFamily, families_for
from graphshape.features.store import FeatureStore
from graphshape.graph import Graph, GraphSet
from graphshape.graph.ids import as_index
from graphshape.runtime.errors import InputError, listed
from graphshape.runtime.parallel import bounded
from graphshape.structure.aggregates import SUMMARIES, summarise


class _Transformer(TransformerMixin, BaseEstimator):
    shape: bool
    n_jobs: int | None

    def _fit(self, data: Graph | GraphSet) -> Self:
        store = FeatureStore(data)
        families = families_for(store.task.key, shape=self.shape)
        with bounded(self.n_jobs):
            self.families_ = [FittedFamily.fit(store, f) for f in families if f.kind != "attribute"]
        self.fingerprint_, self.table_ = data.fingerprint, self._compute(store)
        self.columns_ = self.table_.columns.tolist()
        return self

    def _transform(self, data: Graph | GraphSet) -> pd.DataFrame:
        check_is_fitted(self, "columns_")
        is_same = data.fingerprint == self.fingerprint_
        table = self.table_ if is_same else self._compute(FeatureStore(data))
        if missing := [name for name in self.columns_ if name not in table]:
            raise InputError(f"This data has no times, which {listed(missing, 2)} need.")
        return table[self.columns_]

    def _compute(self, store: FeatureStore) -> pd.DataFrame:
        task = store.task
        with bounded(self.n_jobs):
            by_node = [f.transform(store) for f in self.families_ if f.family.per_node]
            by_row = [f.transform(store) for f in self.families_ if not f.family.per_node]
            if task.rows_are_nodes:
                return pd.concat(by_node + by_row, axis=1)
            nodes = pd.concat(by_node, axis=1).fillna(0)
            pooled = summarise(task.members, nodes.to_numpy()).reshape(len(task.ids), -1)
        names = [f"{summary}_{name}" for summary in SUMMARIES for name in nodes]
        return pd.concat([*by_row, pd.DataFrame(pooled, columns=names)], axis=1).set_axis(task.ids)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self.columns_, dtype=object)


class NodeFeatures(_Transformer):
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
        return self._fit(self._graph(X))

    def transform(self, X: Any) -> pd.DataFrame:
        table = self._transform(self._graph(X))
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


class GraphFeatures(_Transformer):
    """A row per graph: totals, and the mean, spread, least and greatest of its nodes' columns.

    >>> GraphFeatures().fit_transform([Graph(np.eye(3, k=1))])["greatest_degree"].tolist()
    [2.0]
    """

    def __init__(self, *, shape: bool = True, n_jobs: int | None = None) -> None:
        self.shape = shape
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        return self._fit(GraphSet.of(X))

    def transform(self, X: Any) -> pd.DataFrame:
        return self._transform(GraphSet.of(X))
