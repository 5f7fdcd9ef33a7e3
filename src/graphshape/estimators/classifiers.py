"""The estimators that blend several learners."""

from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from graphshape.ensemble.cross_fit import training_set
from graphshape.ensemble.rings import linked_classes
from graphshape.ensemble.stacking import fit_blend
from graphshape.estimators.base import Estimator, HeldOut, RunSettings
from graphshape.estimators.graphs import GraphEstimator
from graphshape.estimators.nodes import NodeEstimator
from graphshape.estimators.selection import as_list, chosen_learners, plain_learner
from graphshape.features import FeatureFamily, FeatureStore
from graphshape.features.embeddings import TextEmbeddings
from graphshape.features.registry import families_for, plain_family
from graphshape.features.rings import Rings
from graphshape.graph.ids import Labels, known_labels
from graphshape.learners import Learner, TrainingSet
from graphshape.learners.sa_gcn import SAGCNLearner
from graphshape.runtime.errors import check_count
from graphshape.runtime.state import State
from graphshape.tasks.folds import UNKNOWN, FoldPlan


@dataclass(eq=False, repr=False)
class BlendSettings:
    _: KW_ONLY
    learners: Any = None
    features: Any = None
    shape: bool = True
    text_model: Any = None


class Blend(BlendSettings, Estimator):
    """Stacking of the learners that serve the estimator's task."""

    def _is_default(self, learner: Learner, store: FeatureStore, training: TrainingSet) -> bool:
        if self.effort == "quick" and (learner.stops_early or learner.teachers):
            return False
        return (self.shape or not learner.uses_shape) and learner.is_default(store, training)

    def _fit(
        self,
        store: FeatureStore,
        labels: pd.Series,
        validation: Labels | None,
        about: dict[str, Any],
    ) -> Any:
        check_count("folds", self.folds, 2)
        is_given = validation is not None and len(known_labels(validation))
        return super()._fit(store, labels, validation if is_given else None, about)

    def _families(self, is_one_class: bool) -> list[FeatureFamily]:
        families = families_for(self.task, self.features, self.shape)
        if is_one_class and self.features is None and self.task in Rings.tasks:
            families.append(Rings())
        return families + ([] if self.text_model is None else [TextEmbeddings(self.text_model)])

    def _fit_ensemble(
        self,
        store: FeatureStore,
        plan: FoldPlan,
        families: list[FeatureFamily],
        random: np.random.RandomState,
        reads_labels: bool,
    ) -> HeldOut:
        training = training_set(plan, plan.trainable, plan.trainable[:0], families=families)
        learners = chosen_learners(store, training, self.learners, self._is_default)
        if not reads_labels and self.learners is None:
            learners = [learner for learner in learners if not learner.reads_labels]
        for learner in learners:
            learner.prepare(store, training)
        self.ensemble_, self.judged_, self.members_ = fit_blend(
            store, learners, families, plan, random
        )

        known = training.known
        fits = (fit for member in self.ensemble_.members for fit in member.fits)
        if store.task.rows_are_nodes and any(fit.reads_labels for fit in fits):
            self.ensemble_ = replace(
                self.ensemble_, contacts=linked_classes(store.task.graph, known)
            )
        self._predict_fitted(store, known)
        # The final weights put the held-out rows on the scale of the rest.
        rows, logits = (
            self.judged_.rows,
            dict(zip(self.judged_.names, self.judged_.opinions, strict=True)),
        )
        sums = [self.ensemble_.combine(logits, len(rows), k) for k in (known, np.full(1, UNKNOWN))]
        return HeldOut(rows, self.judged_.probabilities, softmax(sums, axis=2))

    def _predict_fitted(self, store: FeatureStore, known: np.ndarray) -> None:
        self.opinions_ = self.ensemble_.member_logits(store, np.arange(len(known)), known)
        self.probabilities_ = softmax(self.ensemble_.combine(self.opinions_, len(known), known), 1)

    def recipe(self) -> State:
        recipe = super().recipe()
        if self.learners is not None:
            recipe["parameters"]["learners"] = list(map(plain_learner, as_list(self.learners)))
        if self.text_model is not None:
            recipe["parameters"]["text_model"] = str(self.text_model)
        if self.features is not None:
            families = families_for(self.task, self.features)
            recipe["parameters"]["features"] = list(map(plain_family, families))
        return recipe


