"""The methods of the estimators that label nodes."""

import copy
from typing import Any, Self

import numpy as np
import pandas as pd

from graphshape.ensemble.calibration import MOST_KEPT, OtherPeriod
from graphshape.ensemble.positives import with_stand_ins
from graphshape.ensemble.rings import classes_in_whole_rings, linked_classes
from graphshape.estimators.base import Estimator
from graphshape.estimators.leaks import restating_columns
from graphshape.explain import Explanation
from graphshape.features import FeatureStore
from graphshape.graph import Graph
from graphshape.graph.conversion import as_graph, library_of
from graphshape.graph.geometric import check_one_target
from graphshape.graph.history import duration_in_words, has_dates
from graphshape.graph.ids import Labels, as_index, locate_labels
from graphshape.graph.tables import as_table
from graphshape.runtime.errors import InputError, listed
from graphshape.runtime.progress import note
from graphshape.structure.timeline import time_span
from graphshape.tasks.folds import UNKNOWN


class Nodes:
    """Some nodes of a graph, as an `X` that scikit-learn can split, as `GridSearchCV` does.

    A node estimator takes it in place of the graph, with labels in the order of `ids`, and predicts
    for those nodes alone. It still sees the whole graph, and all its fits share the features.

    >>> len(Nodes(Graph(np.eye(5, k=1)), [4, 0, 2])[:2])
    2
    """

    def __init__(self, graph: Graph, ids: Any) -> None:
        if not isinstance(graph, Graph):
            raise InputError(
                "Nodes takes a graphshape.Graph. Convert yours, as with from_networkx."
            )
        self.store, self.ids = FeatureStore(graph), as_index(ids)
        if len(strangers := self.ids[~self.ids.isin(graph.ids)]):
            raise InputError(f"These ids are not in the graph: {listed(strangers)}.")

    @property
    def shape(self) -> tuple[int]:
        return (len(self.ids),)

    @property
    def positions(self) -> np.ndarray:
        return self.store.task.ids.get_indexer(self.ids)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, key: Any) -> Self:
        part = copy.copy(self)
        part.ids = self.ids[np.atleast_1d(np.arange(len(self))[key])]
        return part

    def by_id(self, labels: Any) -> pd.Series:
        """Return labels that are in the order of the nodes as a Series by id."""
        if labels is None or len(labels) != len(self):
            raise InputError(f"Give a label for each of the {len(self):,} nodes, in their order.")
        is_by_id = isinstance(labels, pd.Series) and labels.index.dtype.kind != "i"
        if is_by_id and not labels.index.equals(self.ids):
            raise InputError("The labels have other ids than the nodes, or another order.")
        return pd.Series(list(labels), self.ids, dtype=object)


