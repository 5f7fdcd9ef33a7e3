"""The papers' two networks as estimators: one network per fold, averaged."""

from dataclasses import dataclass, fields
from itertools import repeat
from typing import Any, Self

import numpy as np
import pandas as pd

from graphshape.ensemble.cross_fit import FoldJob, fit_in_time, training_set
from graphshape.ensemble.model import Ensemble
from graphshape.estimators.base import Estimator, HeldOut, RunSettings
from graphshape.estimators.graphs import GraphEstimator
from graphshape.estimators.nodes import NodeEstimator
from graphshape.features import FeatureFamily, FeatureStore
from graphshape.features.relations import diagrams_by, resolve_rule
from graphshape.graph.ids import Labels
from graphshape.learners import Learner
from graphshape.learners.sa_gcn import SAGCNLearner, SAGCNSettings
from graphshape.learners.tri_gnn import (
    TRIGNNLearner,
    TRIGNNWithLabels,
    is_worth_reading,
)
from graphshape.learners.tri_settings import TRIGNNSettings, needs_series
from graphshape.runtime.parallel import bounded
from graphshape.runtime.progress import step
from graphshape.runtime.torch_state import all_bounded
from graphshape.tasks.folds import UNKNOWN, FoldPlan
from graphshape.topology import sampled_distances
from graphshape.topology.planning import Reach


class NetworkEstimator(Estimator):
    def learner(self) -> Learner:
        """Return the unfitted learner with these settings."""
        raise NotImplementedError

    def _nodes_per_fold(self, store: FeatureStore) -> int:
        return store.task.graph.n_nodes

    def _fit_ensemble(
        self,
        store: FeatureStore,
        plan: FoldPlan,
        families: list[FeatureFamily],
        random: np.random.RandomState,
        reads_labels: bool,
    ) -> HeldOut:
        learner, folds = self._learner_for(plan, reads_labels), plan.folds
        trainings = [
            training_set(plan, f.train, f.validation, random.randint(2**31), families)
            for f in folds
        ]
        learner.prepare(store, trainings[0])
        title = f"Training {len(folds)} network{'s' * (len(folds) > 1)}"
        jobs = [
            FoldJob(learner, training, fold.held_out[: None if learner.reads_labels else 0], title)
            for training, fold in zip(trainings, folds, strict=True)
        ]
        results = fit_in_time(store, jobs, self._nodes_per_fold(store))
        fits, folds = [result.model for result in results], folds[: len(results)]
        known = training_set(plan, plan.trainable, plan.trainable[:0]).known
        density = float(np.mean(known != UNKNOWN)) if learner.reads_labels else 1.0
        self.ensemble_ = Ensemble.of_one(learner.key, fits, len(plan.classes), density)

        by_fold = self._predict_each(store, np.full(len(known), UNKNOWN))
        rows = np.concatenate([fold.held_out for fold in folds])
        unaided = np.concatenate([p[f.held_out] for f, p in zip(folds, by_fold, strict=True)])
        self.probabilities_, aided = by_fold.mean(axis=0), unaided
        if learner.reads_labels:
            self.probabilities_ = self._infer(store, known)
            aided = np.concatenate([result.probabilities for result in results])
        return HeldOut(rows, aided, np.array([aided, unaided]))

    def _learner_for(self, plan: FoldPlan, may_read_labels: bool) -> Learner:
        return self.learner()

    def _infer(self, store: FeatureStore, known: np.ndarray) -> np.ndarray:
        return self._predict_each(store, known).mean(axis=0)

    def _predict_each(self, store: FeatureStore, known: np.ndarray) -> np.ndarray:
        step("Predicting")
        return self.ensemble_.members[0].predict_each(store, np.arange(len(known)), known)


