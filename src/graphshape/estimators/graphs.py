"""The methods of the estimators that label whole graphs."""

from collections.abc import Mapping
from itertools import islice
from typing import Any, Self

import numpy as np
import pandas as pd

from graphshape.estimators.base import Estimator
from graphshape.explain import Explanation
from graphshape.features import FeatureStore
from graphshape.graph import GraphSet
from graphshape.graph.conversion import as_graph
from graphshape.graph.geometric import check_one_target
from graphshape.graph.ids import Labels, locate_labels
from graphshape.runtime.errors import InputError
from graphshape.tasks import Task


class GraphEstimator(Estimator):
    task = "graphs"

    def fit(
        self,
        graphs: Any,
        y: Any = None,
        validation: Labels | None = None,
        *,
        groups: Any = None,
        times: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Learn from a label per graph, in order, or from labels by id; by default the set's own.

        `None` and NaN mean unknown. Labels in `validation`, by id, choose among models and are
        never trained on. If all labels are of one class, the rest are taken to be mostly ordinary.

        Args:
            groups: labels with equal values are held out together. By default, graphs that
                share transfers are.
            times: when each label was given. Validation then goes forward in time, and no labelled
                row is described by its later transfers.
            sample_weight: how much each label counts. Like the two above, it is by id or in the
                order of the rows.
        """
        about = {"groups": groups, "times": times, "sample_weight": sample_weight}
        return self._fit(*self._with_labels(graphs, y), validation, about)

    def predict_proba(self, graphs: Any, *, allow_drift: bool = False) -> np.ndarray:
        """(graphs, classes) probabilities. `allow_drift` accepts amounts in another unit."""
        return self._predict_proba(self._checked(graphs, allow_drift))

    def predict(self, graphs: Any, *, allow_drift: bool = False) -> np.ndarray:
        """(graphs,) labels."""
        likeliest = self.predict_proba(graphs, allow_drift=allow_drift).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, graphs: Any, y: Any = None) -> float:
        """Accuracy on the known labels, given as for `fit`."""
        store, truth = self._with_labels(graphs, y)
        return float(np.mean(self.predict(store)[truth.index] == truth.to_numpy()))

    def explain(
        self, graphs: Any, id: Any, *, towards: Any = None, allow_drift: bool = False
    ) -> Explanation:
        """What speaks for a graph's predicted class, or `towards`. In a list, ids are places."""
        store = self._checked(graphs, allow_drift)
        return self._explain(store, id, self.known_codes(store), towards)

    def _as_data(self, data: Any) -> GraphSet | Task:
        return GraphSet.of(data)

    def _with_labels(self, graphs: Any, y: Any) -> tuple[FeatureStore, pd.Series]:
        """Return a store of the graphs, and their known labels by position."""
        store, has_ids = self._store(graphs), isinstance(graphs, GraphSet | FeatureStore)
        if y is None and store.task.data.labels is None and not has_ids:
            for graph in islice(graphs, 1):
                check_one_target(as_graph(graph), 1)
        return store, _located(y, store.task, has_ids)


def _located(y: Any, task: Task, has_ids: bool) -> pd.Series:
    """Return known labels by position. A Series is by id, unless it can only be meant in order."""
    if y is None:
        return locate_labels({} if task.data.labels is None else task.data.labels, task.ids)
    if isinstance(y, pd.Series):
        may_be_ids = has_ids and (y.index.dtype.kind != "i" or y.index.isin(task.ids).all())
        if may_be_ids or len(y) != len(task.ids):
            return locate_labels(y, task.ids)
    if isinstance(y, Mapping):
        return locate_labels(y, task.ids)
    y = y.detach().cpu().numpy() if hasattr(y, "detach") else y  # a tensor
    y = y.to_numpy() if isinstance(y, pd.DataFrame) else y
    if len(y) != len(task.ids):
        raise InputError(f"There are {len(y):,} labels for {len(task.ids):,} {task.key}.")
    return locate_labels(pd.Series(list(y), dtype=object), pd.RangeIndex(len(task.ids)))