class NodeEstimator(Estimator):
    task = "nodes"

    def fit(
        self,
        graph: Any,
        labels: Labels | str | None = None,
        validation: Labels | None = None,
        *,
        groups: Any = None,
        times: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Learn from labels by id; by default those read with the graph.

        If all are of one class, the other nodes are taken to be mostly ordinary; see `recall`.
        Labels in `validation` choose among models, and are never trained on. The graph may be
        SciPy's, PyTorch Geometric's, NetworkX's or igraph's; for the last two, `labels` may name
        a node attribute.

        Args:
            groups: labels with equal values are held out together. By default, whole rings
                are, if the labels seem to come as such.
            times: when each label was given. Validation then goes forward in time, and no labelled
                row is described by its later transfers.
            sample_weight: how much each label counts. Like the two above, it is by id or in the
                order of the rows.
        """
        about = {"groups": groups, "times": times, "sample_weight": sample_weight}
        if isinstance(graph, Nodes):
            about = {
                name: None if values is None else graph.by_id(values)
                for name, values in about.items()
            }
        data, labels = (
            (graph.store, graph.by_id(labels)) if isinstance(graph, Nodes) else (graph, labels)
        )
        is_store = isinstance(data, FeatureStore)
        graph = (
            data.task.graph
            if is_store
            else as_graph(data, labels if isinstance(labels, str) else None)
        )
        labels = graph.labels if labels is None or isinstance(labels, str) else labels
        if labels is None:
            check_one_target(graph, graph.n_nodes)
        located = locate_labels({} if labels is None else labels, graph.ids)
        if library_of(data) in ("networkx", "igraph") and graph.features is not None:
            # These graphs keep labels among their attributes, where they would be features too.
            table = as_table(graph.features)
            table = table.drop(columns=restating_columns(table, located))
            graph = Graph(graph.transfers, table, graph.ids, graph.directed)
        return self._fit(self._store(data if is_store else graph), located, validation, about)

    def predict_proba(
        self,
        graph: Any,
        known: Labels | None = None,
        *,
        same_ids: bool = False,
        allow_drift: bool = False,
    ) -> np.ndarray:
        """(n, classes) probabilities in the order of `graph.ids`, for any graph with like columns.

        Args:
            known: labels by id, which inform other nodes. `graph.labels` is never read.
            same_ids: ids mean what they did in `fit`, so its labels are known too. On the fitted
                graph they always are.
            allow_drift: go on although the amounts seem to be in another unit.
        """
        probabilities = self._predict_proba(self._checked(graph, allow_drift), known, same_ids)
        return probabilities[graph.positions] if isinstance(graph, Nodes) else probabilities

    def predict(self, graph: Any, known: Labels | None = None, **options: bool) -> np.ndarray:
        """(n,) labels in the order of `graph.ids`. Options are as for `predict_proba`."""
        likeliest = self.predict_proba(graph, known, **options).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, graph: Any, labels: Labels) -> float:
        """Accuracy on the given labels, by id."""
        store = self._checked(graph, allow_drift=False)
        truth = locate_labels(
            graph.by_id(labels) if isinstance(graph, Nodes) else labels, store.task.ids
        )
        return float(np.mean(self.predict(store)[truth.index] == truth.to_numpy()))

    def explain(
        self,
        graph: Any,
        id: Any,
        known: Labels | None = None,
        *,
        towards: Any = None,
        same_ids: bool = False,
        allow_drift: bool = False,
    ) -> Explanation:
        """What speaks for a node's predicted class, or for the class `towards`."""
        store = self._checked(graph, allow_drift)
        return self._explain(store, id, self.known_codes(store, known, same_ids), towards)

    def known_codes(
        self, store: FeatureStore, known: Labels | None = None, same_ids: bool = False
    ) -> np.ndarray:
        return self._known_by_id(store, known, same_ids)

    def _informative(self, store: FeatureStore, known: np.ndarray) -> np.ndarray:
        """Return the known labels, or none if their rings are over and the rest lie in new ones."""
        if (only := self.calibration_.only) is not None:
            share = self.ensemble_.label_density * np.mean(self.labels_ != only.code)
            known = with_stand_ins(known, only.code, share)
        before, graph, none = (
            self.ensemble_.contacts,
            store.task.graph,
            np.full(len(known), UNKNOWN),
        )
        is_sparse = np.mean(known != UNKNOWN) < self.ensemble_.label_density / 2
        if not before or is_sparse or store.task.fingerprint == self.fingerprint_:
            return known
        now = linked_classes(graph, given := np.where(self.is_given(known), known, UNKNOWN))
        if any(
            now.get(code, 0) > excess / 2 for code, excess in before.items()
        ) and not classes_in_whole_rings(graph, given, lambda: self._infer(store, none)):
            return known
        note("The known labels say little of their neighbours here, so they are not used for them.")
        return none

    def _other_period(self, store: FeatureStore, raw: np.ndarray) -> OtherPeriod | None:
        """In a ledger of another length: the cleared accounts or, if few are there, any."""
        graph, labels = store.task.graph, self.labels_
        if not len(self.calibration_.codes) or not self.schema_.has_other_length(graph):
            return None
        lengths = (
            duration_in_words(n, has_dates(graph)) for n in (time_span(graph), self.schema_.span)
        )
        note(
            "These transfers cover {}, and those of the fit {}. A model ranks best on the length "
            "that it was fitted on; see --window.".format(*lengths)
        )
        cleared = labels.index[labels == self.calibration_.background]
        rows = np.flatnonzero(graph.ids.isin(cleared))
        if not (are_cleared := len(rows) >= max(len(cleared) / 4, 1)):
            rows = np.arange(0, graph.n_nodes, 1 + graph.n_nodes // max(len(cleared), 1))
        return OtherPeriod(
            raw[rows[:: 1 + len(rows) // MOST_KEPT]],
            are_cleared,
            time_span(graph) / self.schema_.span,
        )

    def _store(self, data: Any) -> FeatureStore:
        return super()._store(data.store if isinstance(data, Nodes) else data)

    def _as_data(self, data: Any) -> Graph:
        graph = as_graph(data)
        if library_of(data) not in ("networkx", "igraph"):
            return graph
        # What counts as a feature was settled in `fit`.
        table = pd.concat([graph.extras["nodes"], pd.DataFrame(graph.features, graph.ids)], axis=1)
        table = table[[name for name in self.schema_.node_columns if name in table]]
        return Graph(graph.transfers, table.reset_index(drop=True), graph.ids, graph.directed)
