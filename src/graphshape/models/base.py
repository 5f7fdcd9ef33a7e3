"""What all estimators share: their public methods, and which labels reach them."""

# Without this, `inspect.signature(model.explain)` fails on a name that only mypy imports.
from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from graphshape.features.graph_profile import GraphProfile
from graphshape.features.node_profile import NodeProfile
from graphshape.graph import Graph, GraphSet
from graphshape.graph.geometric import check_one_target
from graphshape.graph.ids import Labels, as_index, locate_labels, position_of
from graphshape.graph.interchange import as_graph, library_of
from graphshape.graph.tables import as_table
from graphshape.io.table import FilePath
from graphshape.models.blend.blend import Blend, Part
from graphshape.models.blend.graph_scene import GraphScene
from graphshape.models.blend.members import UNKNOWN, Network
from graphshape.models.blend.node_scene import NodeScene
from graphshape.models.folds import graph_labels, note_rare_classes
from graphshape.models.leaks import restating_columns
from graphshape.models.reference import Reference
from graphshape.models.schema import Schema
from graphshape.nn.state import all_bounded
from graphshape.reuse import reusing
from graphshape.runtime.errors import InputError, listed
from graphshape.runtime.parallel import bounded
from graphshape.runtime.progress import note
from graphshape.structure.centrality import side_by_side

if TYPE_CHECKING:
    from graphshape.models.explain import Explanation


class Estimator(ClassifierMixin, BaseEstimator):
    """Subclasses give `learn` and `infer`, which take labels by position and check no columns."""

    folds: int
    random_state: Any
    n_jobs: int | None
    device: str
    classes_: np.ndarray
    fingerprint_: str
    probabilities_: np.ndarray

    def learn(self, data: Any, labels: pd.Series, checked: pd.Series | None, /) -> None:
        raise NotImplementedError

    def infer(self, data: Any, known: np.ndarray, /) -> np.ndarray:
        raise NotImplementedError

    def remembers(self, data: Graph | GraphSet) -> bool:
        """Whether `probabilities_` are for this data. A loaded model has none."""
        return hasattr(self, "probabilities_") and data.fingerprint == self.fingerprint_

    def as_blend(self, data: Any) -> tuple[Blend, Any]:
        """This model as a blend of one, and the data as that sees it."""
        count = len(self.classes_)
        part = Part(type(self).__name__, [Network(self, np.arange(count), count)], np.ones(2))
        running = self.n_jobs, self.device
        if isinstance(data, Graph):
            scene: Any = NodeScene(data, NodeProfile.fit(data, True), *running)
        else:
            scene = GraphScene(data, GraphProfile.fit(data, False), [], *running)
        return Blend([part], np.zeros((2, count)), 1.0), scene

    def save(self, folder: FilePath) -> None:
        """Write the fitted model in plain formats, for `graphshape.load`."""
        from graphshape.models.saving import save  # it imports every estimator

        save(self, folder)

    def unfamiliar(self, data: Any) -> np.ndarray:
        """Per node or graph, whether it is unlike any labelled one. No estimate covers those."""
        data = self._checked(data, allow_drift=True)
        with bounded(self.n_jobs):
            return self.reference_.unfamiliar(data)

    def drift(self, data: Any) -> pd.DataFrame:
        """The columns whose values have moved since `fit`, those that moved most first."""
        data = self._checked(data, allow_drift=True)
        with bounded(self.n_jobs):
            return self.reference_.drift(data)

    def _fit(self, data: Any, labels: pd.Series, validation: Labels | None) -> Self:
        checked = None if validation is None else locate_labels(validation, data.ids)
        with reusing(), all_bounded(self.n_jobs):
            self.learn(data, labels, checked)
            if checked is None:
                note_rare_classes(labels, self.folds)
            taught = labels if checked is None else labels.drop(checked.index, errors="ignore")
            self.labels_ = pd.Series(self._codes(taught), data.ids[taught.index])
            given = taught if checked is None or checked.empty else pd.concat([taught, checked])
            self.reference_ = Reference.fit(data, pd.Series(self._codes(given), given.index))
        self.schema_ = Schema.of(data)
        self.reading_ = dict(side_by_side(data)[0].extras.get("reading", {}))
        return self

    def _checked(self, data: Any, allow_drift: bool) -> Any:
        check_is_fitted(self, "schema_")
        data = self._as_data(data)
        self.schema_.check(data, allow_drift)
        return data

    def _as_data(self, data: Any) -> Any:
        raise NotImplementedError

    def _codes(self, labels: pd.Series) -> np.ndarray:
        codes = as_index(self.classes_).get_indexer(as_index(labels))
        if (codes < 0).any():
            raise InputError(
                f"The model knows the classes {listed(self.classes_)}, and not "
                f"{listed(labels[codes < 0].unique())}. Leave those labels out, or fit anew."
            )
        return codes

    def _explain(self, data: Any, id: Any, known: np.ndarray, towards: Any) -> Explanation:
        from graphshape.models.explain import explain_rows  # it imports every member

        rows = np.array([position_of(id, data.ids)])
        code = None if towards is None else self._codes(pd.Series([towards]))[0]
        with all_bounded(self.n_jobs):
            return explain_rows(self, data, rows, known, code)[0]


