"""SA-GCN: a convolution over the receptive fields of each graph's most important nodes.

After "Weighted Graph Classification by Self-Aligned Graph Convolutional Networks Using
Self-Generated Structural Features".
"""

import math
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self

import numpy as np

from graphshape.features import FeatureStore
from graphshape.features.columns import Column, encoded_names
from graphshape.features.fields import (
    FieldEncoder,
    FieldLayout,
    aligned_fields,
    encoded_fields,
    fit_field_encoder,
)
from graphshape.features.flows import Flows, FlowState, edge_encoder
from graphshape.features.registry import FittedFamily
from graphshape.learners.attribution import Attribution, rows_of
from graphshape.learners.base import MOST_LABELS_FOR_NETWORKS, Learner, TrainingSet
from graphshape.runtime.effort import EFFORTS
from graphshape.runtime.errors import check_between, check_choice, check_count
from graphshape.runtime.state import FIT_ONLY, State
from graphshape.structure.alignment import CHANNELS

FIELDS_READ, MOST_FIELDS_FOR_ADVERSARY = 1_500_000, 15_000  # in a whole fit; and in an epoch
AVERAGED_STEPS = 100
AS_FLOW_COLUMNS = {
    "degree": "out_amount",
    "inflow": "in_amount",
    "outflow": "out_amount",
    "neighbours": "degree",
}


@dataclass(eq=False, repr=False)
class SAGCNSettings:
    """The hyperparameters, as `graphshape.SAGCN` documents them."""

    width: int = 100
    field: int = 5
    adversarial: bool = False
    _: KW_ONLY
    channels: Any = CHANNELS
    dimensions: int = 3
    signed: bool = False
    teleport: float = 0.15
    times: bool = True
    pooling: str = "plain"
    alignment: str = "fixed"
    epsilon: float = 0.05
    alpha: float = 0.5
    hidden: int = 64
    dropout: float = 0.2
    epochs: int = 100
    patience: int = 15
    batch_size: int = 64
    learning_rate: float = 0.003
    weight_decay: float = 1e-4