@dataclass(eq=False, repr=False)
class NodeClassifier(RunSettings, Blend, NodeEstimator):
    """Labels nodes with a blend of trees, propagation, label spreading and TRI-GNN.

    Args:
        learners: what to try, in place of the usual choice. Each is a key of `learners.LEARNERS`,
            a scikit-learn classifier or pipeline, a pair of a name and one of those, one of our
            two networks with your settings, or your own `Learner`.
        features: the columns that trees, TRI-GNN's messages and scikit-learn's classifiers read.
            Each is a key of `features.FAMILIES`, or your own `FeatureFamily`.
        shape: whether TRI-GNN, persistence and cycles are among the usual choices.
        text_model: a sentence-transformers model, by name or folder, that embeds text and memos.
        class_weight: "balanced", or weights by class, by which the probabilities are multiplied.
        prevalence: the rarest class's share among the unlabelled, or `{class: share}`. By default
            it is estimated; "labels" takes the labels for a random sample.
        folds: without `validation`, the weights come from this many folds of the labels.
        effort: "quick" leaves the two networks out and uses three folds. "best" searches TRI-GNN's
            depth and width, and keeps any member that helps, whatever it costs.
        time_limit: seconds after which `fit` starts nothing more, and returns the best so far.

    Attributes:
        classes_: the labels, in the order of `predict_proba`'s columns.
        members_: a row per learner, with its held-out scores and its weight.
        opinions_: by member, its (n, classes) centred log probabilities on the fitted graph.
        judged_: the same for the held-out rows, which the weights were fitted on.
        probabilities_: the blend's (n, classes) on the fitted graph.
        out_of_fold_: the same, but a labelled node's come from members and weights fitted without
            its fold. With `validation`, the rows that were trained on are NaN.

    >>> from graphshape import Graph
    >>> from graphshape.datasets import payment_network
    >>> network = payment_network(300, seed=0)
    >>> graph = Graph.from_edges(network.payments)
    >>> model = NodeClassifier(random_state=0).fit(graph, network.roles[::2])
    >>> model.score(graph, network.roles[1::2]) > 0.9
    True
    """


@dataclass(eq=False, repr=False)
class GraphBlendSettings(BlendSettings):
    adversarial: Any = field(default="auto", kw_only=True)


@dataclass(eq=False, repr=False)
class GraphClassifier(RunSettings, GraphBlendSettings, Blend, GraphEstimator):
    """Labels whole graphs with a blend of trees, Weisfeiler-Lehman kernels and SA-GCN.

    Args:
        learners, features, text_model, class_weight, prevalence, effort, time_limit: as for
            `NodeClassifier`.
        shape: whether persistence and cycles are among the usual features.
        adversarial: whether SA-GCN is SA-GCN+; "auto" says yes where that is cheap.
        folds: without `validation`, the weights come from this many folds of the labels.

    Attributes are as for `NodeClassifier`.

    >>> from graphshape import Graph
    >>> paths = [Graph(np.eye(n, k=1)) for n in range(4, 14)]
    >>> rings = [Graph(np.eye(n, k=1) + np.eye(n, k=1 - n)) for n in range(4, 14)]
    >>> model = GraphClassifier(folds=2, random_state=0)
    >>> model = model.fit(paths + rings, ["path"] * 10 + ["ring"] * 10)
    >>> model.predict([Graph(np.eye(8, k=-1))]).tolist()
    ['path']
    """

    def _is_default(self, learner: Learner, store: FeatureStore, training: TrainingSet) -> bool:
        if isinstance(learner, SAGCNLearner) and self.adversarial != "auto":
            return bool(self.adversarial) == (learner.key == "SA-GCN+")
        return super()._is_default(learner, store, training)
