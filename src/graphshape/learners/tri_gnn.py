"""TRI-GNN (Chen, Coskunuzer and Gel, "Topological Relational Learning on Graphs", 2021)."""

import math
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from graphshape.features import FeatureStore
from graphshape.features.attributes import attribute_encoder
from graphshape.features.channels import Channels, edge_channels
from graphshape.features.columns import Column
from graphshape.features.encoding import SparseEncoder
from graphshape.features.flows import Flows, FlowState
from graphshape.features.node_inputs import (
    Choice,
    NodeEncoder,
    PropagationSettings,
    TRIInputs,
    fit_node_encoder,
)
from graphshape.features.persistence import Persistence, planned_reach
from graphshape.features.registry import FittedFamily
from graphshape.features.relations import ShapeRule, resolve_rule
from graphshape.features.table import FeatureTable
from graphshape.learners.attribution import Attribution, add_gradient_times_input
from graphshape.learners.base import MOST_LABELS_FOR_NETWORKS, Learner, TrainingSet
from graphshape.learners.nearby_labels import out_of_fold
from graphshape.learners.tri_settings import (
    TRIGNNSettings,
    as_candidates,
    check_settings,
    needs_series,
)
from graphshape.runtime.effort import EFFORTS
from graphshape.runtime.progress import note
from graphshape.runtime.state import FIT_ONLY, State
from graphshape.topology.attributes import AttributeMetric
from graphshape.topology.filtrations import FILTRATIONS, filtration_of

if TYPE_CHECKING:
    from graphshape.nn.tri_search import SettingsSearch, Sizes

FEW_LABELS, MANY_LABELS = 200, 1000
DECAY, NODES_PER_STEP, GATES_SAMPLED, LABEL_FOLDS = 1.5e-3, 16_384, 500, 5
OWN_FAMILIES = ("attributes", "flows", "persistence")  # a `NodeEncoder` has its own form of these