@dataclass(eq=False, repr=False)
class SAGCNLearner(Learner):
    """One network. Without `settings` it trains briefly, and adversarially if it is "SA-GCN+"."""

    tasks = ("graphs",)
    stops_early = expensive = True
    key: str
    settings: SAGCNSettings | None = field(default=None, metadata=FIT_ONLY)
    layout: FieldLayout = field(init=False)
    encoder: FieldEncoder = field(init=False)
    network: State = field(init=False)
    inverse_temperature: float = field(init=False)
    epochs: int = field(init=False)

    def is_default(self, store: FeatureStore, training: TrainingSet) -> bool:
        is_small = _fields_per_epoch(store, training) <= MOST_FIELDS_FOR_ADVERSARY
        return is_small == (self.key == "SA-GCN+")

    def prepare(self, store: FeatureStore, training: TrainingSet) -> None:
        encoded_fields(*self._fit_inputs(store, training)[:3])

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self:
        from graphshape.nn.sa_training import Fields, train_field_network
        from graphshape.nn.training import Schedule

        settings = self._settings(store, training)
        part, self.layout, self.encoder, places = self._fit_inputs(store, training)
        if self.settings is None:
            training = training.at_most(MOST_LABELS_FOR_NETWORKS)
        train, validation = (
            labels.set_axis(places[training.labelled.searchsorted(labels.index)])
            for labels in (training.train, training.validation)
        )
        options = settings.pooling == "tri", settings.alignment == "learned"
        epochs = math.ceil(EFFORTS[training.effort] * settings.epochs)
        rates = settings.learning_rate, settings.weight_decay
        self.network, self.inverse_temperature, self.epochs = train_field_network(
            Fields(part, self.layout, self.encoder),
            train,
            training.row_weights,
            validation,
            (training.n_classes, settings.hidden, settings.dropout, *options),
            Schedule(epochs, settings.patience, *rates, 1, AVERAGED_STEPS, training.deadline),
            settings.batch_size,
            (settings.epsilon, settings.alpha) if settings.adversarial else None,
            training.seed,
        )
        return self

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        from graphshape.nn.sa_training import Fields

        part, places = _affordable(store, rows)
        fields = Fields(part, self.layout, self.encoder)
        return fields.predict(self.network, self.inverse_temperature, places)

    def attribute(
        self, store: FeatureStore, known: np.ndarray, cases: list[Attribution], weight: float
    ) -> None:
        from graphshape.nn.gradients import channel_effects
        from graphshape.nn.sa_training import Fields

        part, places = _affordable(store, rows_of(cases))
        flows = encoded_names("flow", self.encoder.nodes)
        names = [replace(c, name=AS_FLOW_COLUMNS.get(c.name, c.name)) for c in flows]
        names += encoded_names("attribute", self.encoder.attributes)
        names = [replace(column, summary="mean", over="nodes") for column in names]
        names += [
            Column("pattern", "layout" if name.startswith("spectral") else "fields")
            for name in aligned_fields(part, self.layout).member_channels
        ]
        fields, directions = (
            Fields(part.on("cpu"), self.layout, self.encoder),
            [c.direction for c in cases],
        )
        effects = channel_effects(self.network, fields, places, np.array(directions))
        for case, by_channel in zip(cases, effects[:, :-1], strict=True):
            case.add_columns(names, weight * self.inverse_temperature * by_channel)

    def embed(self, store: FeatureStore, known: np.ndarray) -> np.ndarray:
        from graphshape.nn.sa_training import Fields

        blocks = (_affordable(store, rows) for rows in store.task.blocks(np.arange(len(known))))
        return np.vstack(
            [Fields(part, self.layout, self.encoder).embed(self.network, at) for part, at in blocks]
        )

    def fitted_families(self) -> list[FittedFamily]:
        return [FittedFamily(Flows(), FlowState(self.layout.edge_encoder, with_roles=True))]

    def choices(self) -> dict[str, Any]:
        return {"epochs": self.epochs}

    def _settings(self, store: FeatureStore, training: TrainingSet) -> SAGCNSettings:
        if (settings := self.settings) is None:
            epochs = int(np.clip(FIELDS_READ // max(_fields_per_epoch(store, training), 1), 5, 25))
            return SAGCNSettings(adversarial=self.key == "SA-GCN+", epochs=epochs, patience=5)
        for name in ("hidden", "epochs", "patience", "batch_size"):
            check_count(name, getattr(settings, name), 1)
        check_choice("pooling", settings.pooling, ("plain", "tri"))
        check_choice("alignment", settings.alignment, ("fixed", "learned"))
        for name in ("alpha", "dropout"):
            check_between(name, getattr(settings, name), 0, 1)
        for name in ("epsilon", "learning_rate", "weight_decay"):
            check_between(name, getattr(settings, name), 0)
        return settings

    def _fit_inputs(
        self, store: FeatureStore, training: TrainingSet
    ) -> tuple[FeatureStore, FieldLayout, FieldEncoder, np.ndarray]:
        """Return a store of the labelled graphs, the layout, the scales, and their places."""
        settings = self._settings(store, training)
        spectral = settings.dimensions, settings.signed, settings.teleport
        sizes = settings.width, settings.field, list(settings.channels)
        with_times = settings.times and store.task.graph.transfers.time is not None
        layout = FieldLayout(*sizes, *spectral, edge_encoder(store), with_times)
        part, places = _affordable(store, training.labelled)
        return part, layout, fit_field_encoder(part, layout, places), places


def _affordable(store: FeatureStore, rows: np.ndarray) -> tuple[FeatureStore, np.ndarray]:
    """Cut a set down to these rows if it is large. A small set's alignment is shared whole."""
    is_small = len(store.task.blocks(np.arange(len(store.task.ids)))) == 1
    return (store, rows) if is_small else store.restricted(rows)


def _fields_per_epoch(store: FeatureStore, training: TrainingSet) -> float:
    return np.minimum(store.task.data.sizes, SAGCNSettings.width).mean() * len(training.labelled)
