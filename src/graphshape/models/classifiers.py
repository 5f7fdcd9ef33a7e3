"""The estimators that need no choice of method."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from graphshape.errors import InputError, check_count, listed
from graphshape.features.graph_profile import GraphProfile
from graphshape.features.node_profile import NodeProfile
from graphshape.graph import Graph, GraphSet
from graphshape.graph.ids import Labels, as_index, locate_labels
from graphshape.models.blend.assignment import label_columns
from graphshape.models.blend.blending import fit_blend, taught_rows
from graphshape.models.blend.candidates import graph_candidates, node_candidates
from graphshape.models.blend.graph_scene import GraphScene
from graphshape.models.blend.members import UNKNOWN, Candidate, Network
from graphshape.models.blend.node_scene import NodeScene
from graphshape.models.folds import graph_labels, plan_targets
from graphshape.nn.training import device_named
from graphshape.reuse import reused, reusing


class _Blended(ClassifierMixin, BaseEstimator):
    shape: bool
    folds: int
    random_state: Any
    n_jobs: int | None
    device: str

    def _fit(
        self, scene: Any, candidates: list[Candidate], labels: pd.Series, validation: Labels | None
    ) -> np.ndarray:
        """Returns the class numbers that were trained on, per row."""
        check_count("folds", self.folds, 2)
        ids, random = scene.data.ids, check_random_state(self.random_state)
        checked = locate_labels({} if validation is None else validation, ids)
        targets = plan_targets(
            labels, checked if len(checked) else None, len(ids), self.folds, random
        )
        self.classes_, known = targets.classes, np.full(len(ids), UNKNOWN)
        known[taught_rows(targets)] = targets.codes[taught_rows(targets)]
        self.blend_, self.judged_, self.members_ = fit_blend(scene, candidates, targets, random)
        self.opinions_ = self.blend_.opinions(scene, np.arange(len(ids)), known)
        self.probabilities_ = softmax(self.blend_.weigh(self.opinions_, len(ids), known), axis=1)
        self.out_of_fold_ = np.where(known[:, None] == UNKNOWN, self.probabilities_, np.nan)
        self.out_of_fold_[self.judged_.rows] = self.judged_.probabilities
        return known

    @property
    def choices_(self) -> list[dict[str, Any]]:
        """What each fold's network chose, if TRI-GNN or SA-GCN is in the blend."""
        members = (member for part in self.blend_.parts for member in part.members)
        return [m.estimator.choices_[0] for m in members if isinstance(m, Network)]

    def _probabilities(self, scene: Any, known: np.ndarray) -> np.ndarray:
        with reusing():
            return softmax(self.blend_.scores(scene, np.arange(len(known)), known), axis=1)


