"""TRI-GNN (Chen, Coskunuzer and Gel, "Topological Relational Learning on Graphs", 2021)."""

from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from graphshape.features import FeatureStore
from graphshape.features.attributes import attribute_encoder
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
from graphshape.learners.attribution import Attribution, add_gradient_times_input
from graphshape.learners.base import MOST_LABELS_FOR_NETWORKS, Learner, TrainingSet
from graphshape.runtime.errors import check_between, check_choice, check_count
from graphshape.runtime.progress import note
from graphshape.runtime.state import FIT_ONLY, State
from graphshape.topology.attributes import METRICS, AttributeMetric
from graphshape.topology.filtrations import FILTRATIONS


@dataclass(eq=False, repr=False)
class TRIGNNSettings:
    """The hyperparameters, as `graphshape.TRIGNN` documents them."""

    filtration: Any = "degree"
    hops: Any = "auto"
    _: KW_ONLY
    max_size: Any = "auto"
    dimension: int = 0
    metric: str = "auto"
    order: float = 1
    structure: Any = "auto"
    add: Any = "auto"
    drop: Any = "auto"
    shape_weight: Any = "auto"
    alpha: Any = "auto"
    iterations: int = 1
    stan_reads: str = "features"
    sigma: Any = "auto"
    rho: float = 1.0
    mu: Any = "auto"
    depth: float = 11
    propagate: str = "auto"
    layers: int = 2
    hidden: int = 32
    branches: int = 2
    dropout: float = 0.5
    consistency: float = 1.0
    epochs: int = 500
    patience: int = 50
    learning_rate: float = 0.01
    weight_decay: float = 1.5e-3