@dataclass(eq=False, repr=False)
class TRIGNN(RunSettings, TRIGNNSettings, NetworkEstimator, NodeEstimator):
    """Labels nodes from their attributes and the shape of their neighbourhoods.

    After Chen, Coskunuzer and Gel, "Topological Relational Learning on Graphs" (2021).
    `structure`, `mu`, `add`, `shape_weight`, `drop` and `alpha` each take a value, a list of
    candidates for validation to choose from, or "auto". Under "auto", TIMR and STAN are channels
    with learned gates; see `gates`.
    `TRIGNN.literal()` is the paper's form.

    Args:
        filtration, metric, dimension: of the diagrams that TIMR and STAN compare, as in
            `topology.ego_diagrams`. "degree" and "attribute" are the paper's two variants.
        order: of the Wasserstein distance.
        hops, max_size: the neighbourhoods' radius and most nodes. With `max_size="auto"` their
            cost is estimated and bounded; with `None` nothing is cut short.
        structure: whether flow statistics and shape vectors join the attributes.
        add, drop: quantiles of distance under which TIMR adds an edge and over which it drops
            one; `None` for none.
        shape_weight: how many edges a node's added ones together count for; `None` gives each
            weight 1.
        alpha, iterations: STAN's weight and repeats; 0 leaves it out.
        stan_reads: the neighbours' "features", or their "diagrams": the STN of the ablation.
        sigma, rho: the generalised Laplacian's exponents.
        mu, depth: the series runs to the power ceil(depth * mu); 0 leaves it out.
        propagate: where the series acts: in "every" layer, only the "first", or only the "last".
            Or "messages": residual layers that pass messages by direction, amount and time, and
            train on sampled neighbours where the graph is large. "auto" takes those from 1,000
            labels on. With fewer it takes "last" for words, and else the better of "messages"
            and "first". A value for any setting of the series rules messages out.
        layers, hidden, branches: the network's depth, a branch's width, and their number.
        consistency: weight of a loss that keeps unlabelled nodes' predictions steady under
            dropout. It applies where the series acts in the last layer, or in every one.
        weight_decay: "auto" falls as the labels grow in number.
        folds: without `validation`, this many networks each leave out a share of the labels.
        effort: "quick" leaves out the gated TIMR and STAN. "best" also tries deeper and wider
            networks, and from 1,000 labels on passing known labels along with the messages.
        time_limit: seconds after which `fit` stops training, and returns the best so far.

    Attributes:
        classes_: the labels, in the order of `predict_proba`'s columns.
        choices_: the settings that each fold chose, and its gates' means over labelled nodes.
        reach_: the hops and the cap on size used to describe nodes.
        probabilities_: (n, classes) on the fitted graph.
        out_of_fold_: the same, but a labelled node's come from the network that never saw its
            label. Those rows are NaN if no network qualifies.

    >>> from graphshape import Graph
    >>> from graphshape.datasets import payment_network
    >>> network = payment_network(300, seed=0)
    >>> graph = Graph.from_edges(network.payments)
    >>> model = TRIGNN(random_state=0).fit(graph, network.roles[::2])
    >>> model.score(graph, network.roles[1::2]) > 0.8
    True
    """

    @classmethod
    def literal(cls, **changes: Any) -> Self:
        """The paper's form: rewiring and STAN always on, with nothing cut short or chosen."""
        paper: dict[str, Any] = {
            **{"hops": 2, "max_size": None, "structure": False, "consistency": 0.0},
            **{"add": 0.05, "drop": 0.95, "shape_weight": None, "alpha": 0.3},
            **{"sigma": 0.5, "mu": 0.6, "depth": 5, "propagate": "every"},
            **{"branches": 5, "dropout": 0.75, "weight_decay": 5e-4},
        }
        return cls(**paper | changes)

    @property
    def reach_(self) -> Reach:
        return Reach(self.choices_[0]["hops"], self.choices_[0]["max_size"])

    def learner(self) -> TRIGNNLearner:
        return TRIGNNLearner(settings=_settings(TRIGNNSettings, self))

    def gates(self, graph: Any, known: Labels | None = None, **options: bool) -> pd.DataFrame:
        """Return how far each node's gate for each channel is open, from 0 to 1, by id.

        It is the mean over the layers and the folds. Arguments are as for `predict_proba`.
        """
        store = self._checked(graph, options.pop("allow_drift", False))
        codes, ids = self.known_codes(store, known, **options), store.task.ids
        fits = [fit for fit in self.ensemble_.members[0].fits if isinstance(fit, TRIGNNLearner)]
        with all_bounded(self.n_jobs):
            gates = [fit.outputs(store, np.arange(len(ids)), codes)[1] for fit in fits]
        names = (fit.inputs.channels.names for fit in fits)
        return (
            pd.concat(map(pd.DataFrame, gates, repeat(ids), names)).groupby(level=0).mean().loc[ids]
        )

    def _learner_for(self, plan: FoldPlan, may_read_labels: bool) -> Learner:
        is_free = self.propagate in ("auto", "messages") and not needs_series(self)
        if may_read_labels and is_free and is_worth_reading(self.effort, len(plan.trainable)):
            return TRIGNNWithLabels(settings=_settings(TRIGNNSettings, self))
        return self.learner()

    def sample_distances(self, graph: Any) -> np.ndarray:
        """Return the sampled distances between nodes that `add` and `drop` are quantiles of."""
        store = self._store(graph)
        with bounded(self.n_jobs):
            rule = resolve_rule(store, self.learner().shape_rule(store))
            return sampled_distances(diagrams_by(store, rule), self.order)


