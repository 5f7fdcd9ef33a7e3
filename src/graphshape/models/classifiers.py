"""The estimators that need no choice of method."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.utils import check_random_state

from graphshape.features.graph_profile import GraphProfile
from graphshape.features.node_profile import NodeProfile
from graphshape.graph import Graph, GraphSet
from graphshape.models.base import Estimator, GraphEstimator, NodeEstimator
from graphshape.models.blend.assignment import label_columns
from graphshape.models.blend.blend import Blend
from graphshape.models.blend.blending import fit_blend
from graphshape.models.blend.candidates import graph_candidates, node_candidates
from graphshape.models.blend.graph_scene import GraphScene
from graphshape.models.blend.members import UNKNOWN, Candidate, Network
from graphshape.models.blend.node_scene import NodeScene
from graphshape.models.folds import plan_targets
from graphshape.nn.training import device_named
from graphshape.reuse import reused
from graphshape.runtime.errors import check_count


class _Blended(Estimator):
    def _blend(
        self, scene: Any, candidates: list[Candidate], labels: pd.Series, checked: pd.Series | None
    ) -> None:
        check_count("folds", self.folds, 2)
        n_rows, random = len(scene.data.ids), check_random_state(self.random_state)
        checked = checked if checked is not None and len(checked) else None
        targets = plan_targets(labels, checked, n_rows, self.folds, random)
        self.classes_, known = targets.classes, np.full(n_rows, UNKNOWN)
        known[targets.taught] = targets.codes[targets.taught]
        self.blend_, self.judged_, self.members_ = fit_blend(scene, candidates, targets, random)
        self.profile_, self.fingerprint_ = scene.profile, scene.data.fingerprint
        self.opinions_ = self.blend_.opinions(scene, np.arange(n_rows), known)
        self.probabilities_ = softmax(self.blend_.weigh(self.opinions_, n_rows, known), axis=1)
        self.out_of_fold_ = np.where(known[:, None] == UNKNOWN, self.probabilities_, np.nan)
        self.out_of_fold_[self.judged_.rows] = self.judged_.probabilities

    @property
    def choices_(self) -> list[dict[str, Any]]:
        """What each fold's network chose, if TRI-GNN or SA-GCN is in the blend."""
        members = (member for part in self.blend_.parts for member in part.members)
        return [m.estimator.choices_[0] for m in members if isinstance(m, Network)]

    def infer(self, data: Any, known: np.ndarray) -> np.ndarray:
        blend, scene = self.as_blend(data)
        return softmax(blend.scores(scene, np.arange(len(known)), known), axis=1)

    def _scene_key(self, data: Any, fitted_on: str) -> tuple[Any, ...]:
        settings = self.get_params()["shape"], self.n_jobs, str(device_named(self.device))
        return "scene", data.fingerprint, fitted_on, *settings


class NodeClassifier(_Blended, NodeEstimator):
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

    def learn(self, graph: Graph, labels: pd.Series, checked: pd.Series | None) -> None:
        scene = reused(
            lambda: self._scene_key(graph, graph.fingerprint),
            lambda: NodeScene(graph, NodeProfile.fit(graph, self.shape), self.n_jobs, self.device),
        )
        self._blend(scene, node_candidates(scene, len(labels), labels.nunique()), labels, checked)

    def as_blend(self, data: Graph) -> tuple[Blend, NodeScene]:
        scene = partial(NodeScene, data, self.profile_, self.n_jobs, self.device)
        return self.blend_, reused(lambda: self._scene_key(data, self.fingerprint_), scene)


class GraphClassifier(_Blended, GraphEstimator):
    """Labels whole graphs with a blend of trees, Weisfeiler-Lehman kernels and SA-GCN.

    Args:
        shape: whether trees read persistence and cycles.
        adversarial: whether SA-GCN is SA-GCN+; "auto" says yes where that is cheap.
        folds: without `validation`, the weights come from this many folds of the labels.

    Attributes are as for `NodeClassifier`.

    >>> paths = [Graph(np.eye(n, k=1)) for n in range(4, 14)]
    >>> rings = [Graph(np.eye(n, k=1) + np.eye(n, k=1 - n)) for n in range(4, 14)]
    >>> model = GraphClassifier(folds=2, random_state=0)
    >>> model = model.fit(paths + rings, ["path"] * 10 + ["ring"] * 10)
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

    def learn(self, graphs: GraphSet, labels: pd.Series, checked: pd.Series | None) -> None:
        def make() -> GraphScene:
            profile = GraphProfile.fit(graphs, self.shape)
            return GraphScene(graphs, profile, label_columns(graphs), self.n_jobs, self.device)

        scene = reused(lambda: self._scene_key(graphs, graphs.fingerprint), make)
        self.node_labels_ = scene.node_labels
        self._blend(scene, graph_candidates(scene, len(labels), self.adversarial), labels, checked)

    def as_blend(self, data: GraphSet) -> tuple[Blend, GraphScene]:
        scene = partial(
            GraphScene, data, self.profile_, self.node_labels_, self.n_jobs, self.device
        )
        return self.blend_, reused(lambda: self._scene_key(data, self.fingerprint_), scene)