@dataclass(eq=False, repr=False)
class TRIGNNLearner(Learner):
    """One TRI network, with the inputs that its validation labels chose."""

    key, tasks = "TRI-GNN", ("nodes",)
    stops_early = expensive = uses_shape = True
    settings: TRIGNNSettings = field(default_factory=TRIGNNSettings, metadata=FIT_ONLY)
    most_labels: int | None = field(default=MOST_LABELS_FOR_NETWORKS, metadata=FIT_ONLY)
    inputs: TRIInputs = field(init=False)
    network: State = field(init=False)
    inverse_temperature: float = field(init=False)

    def is_default(self, store: FeatureStore, training: TrainingSet) -> bool:
        return store.task.graph.symmetrised.nnz > 0

    def prepare(self, store: FeatureStore, training: TrainingSet) -> None:
        _check(self.settings)
        encoder = self._encoder(store)
        note(f"Shape comes from {encoder.persistence.reach}.")
        encoder.transform(store, structure=encoder.flows is not None)

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self:
        from graphshape.nn.training import Schedule
        from graphshape.nn.tri_search import SettingsSearch

        settings, encoder, candidates = self.settings, self._encoder(store), self._candidates(store)
        training = training.at_most(self.most_labels) if self.most_labels else training
        rule = self.shape_rule(store, training.train)
        rewires = any(value is not None for value in candidates["add"] + candidates["drop"])
        if rewires or any(candidates["alpha"]) or settings.stan_reads == "diagrams":
            rule = resolve_rule(store, rule)
        first = Choice(**{name: values[0] for name, values in candidates.items()})
        propagation = self._propagation(encoder)
        # One of a few dozen named columns says far more than one word in a thousand.
        input_dropout = settings.dropout if encoder.has_words else settings.dropout / 5
        sizes = training.n_classes, settings.hidden, settings.layers, settings.branches
        arguments = *sizes, settings.dropout, input_dropout, propagation.propagate == "every"
        rates = settings.learning_rate, settings.weight_decay
        search = SettingsSearch(
            store,
            TRIInputs(encoder, propagation, rule, first),
            training.train,
            training.row_weights,
            training.validation,
            training.labelled,
            arguments,
            Schedule(settings.epochs, settings.patience, *rates, check_every=5),
            settings.consistency,
        )
        self.inputs, self.network, self.inverse_temperature = search.run(candidates, training.seed)
        return self

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        from graphshape.nn.tri_batches import predict_nodes

        return predict_nodes(store, self.inputs, self.network, self.inverse_temperature, rows)

    def attribute(
        self, store: FeatureStore, known: np.ndarray, cases: list[Attribution], weight: float
    ) -> None:
        from graphshape.nn.gradients import node_gradient
        from graphshape.nn.tri_batches import influence_of, node_features

        inputs, features = self.inputs, node_features(store, self.inputs)
        names = inputs.encoder.names(inputs.choice.structure)
        names += [Column("pattern", "neighbours' shapes")] * (features.shape[1] - len(names))
        gradient = node_gradient(self.network, inputs.settings.propagate == "first")
        influence, weight = influence_of(store, inputs), weight * self.inverse_temperature
        add_gradient_times_input(cases, features, names, gradient, influence, weight)

    def fitted_families(self) -> list[FittedFamily]:
        encoder = self.inputs.encoder
        flows = FittedFamily(Flows(), FlowState(encoder.edges, False, encoder.period))
        return [flows, FittedFamily(Persistence(), encoder.persistence)]

    def choices(self) -> dict[str, Any]:
        return asdict(self.inputs.encoder.persistence.reach) | asdict(self.inputs.choice)

    def shape_rule(self, store: FeatureStore, labels: pd.Series | None = None) -> ShapeRule:
        """Return how diagrams are made and compared. HVDM learns from `labels`, by position."""
        settings = self.settings
        reach = settings.hops, settings.max_size, settings.max_size is not None
        rule = ShapeRule(settings.filtration, "auto", settings.dimension, settings.order, *reach)
        if not rule.by_attributes:
            return rule
        metric = AttributeMetric.fit(settings.metric, store.task.graph.features, labels)
        return replace(rule, metric=metric)

    def _encoder(self, store: FeatureStore) -> NodeEncoder:
        reach = planned_reach(store, self.settings.hops, self.settings.max_size)
        return fit_node_encoder(store, reach, any(self._candidates(store)["structure"]))

    def _propagation(self, encoder: NodeEncoder) -> PropagationSettings:
        settings = self.settings
        propagate, sigma = settings.propagate, settings.sigma
        if propagate == "auto":
            propagate = "last" if encoder.has_words else "first"
        if sigma == "auto":  # a plain mean keeps hubs' inputs on the scale of other nodes'
            sigma = 1.0 if propagate == "first" else 0.5
        stan = settings.iterations, settings.stan_reads
        return PropagationSettings(propagate, sigma, settings.rho, settings.depth, *stan)

    def _candidates(self, store: FeatureStore) -> dict[str, list[Any]]:
        """Return the values that validation chooses among, for each field of `Choice`."""
        has_words = isinstance(encoder := attribute_encoder(store), SparseEncoder)
        usual: dict[str, list[Any]] = {
            "structure": [False, True] if has_words else [True, False],
            "mu": [0.9, 0.0] if has_words else [0.0, 0.9],
            "add": [None, 0.01],
            "shape_weight": [0.5, 10.0],
            "drop": [None, 0.9],
            "alpha": [0.0, 0.3],
        }
        candidates = {name: _as_list(getattr(self.settings, name), usual[name]) for name in usual}
        return candidates | ({"structure": [True]} if encoder is None else {})


def _check(settings: TRIGNNSettings) -> None:
    if isinstance(settings.filtration, str):
        check_choice("filtration", settings.filtration, FILTRATIONS)
    check_choice("stan_reads", settings.stan_reads, ("features", "diagrams"))
    check_choice("metric", settings.metric, METRICS)
    check_choice("propagate", settings.propagate, ("auto", "every", "first", "last"))
    for name in ("layers", "hidden", "branches", "epochs", "patience"):
        check_count(name, getattr(settings, name), 1)
    for name in ("dimension", "iterations"):
        check_count(name, getattr(settings, name), 0)
    shares = ("add", "drop", "mu", "sigma", "dropout")
    sizes = ("alpha", "rho", "depth", "consistency", "learning_rate", "weight_decay")
    for name in (*shares, *sizes, "shape_weight"):
        for value in _as_list(getattr(settings, name), []):
            if value is not None or name not in ("add", "drop", "shape_weight"):
                check_between(name, value, 0, 1 if name in shares else np.inf)


def _as_list(setting: Any, usual: list[Any]) -> list[Any]:
    if isinstance(setting, list | tuple):
        return list(setting)
    return usual if setting == "auto" else [setting]