class NodeClassifier(_Blended):
    """Labels nodes with a blend of trees, propagation, label spreading and TRI-GNN.

    Args:
        shape: whether TRI-GNN takes part, and trees read persistence and cycles.
        folds: without `validation`, the weights come from this many folds of the labels.

    Attributes:
        classes_: the labels, in the order of `predict_proba`'s columns.
        members_: a row per candidate, with its held-out scores and its weight.
        opinions_: by member, its (n, classes) centred log probabilities on the fitted graph.
        probabilities_: the blend's (n, classes) on the fitted graph.
        out_of_fold_: the same, but a labelled node's come from members and weights fitted without
            its fold. With `validation`, the rows that were trained on are NaN.

    >>> from graphshape.datasets import payment_network
    >>> network = payment_network(300, seed=0)
    >>> graph = Graph.from_edges(network.payments)
    >>> model = NodeClassifier(random_state=0).fit(graph, network.roles[::2])
    >>> model.score(graph, network.roles[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        *,
        shape: bool = True,
        folds: int = 5,
        random_state: Any = None,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.shape = shape
        self.folds = folds
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device

    def fit(
        self, graph: Graph, labels: Labels | None = None, validation: Labels | None = None
    ) -> Self:
        """Learn from labels by id; by default those read with the graph.

        Labels in `validation` choose the weights and are never trained on.
        """
        _check_graph(graph)
        device_named(self.device)
        labels = graph.labels if labels is None else labels
        located = locate_labels({} if labels is None else labels, graph.ids)
        with reusing():
            scene = reused(
                lambda: ("scene", graph.fingerprint, self.shape, self.n_jobs, self.device),
                lambda: NodeScene(
                    graph, NodeProfile.fit(graph, self.shape), self.n_jobs, self.device
                ),
            )
            candidates = node_candidates(scene, len(located), located.nunique())
            known = self._fit(scene, candidates, located, validation)
        self.profile_, self.fingerprint_ = scene.profile, graph.fingerprint
        self.labels_ = pd.Series(known, graph.ids)[known != UNKNOWN]
        return self

    def predict_proba(self, graph: Graph, known: Labels | None = None) -> np.ndarray:
        """(n, classes) probabilities in the order of `graph.ids`, for any graph with like columns.

        Labels in `known`, by id, inform the other nodes. On the fitted graph they add to the
        training labels; on any other, those are not used.
        """
        check_is_fitted(self, "blend_")
        _check_graph(graph)
        if known is None and graph.fingerprint == self.fingerprint_:
            return self.probabilities_.copy()
        return self._probabilities(self._scene(graph), self._known(graph, known))

    def predict(self, graph: Graph, known: Labels | None = None) -> np.ndarray:
        """(n,) labels in the order of `graph.ids`."""
        likeliest = self.predict_proba(graph, known).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, graph: Graph, labels: Labels) -> float:
        """Accuracy on the given labels, by id."""
        truth = locate_labels(labels, graph.ids)
        return float(np.mean(self.predict(graph)[truth.index] == truth.to_numpy()))

    def _scene(self, graph: Graph) -> NodeScene:
        return NodeScene(graph, self.profile_, self.n_jobs, str(device_named(self.device)))

    def _known(self, graph: Graph, known: Labels | None) -> np.ndarray:
        codes = np.full(graph.n_nodes, UNKNOWN)
        if graph.fingerprint == self.fingerprint_:
            codes[graph.ids.get_indexer(self.labels_.index)] = self.labels_
        given = locate_labels({} if known is None else known, graph.ids)
        codes[given.index] = found = as_index(self.classes_).get_indexer(as_index(given))
        if (found < 0).any():
            raise InputError(
                f"The model knows the classes {listed(self.classes_)}, and not "
                f"{listed(given[found < 0].unique())}. Leave those labels out, or fit anew."
            )
        return codes


class GraphClassifier(_Blended):
    """Labels whole graphs with a blend of trees, Weisfeiler-Lehman kernels and SA-GCN.

    Args:
        shape: whether trees read persistence and cycles.
        adversarial: whether SA-GCN is SA-GCN+; "auto" says yes where that is cheap.
        folds: without `validation`, the weights come from this many folds of the labels.

    Attributes are as for `NodeClassifier`.

    >>> paths = [Graph(np.eye(n, k=1)) for n in range(4, 14)]
    >>> rings = [Graph(np.eye(n, k=1) + np.eye(n, k=1 - n)) for n in range(4, 14)]
    >>> model = GraphClassifier(folds=2).fit(paths + rings, ["path"] * 10 + ["ring"] * 10)
    >>> model.predict([Graph(np.eye(8, k=-1))]).tolist()
    ['path']
    """

    def __init__(
        self,
        *,
        shape: bool = True,
        adversarial: Any = "auto",
        folds: int = 5,
        random_state: Any = None,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.shape = shape
        self.adversarial = adversarial
        self.folds = folds
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device

    def fit(self, graphs: Iterable[Graph], y: Any = None, validation: Labels | None = None) -> Self:
        """Learn from a label per graph, in order, or from labels by id; by default the set's own.

        `None` and NaN mean unknown. Labels in `validation`, by id, choose the weights and are
        never trained on.
        """
        device_named(self.device)
        data, labels = graph_labels(graphs, y)
        make = partial(GraphScene, data, n_jobs=self.n_jobs, device=self.device)
        with reusing():
            scene = reused(
                lambda: ("scene", data.fingerprint, self.shape, self.n_jobs, self.device),
                lambda: make(GraphProfile.fit(data, self.shape), label_columns(data)),
            )
            self._fit(
                scene, graph_candidates(scene, len(labels), self.adversarial), labels, validation
            )
        self.profile_, self.node_labels_ = scene.profile, scene.node_labels
        return self

    def predict_proba(self, graphs: Iterable[Graph]) -> np.ndarray:
        """(graphs, classes) probabilities."""
        check_is_fitted(self, "blend_")
        data = GraphSet.of(graphs)
        return self._probabilities(self._scene(data), np.full(len(data), UNKNOWN))

    def predict(self, graphs: Iterable[Graph]) -> np.ndarray:
        """(graphs,) labels."""
        likeliest = self.predict_proba(graphs).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, graphs: Iterable[Graph], y: Any = None) -> float:
        """Accuracy on the known labels, given as for `fit`."""
        data, truth = graph_labels(graphs, y)
        return float(np.mean(self.predict(data)[truth.index] == truth.to_numpy()))

    def _scene(self, graphs: GraphSet) -> GraphScene:
        device = str(device_named(self.device))
        return GraphScene(graphs, self.profile_, self.node_labels_, self.n_jobs, device)


def _check_graph(graph: Graph) -> None:
    if not isinstance(graph, Graph):
        raise InputError(f"Expected a graphshape.Graph, not {type(graph).__name__}.")