@dataclass(eq=False, repr=False)
class SAGCN(RunSettings, SAGCNSettings, NetworkEstimator, GraphEstimator):
    """Labels whole graphs from the receptive fields of their most important nodes.

    After "Weighted Graph Classification by Self-Aligned Graph Convolutional Networks Using
    Self-Generated Structural Features". Renumbering a graph's nodes does not change its
    probabilities, unless `signed` is set.

    Args:
        width, field, channels, dimensions, signed, teleport: as in `structure.align`. The paper's
            channels are "pagerank", "degree", "spectral" and "attributes".
        adversarial: also train on perturbed inputs; this is the paper's SA-GCN+.
        times: whether each node also gets the times of its first and last transfers, as shares
            of its graph's span. The means of its edges' columns it gets anyway.
        pooling: "tri" also pools over each graph's distinct shapes; see `nn.TRIPooling`.
        alignment: "learned" orders each field's members by a score that is trained with the rest.
        epsilon: the perturbation's size, in standard deviations of a channel.
        alpha: the weight of the unperturbed loss.
        hidden: the number of filters.
        folds: without `validation`, this many networks each leave out a share of the labels.

    Attributes:
        classes_: the labels, in the order of `predict_proba`'s columns.
        choices_: the number of epochs that each fold chose.
        probabilities_: (graphs, classes) for the fitted set.
        out_of_fold_: the same, but a labelled graph's come from the network that never saw its
            label. Those rows are NaN if no network qualifies.

    >>> from graphshape import Graph
    >>> paths = [Graph(np.eye(n, k=1)) for n in range(4, 14)]
    >>> rings = [Graph(np.eye(n, k=1) + np.eye(n, k=1 - n)) for n in range(4, 14)]
    >>> model = SAGCN(epochs=5, random_state=0).fit(paths + rings, ["path"] * 10 + ["ring"] * 10)
    >>> model.predict([Graph(np.eye(8, k=-1))]).tolist()
    ['path']
    """

    def learner(self) -> SAGCNLearner:
        key = "SA-GCN+" if self.adversarial else "SA-GCN"
        return SAGCNLearner(key, _settings(SAGCNSettings, self))

    def _nodes_per_fold(self, store: FeatureStore) -> int:
        return self.batch_size * self.width  # the folds share all else


def _settings(kind: Any, estimator: Estimator) -> Any:
    return kind(**{field.name: getattr(estimator, field.name) for field in fields(kind)})