class NodeEstimator(Estimator):
    def fit(
        self, graph: Any, labels: Labels | str | None = None, validation: Labels | None = None
    ) -> Self:
        """Learn from labels by id; by default those read with the graph.

        Labels in `validation` choose among models, and are never trained on. The graph may be
        SciPy's, PyTorch Geometric's, NetworkX's or igraph's; for the last two, `labels` may name
        a node attribute.
        """
        given = graph
        graph = as_graph(given, labels if isinstance(labels, str) else None)
        labels = graph.labels if labels is None or isinstance(labels, str) else labels
        if labels is None:
            check_one_target(graph, graph.n_nodes)
        located = locate_labels({} if labels is None else labels, graph.ids)
        if library_of(given) in ("networkx", "igraph") and graph.features is not None:
            # These graphs keep labels among their attributes, where they would be features too.
            table = as_table(graph.features)
            table = table.drop(columns=restating_columns(table, located))
            graph = Graph(graph.transfers, table, graph.ids, graph.directed)
        return self._fit(graph, located, validation)

    def predict_proba(
        self,
        graph: Graph,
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
        graph = self._checked(graph, allow_drift)
        if known is None and self.remembers(graph):
            return self.probabilities_.copy()
        with reusing(), all_bounded(self.n_jobs):
            return self.infer(graph, self.known_codes(graph, known, same_ids))

    def predict(self, graph: Graph, known: Labels | None = None, **options: bool) -> np.ndarray:
        """(n,) labels in the order of `graph.ids`. Options are as for `predict_proba`."""
        likeliest = self.predict_proba(graph, known, **options).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, graph: Graph, labels: Labels) -> float:
        """Accuracy on the given labels, by id."""
        truth = locate_labels(labels, as_graph(graph).ids)
        return float(np.mean(self.predict(graph)[truth.index] == truth.to_numpy()))

    def explain(
        self,
        graph: Graph,
        id: Any,
        known: Labels | None = None,
        *,
        towards: Any = None,
        same_ids: bool = False,
        allow_drift: bool = False,
    ) -> Explanation:
        """What speaks for a node's predicted class, or for the class `towards`."""
        graph = self._checked(graph, allow_drift)
        return self._explain(graph, id, self.known_codes(graph, known, same_ids), towards)

    def known_codes(self, graph: Graph, known: Labels | None, same_ids: bool) -> np.ndarray:
        """(n,) the number of each node's class where a prediction may use it, else -1."""
        codes = np.full(graph.n_nodes, UNKNOWN)
        if same_ids or graph.fingerprint == self.fingerprint_:
            codes[:] = self.labels_.reindex(graph.ids, fill_value=UNKNOWN)
            if (codes == UNKNOWN).all():
                example = self.labels_.index[:1].tolist()
                note(f"None of the ids that were labelled, such as {example}, occurs here.")
        given = locate_labels({} if known is None else known, graph.ids)
        codes[given.index] = self._codes(given)
        return codes

    def _as_data(self, data: Any) -> Graph:
        graph, names = as_graph(data), self.schema_.node_columns
        if library_of(data) not in ("networkx", "igraph"):
            return graph
        # What counts as a feature was settled in `fit`.
        table = pd.concat([graph.extras["nodes"], pd.DataFrame(graph.features, graph.ids)], axis=1)
        table = table[[name for name in names if name in table]].reset_index(drop=True)
        return Graph(graph.transfers, table, graph.ids, graph.directed)


class GraphEstimator(Estimator):
    def fit(self, graphs: Iterable[Graph], y: Any = None, validation: Labels | None = None) -> Self:
        """Learn from a label per graph, in order, or from labels by id; by default the set's own.

        `None` and NaN mean unknown. Labels in `validation`, by id, choose among models and are
        never trained on.
        """
        return self._fit(*graph_labels(graphs, y), validation)

    def predict_proba(self, graphs: Iterable[Graph], *, allow_drift: bool = False) -> np.ndarray:
        """(graphs, classes) probabilities. `allow_drift` accepts amounts in another unit."""
        data = self._checked(graphs, allow_drift)
        with reusing(), all_bounded(self.n_jobs):
            return self.infer(data, np.full(len(data), UNKNOWN))

    def predict(self, graphs: Iterable[Graph], *, allow_drift: bool = False) -> np.ndarray:
        """(graphs,) labels."""
        likeliest = self.predict_proba(graphs, allow_drift=allow_drift).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, graphs: Iterable[Graph], y: Any = None) -> float:
        """Accuracy on the known labels, given as for `fit`."""
        data, truth = graph_labels(graphs, y)
        return float(np.mean(self.predict(data)[truth.index] == truth.to_numpy()))

    def explain(
        self, graphs: Iterable[Graph], id: Any, *, towards: Any = None, allow_drift: bool = False
    ) -> Explanation:
        """What speaks for a graph's predicted class, or `towards`. In a list, ids are places."""
        data = self._checked(graphs, allow_drift)
        return self._explain(data, id, np.full(len(data), UNKNOWN), towards)

    def _as_data(self, data: Any) -> GraphSet:
        return GraphSet.of(data)
