"""The SA-GCN estimator."""

from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import check_random_state

from graphshape.features.fields import FieldEncoder
from graphshape.features.nodes import edge_feature_means, edge_feature_names, fit_edge_encoder
from graphshape.graph import GraphSet
from graphshape.models.base import GraphEstimator
from graphshape.models.blocks import in_blocks
from graphshape.models.folds import combine, plan_targets
from graphshape.models.sa_training import Fields, train_fold
from graphshape.nn.calibration import probabilities
from graphshape.nn.training import device_named, torch_settings
from graphshape.reuse import reused
from graphshape.runtime.errors import check_between, check_count
from graphshape.runtime.parallel import map_jobs
from graphshape.runtime.progress import step
from graphshape.structure.alignment import CHANNELS, Alignment, align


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

        # Only a large set is cut down to its labelled graphs: a whole one's alignment is shared.
        everyone, labelled = np.arange(len(graphs)), np.flatnonzero(targets.codes >= 0)
        rows = everyone if len(graphs.blocks(everyone)) == 1 else labelled
        aligned = self._aligned(graphs if len(rows) == len(graphs) else graphs[rows])
        own = targets.only(rows)
        self.encoder_ = FieldEncoder.fit(aligned, np.flatnonzero(own.codes >= 0))
        fields = Fields(self.encoder_, aligned, device)
        del aligned
        jobs = [(fold, random.randint(2**31)) for fold in own.folds]
        step(f"Training {len(jobs)} network{'s' * (len(jobs) > 1)}")
        shared = clone(self), fields, own
        members = map_jobs(train_fold, jobs, self.n_jobs, fields.per_batch(self.batch_size), shared)
        self.networks_, self.score_factors_, epochs = map(list, zip(*members, strict=True))
        self.choices_ = [{"epochs": count} for count in epochs]
        each = self._scored(fields) if len(rows) == len(graphs) else self._probabilities(graphs)
        self.fingerprint_, self.probabilities_ = graphs.fingerprint, np.mean(each, axis=0)
        self.out_of_fold_ = combine(targets.folds, list(each))

    def infer(self, graphs: GraphSet, known: np.ndarray) -> np.ndarray:
        if self.remembers(graphs):
            return self.probabilities_.copy()
        return np.mean(self._probabilities(graphs), axis=0)

    def fields_of(self, graphs: GraphSet) -> tuple[Fields, Alignment]:
        aligned = self._aligned(graphs)
        return Fields(self.encoder_, aligned, device_named(self.device)), aligned

    def _aligned(self, graphs: GraphSet) -> Alignment:
        return reused(lambda: self._alignment_key(graphs), lambda: self._align(graphs))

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

    def _probabilities(self, graphs: GraphSet) -> np.ndarray:
        """(networks, graphs, classes)"""
        step("Predicting")
        everyone = np.arange(len(graphs))
        return np.hstack(
            in_blocks(SAGCN._for_block, (self, graphs), graphs.blocks(everyone), self.n_jobs)
        )

    def _for_block(self, graphs: GraphSet, rows: np.ndarray) -> np.ndarray:
        return self._scored(self.fields_of(graphs if len(rows) == len(graphs) else graphs[rows])[0])

    def _scored(self, fields: Fields) -> np.ndarray:
        device, graphs = fields.values.device, np.arange(len(fields.offsets) - 1)
        with torch_settings(device, self.n_jobs, len(fields.values)):
            scores = [fields.scores(deepcopy(own).to(device), graphs) for own in self.networks_]
            return np.array(list(map(probabilities, scores, self.score_factors_, strict=True)))

    def _check(self) -> None:
        for name in ("hidden", "epochs", "patience", "batch_size"):
            check_count(name, getattr(self, name), 1)
        for name in ("alpha", "dropout"):
            check_between(name, getattr(self, name), 0, 1)
        for name in ("epsilon", "learning_rate", "weight_decay"):
            check_between(name, getattr(self, name), 0)