@dataclass(eq=False, repr=False)
class TRIGNNLearner(Learner):
    """One TRI network, with the inputs and sizes that its validation labels chose.

    Without `settings` it is a blend's usual member, which has TIMR and STAN only at best effort.
    """

    tasks = ("nodes",)
    stops_early = expensive = uses_shape = True
    key: str = "TRI-GNN"
    settings: TRIGNNSettings | None = field(default=None, metadata=FIT_ONLY)
    inputs: TRIInputs = field(init=False)
    network: State = field(init=False)
    inverse_temperature: float = field(init=False)
    chosen: dict[str, Any] = field(init=False)

    def is_default(self, store: FeatureStore, training: TrainingSet) -> bool:
        return store.task.graph.symmetrised.nnz > 0

    def prepare(self, store: FeatureStore, training: TrainingSet) -> None:
        check_settings(self._settings)
        if isinstance(name := self._settings.filtration, str) and name not in FILTRATIONS:
            filtration_of(store.task.graph, name)  # a wrong name is refused even if none is needed
        encoder = self._encoder(store, training, self._forms(store, training)[0])
        note(f"Shape comes from {encoder.persistence.reach}.")
        encoder.transform(store, structure=encoder.flows is not None)

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self:
        from graphshape.nn.saved import network_state

        trials = [(form, self.reads_labels) for form in self._forms(store, training)]
        if self.reads_labels and self.settings is not None:  # alone, it has no sibling to beat
            trials.insert(0, ("messages", False))
        best = chosen = None
        for form, reads_labels in trials:
            search = replace(self._search(store, training, form), reads_labels=reads_labels)
            if best is None or search.may_go_on:
                trial = search.run(*self._start(store, training, form))
                if best is None or trial.beats(best, 0.5):
                    best, chosen = trial, search
        assert best is not None and chosen is not None
        # In a blend, the sibling that reads many labels is the one that is worth growing.
        is_second = self.settings is None and not self.reads_labels and _has_many(training)
        if training.effort == "best" and not is_second:
            best = chosen.grown(best)
        self.inputs, self.network = best.inputs, network_state(best.network)
        self.inverse_temperature, names = best.inverse_temperature, best.inputs.channels.names
        self.chosen = {"propagate": best.inputs.settings.propagate, "epochs": best.epochs}
        self.chosen |= {"layers": best.sizes.layers, "hidden": best.sizes.hidden}
        self.chosen |= {"reads_labels": chosen.reads_labels}
        if names:
            rows = training.rows[:: 1 + len(training.rows) // GATES_SAMPLED]
            means = self.outputs(store, rows, training.known)[1].mean(axis=0, dtype=float)
            self.chosen["gates"] = dict(zip(names, means.round(3).tolist(), strict=True))
        return self

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        from graphshape.nn.tri_batches import predict_nodes

        if self.inputs.settings.propagate == "messages":
            return self._by_messages(store, rows, known)[0]
        return predict_nodes(store, self.inputs, self.network, self.inverse_temperature, rows)

    def outputs(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> list[np.ndarray]:
        """Return the rows' last hidden states, and their (rows, channels) gates."""
        from graphshape.nn.tri_batches import node_states

        if self.inputs.settings.propagate == "messages":
            return self._by_messages(store, rows, known)[1:]
        return [part[rows] for part in node_states(store, self.inputs, self.network)]

    def embed(self, store: FeatureStore, known: np.ndarray) -> np.ndarray:
        return self.outputs(store, np.arange(len(known)), known)[0]

    def attribute(
        self, store: FeatureStore, known: np.ndarray, cases: list[Attribution], weight: float
    ) -> None:
        from graphshape.nn.gradients import input_effects, node_gradient
        from graphshape.nn.tri_batches import influence_of, node_features

        inputs, weight = self.inputs, weight * self.inverse_temperature
        names = inputs.encoder.names(store, inputs.choice.structure)
        if inputs.settings.propagate == "messages":
            targets = [(case.row, weight * case.direction) for case in cases]
            traced = input_effects(store, inputs, self.network, known, targets)
            for case, (nodes, by_feature, by_label) in zip(cases, traced, strict=True):
                case.add_cells(nodes, names, by_feature)
                case.add_nodes(nodes, by_label)
                case.add_columns([Column("label", "", over="surroundings")], by_label.sum()[None])
            return
        features = node_features(store, inputs)
        names += [Column("pattern", "neighbours' shapes")] * (features.shape[1] - len(names))
        gradient = node_gradient(self.network, inputs.settings.propagate == "first")
        add_gradient_times_input(
            cases, features, names, gradient, influence_of(store, inputs), weight
        )

    def fitted_families(self) -> list[FittedFamily]:
        encoder = self.inputs.encoder
        flows = FittedFamily(Flows(), FlowState(encoder.edges, False, encoder.period))
        others = [] if encoder.others is None else encoder.others.families
        return [flows, FittedFamily(Persistence(), encoder.persistence), *others]

    def choices(self) -> dict[str, Any]:
        reach = self.inputs.encoder.persistence.reach
        return asdict(reach) | asdict(self.inputs.choice) | self.chosen

    def shape_rule(self, store: FeatureStore, labels: pd.Series | None = None) -> ShapeRule:
        """Return how diagrams are made and compared. HVDM learns from `labels`, by position."""
        settings = self._settings
        reach = settings.hops, settings.max_size, settings.max_size is not None
        rule = ShapeRule(settings.filtration, "auto", settings.dimension, settings.order, *reach)
        if not rule.by_attributes:
            return rule
        metric = AttributeMetric.fit(settings.metric, store.task.graph.features, labels)
        return replace(rule, metric=metric)

    @property
    def _settings(self) -> TRIGNNSettings:
        return self.settings or TRIGNNSettings()

    def _by_messages(
        self, store: FeatureStore, rows: np.ndarray, known: np.ndarray
    ) -> list[np.ndarray]:
        """Return the rows' probabilities, states and gates. No row is shown its own label."""
        from graphshape.nn.message_batches import node_outputs

        run = partial(node_outputs, store, self.inputs, self.network, self.inverse_temperature)
        if not self.reads_labels:
            return list(run(known, rows))
        ends = np.cumsum([self.network["arguments"][place] for place in (1, 2)])
        joined = out_of_fold(lambda *given: np.hstack(run(*given)), rows, known, LABEL_FOLDS)
        return np.split(joined, ends, axis=1)

    def _forms(self, store: FeatureStore, training: TrainingSet) -> list[str]:
        """Return the values of `propagate` to try, the likeliest first."""
        settings = self._settings
        if settings.propagate != "auto":
            return [settings.propagate]
        has_words = isinstance(attribute_encoder(store), SparseEncoder)
        series = "last" if has_words else "first"
        if self.reads_labels:
            return ["messages"]
        if needs_series(settings):
            return [series]
        if _has_many(training):
            return ["messages"]
        # Without words the series is cheap, since it is applied before training.
        is_both = training.effort == "best" or (self._is_thorough(training) and not has_words)
        return ([series, "messages"] if has_words else ["messages", series])[: 1 + is_both]

    def _search(self, store: FeatureStore, training: TrainingSet, form: str) -> SettingsSearch:
        from graphshape.nn.training import Schedule
        from graphshape.nn.tri_search import SettingsSearch

        settings, effort = self._settings, EFFORTS[training.effort]
        if self.settings is None and form != "messages":
            training = training.at_most(MOST_LABELS_FOR_NETWORKS)
        if (decay := settings.weight_decay) == "auto":  # a prior, which many labels outweigh
            decay = DECAY * min(1.0, FEW_LABELS / len(training.train))
        epochs, patience = math.ceil(effort * settings.epochs), settings.patience
        return SettingsSearch(
            store,
            training.train,
            training.row_weights,
            training.validation,
            training.labelled,
            training.n_classes,
            Schedule(epochs, patience, settings.learning_rate, decay, 5, 1, training.deadline),
            settings.consistency,
            round(effort * NODES_PER_STEP),
            self.reads_labels,
            training.seed,
        )

    def _start(
        self, store: FeatureStore, training: TrainingSet, form: str
    ) -> tuple[TRIInputs, Sizes, dict[str, list[Any]]]:
        """Return the first network's inputs and sizes, and each `Choice` field's candidates."""
        from graphshape.nn.tri_search import Sizes

        settings, encoder = self._settings, self._encoder(store, training, form)
        channels = self._channels(store, training, form)
        candidates = self._candidates(store, training, form)
        rule = self.shape_rule(store, training.train)
        rewires = any(value is not None for value in candidates["add"] + candidates["drop"])
        uses_stan = any(candidates["alpha"]) or settings.stan_reads == "diagrams"
        rule = resolve_rule(store, rule) if rewires or uses_stan or channels.need_shapes else rule
        if (sigma := settings.sigma) == "auto":  # a mean keeps hubs' inputs on the others' scale
            sigma = 1.0 if form == "first" else 0.5
        stan = settings.iterations, settings.stan_reads
        propagation = PropagationSettings(form, sigma, settings.rho, settings.depth, *stan)
        first = Choice(**{name: values[0] for name, values in candidates.items()})
        # One of a few dozen named columns says far more than one word in a thousand.
        dropouts = settings.dropout, settings.dropout / (1 if encoder.has_words else 5)
        sizes = Sizes(settings.hidden, settings.layers, settings.branches, *dropouts)
        return TRIInputs(encoder, propagation, rule, first, channels), sizes, candidates

    def _encoder(self, store: FeatureStore, training: TrainingSet, form: str) -> NodeEncoder:
        reach = planned_reach(store, self._settings.hops, self._settings.max_size)
        structure, others = any(self._candidates(store, training, form)["structure"]), None
        if structure and form == "messages":
            pools = training.effort == "best" and not isinstance(
                attribute_encoder(store), SparseEncoder
            )
            families = [f for f in training.families if pools or f.key not in OWN_FAMILIES]
            others = FeatureTable.fit(store, families, pools)
        return fit_node_encoder(store, reach, structure, others)

    def _channels(self, store: FeatureStore, training: TrainingSet, form: str) -> Channels:
        settings = self._settings
        names = edge_channels(store.task.graph) if form == "messages" else []
        if form == "first" or not self._is_thorough(training):
            return Channels(names)
        add, drop = (getattr(settings, name) == "auto" for name in ("add", "drop"))
        has_stan = settings.alpha == "auto" and settings.stan_reads == "features"
        names += ["TIMR"] * (add or drop) + ["STAN"] * (has_stan and settings.iterations > 0)
        return Channels(names, Channels.add if add else None, Channels.drop if drop else None)

    def _is_thorough(self, training: TrainingSet) -> bool:
        """Return whether to try what seldom pays: TIMR and STAN, and a second form or input."""
        return training.effort == "best" or (
            self.settings is not None and training.effort != "quick"
        )

    def _candidates(
        self, store: FeatureStore, training: TrainingSet, form: str
    ) -> dict[str, list[Any]]:
        """Return the values that validation chooses among, for each field of `Choice`."""
        settings, is_series = self._settings, form != "messages"
        has_words = isinstance(encoder := attribute_encoder(store), SparseEncoder)
        usual: dict[str, list[Any]] = {
            "structure": [not has_words, has_words],
            "mu": ([0.9, 0.0] if has_words else [0.0, 0.9]) if is_series else [0.0],
            "add": [None, Channels.add],
            "shape_weight": [0.5, 10.0],
            "drop": [None, Channels.drop],
            "alpha": [0.0, 0.3],
        }
        is_thorough = self._is_thorough(training)
        # What has a gate needs no trial. Inputs that are propagated beforehand can have none.
        untried = [] if form == "first" else ["add", "drop"]
        untried += ["alpha"] * (form != "first" and settings.stan_reads == "features")
        untried += ["structure"] * (not is_series and (_has_many(training) or not is_thorough))
        untried += ["add", "drop", "alpha"] * (not is_thorough)
        usual |= {name: usual[name][:1] for name in untried}
        candidates = {name: as_candidates(getattr(settings, name), usual[name]) for name in usual}
        return candidates | ({"structure": [True]} if encoder is None else {})


@dataclass(eq=False, repr=False)
class TRIGNNWithLabels(TRIGNNLearner):
    """A message network that also reads other nodes' known labels."""

    reads_labels = True
    key: str = "TRI-GNN with nearby labels"

    def is_default(self, store: FeatureStore, training: TrainingSet) -> bool:
        is_wanted = is_worth_reading(training.effort, len(training.train))
        return is_wanted and super().is_default(store, training)


def is_worth_reading(effort: str, n_labels: int) -> bool:
    """Return whether a network should learn to read its neighbours' labels."""
    return effort == "best" and n_labels >= MANY_LABELS


def _has_many(training: TrainingSet) -> bool:
    return len(training.train) >= MANY_LABELS
