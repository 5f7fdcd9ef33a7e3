"""The SA-GCN estimator."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.utils import check_random_state
from torch import Tensor, nn
from torch.nn import functional

from graphshape.errors import check_between, check_count
from graphshape.features.fields import FieldEncoder
from graphshape.features.nodes import edge_feature_means, edge_feature_names, fit_edge_encoder
from graphshape.graph import GraphSet
from graphshape.models.base import GraphEstimator
from graphshape.models.folds import Fold, combine, plan_targets
from graphshape.nn import FieldBatch, FieldNetwork, adversarial_loss
from graphshape.nn.calibration import calibrate, probabilities
from graphshape.nn.training import Schedule, device_named, torch_settings, train
from graphshape.progress import step
from graphshape.ragged import entries_of
from graphshape.reuse import reused
from graphshape.structure.alignment import CHANNELS, Alignment, align

GRAPHS_PER_PREDICTION = 256
AVERAGED_STEPS = 100
FEWEST_STEPS_PER_EPOCH = 20  # a small set is gone through several times


class _Fields:
    """A set's encoded fields on the device, served in batches of graphs."""

    def __init__(self, encoder: FieldEncoder, aligned: Alignment, device: torch.device) -> None:
        self.values, self.offsets = torch.from_numpy(encoder(aligned)).to(device), aligned.offsets

    def batch(self, graphs: np.ndarray) -> FieldBatch:
        offsets, rows = (
            torch.as_tensor(part, device=self.values.device)
            for part in entries_of(self.offsets, graphs)
        )
        return FieldBatch(self.values.index_select(0, rows), offsets[:-1], offsets.diff())

    def scores(self, network: nn.Module, graphs: np.ndarray) -> Tensor:
        parts = np.array_split(graphs, 1 + len(graphs) // GRAPHS_PER_PREDICTION)
        with torch.no_grad():
            return torch.cat([network(self.batch(part)) for part in parts])


class SAGCN(GraphEstimator):
    """Labels whole graphs from the receptive fields of their most important nodes.

    After "Weighted Graph Classification by Self-Aligned Graph Convolutional Networks Using
    Self-Generated Structural Features". Renumbering a graph's nodes does not change its
    probabilities, unless `signed` is set.

    Args:
        width, field, channels, dimensions, signed, teleport: as in `structure.align`. The paper's
            channels are "pagerank", "degree", "spectral" and "attributes".
        adversarial: also train on perturbed inputs; this is the paper's SA-GCN+.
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

    def __init__(
        self,
        width: int = 100,
        field: int = 5,
        adversarial: bool = False,
        *,
        channels: Any = CHANNELS,
        dimensions: int = 3,
        signed: bool = False,
        teleport: float = 0.15,
        epsilon: float = 0.05,
        alpha: float = 0.5,
        hidden: int = 64,
        dropout: float = 0.2,
        epochs: int = 100,
        patience: int = 15,
        batch_size: int = 64,
        learning_rate: float = 0.003,
        weight_decay: float = 1e-4,
        folds: int = 5,
        random_state: Any = None,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.width = width
        self.field = field
        self.adversarial = adversarial
        self.channels = channels
        self.dimensions = dimensions
        self.signed = signed
        self.teleport = teleport
        self.epsilon = epsilon
        self.alpha = alpha
        self.hidden = hidden
        self.dropout = dropout
        self.epochs = epochs
        self.patience = patience
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.folds = folds
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device

    def learn(self, graphs: GraphSet, labels: pd.Series, checked: pd.Series | None) -> None:
        self._check()
        device, random = device_named(self.device), check_random_state(self.random_state)
        targets = plan_targets(labels, checked, len(graphs), self.folds, random)
        self.classes_, self.edge_encoder_ = targets.classes, fit_edge_encoder(graphs.union)

        aligned = reused(lambda: self._alignment_key(graphs), lambda: self._align(graphs))
        self.encoder_ = FieldEncoder.fit(aligned, np.flatnonzero(targets.codes >= 0))
        fields = _Fields(self.encoder_, aligned, device)
        del aligned
        members, rows = [], self.batch_size * len(fields.values) // len(graphs)
        for number, fold in enumerate(targets.folds, 1):
            step(f"Training network {number} of {len(targets.folds)}")
            with torch_settings(device, self.n_jobs, rows, random.randint(2**31)):
                members.append(self._train(fields, fold, targets.codes))
        self.networks_, self.score_factors_, epochs = map(list, zip(*members, strict=True))
        self.choices_ = [{"epochs": count} for count in epochs]
        each, self.fingerprint_ = self._probabilities(fields), graphs.fingerprint
        self.probabilities_, self.out_of_fold_ = np.mean(each, axis=0), combine(targets.folds, each)

    def infer(self, graphs: GraphSet, known: np.ndarray) -> np.ndarray:
        if self.remembers(graphs):
            return self.probabilities_.copy()
        return np.mean(self._probabilities(self.fields_of(graphs)[0]), axis=0)

    def fields_of(self, graphs: GraphSet) -> tuple[_Fields, Alignment]:
        aligned = reused(lambda: self._alignment_key(graphs), lambda: self._align(graphs))
        return _Fields(self.encoder_, aligned, device_named(self.device)), aligned

    def _alignment_key(self, graphs: GraphSet) -> tuple[Any, ...]:
        settings = self.width, self.field, tuple(self.channels), self.dimensions, self.signed
        return *settings, self.teleport, repr(self.edge_encoder_), graphs.fingerprint

    def _align(self, graphs: GraphSet) -> Alignment:
        step(f"Aligning {len(graphs):,} graphs")
        extra = None
        if self.edge_encoder_ is not None:
            extra = pd.DataFrame(
                edge_feature_means(graphs.union, self.edge_encoder_),
                columns=edge_feature_names(self.edge_encoder_),
            )
        return align(
            graphs,
            self.width,
            self.field,
            self.channels,
            dimensions=self.dimensions,
            signed=self.signed,
            teleport=self.teleport,
            extra=extra,
            n_jobs=self.n_jobs,
        )

    def _train(
        self, fields: _Fields, fold: Fold, codes: np.ndarray
    ) -> tuple[FieldNetwork, float, int]:
        """`codes` is read only at the fold's training and validation rows."""
        device = fields.values.device
        sizes = self.field, fields.values.shape[2], len(self.classes_), self.hidden
        network = FieldNetwork(*sizes, self.dropout).to(device)
        continuous = torch.as_tensor(self.encoder_.continuous, dtype=torch.float32, device=device)
        n_batches = -(-len(fold.train) // self.batch_size)

        def truth(graphs: np.ndarray) -> Tensor:
            return torch.as_tensor(codes[graphs], device=device)

        def losses() -> Iterator[Tensor]:
            for _ in range(-(-FEWEST_STEPS_PER_EPOCH // n_batches)):
                for graphs in np.array_split(
                    fold.train[torch.randperm(len(fold.train)).numpy()], n_batches
                ):
                    batch = fields.batch(graphs)
                    if self.adversarial:
                        attack = continuous, self.epsilon, self.alpha
                        yield adversarial_loss(network, batch, truth(graphs), *attack)
                    else:
                        yield functional.cross_entropy(network(batch), truth(graphs))

        def validate(judged: nn.Module) -> tuple[float, Tensor]:
            return calibrate(fields.scores(judged, fold.validation), truth(fold.validation))

        schedule = Schedule(
            self.epochs, self.patience, self.learning_rate, self.weight_decay, 1, AVERAGED_STEPS
        )
        if not len(fold.validation):
            return network, 1.0, train(network, losses, lambda _: None, schedule.unvalidated())
        epoch = train(network, losses, lambda judged: float(validate(judged)[1].mean()), schedule)
        return network, validate(network)[0], epoch

    def _probabilities(self, fields: _Fields) -> list[np.ndarray]:
        step("Predicting")
        device, graphs, each = fields.values.device, np.arange(len(fields.offsets) - 1), []
        with torch_settings(device, self.n_jobs, len(fields.values)):
            for network, factor in zip(self.networks_, self.score_factors_, strict=True):
                each.append(probabilities(fields.scores(network.to(device), graphs), factor))
                network.cpu()
        return each

    def _check(self) -> None:
        for name in ("hidden", "epochs", "patience", "batch_size"):
            check_count(name, getattr(self, name), 1)
        for name in ("alpha", "dropout"):
            check_between(name, getattr(self, name), 0, 1)
        for name in ("epsilon", "learning_rate", "weight_decay"):
            check_between(name, getattr(self, name), 0)
