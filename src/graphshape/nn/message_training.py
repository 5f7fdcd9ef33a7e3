"""Training a message network: on all that its labelled rows read, or on sampled neighbours."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, count
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from graphshape.nn.calibration import calibrate
from graphshape.nn.message_batches import MessageBatch
from graphshape.nn.messages import MessageNetwork
from graphshape.nn.training import Schedule, loss_targets, train
from graphshape.structure.sampling import receptive_field
from graphshape.tasks.folds import UNKNOWN

NODES_PER_ROW = 16  # of a sampled batch
PASSES = 3  # over the labels, which a large set may take beyond the usual number of steps
MOST_VALIDATED = 4000
SHOWN_SHARES = (0.0, 0.5, 0.6, 0.7, 0.7, 0.8, 0.8, 0.8)  # of the labels, in turn, as inputs


@dataclass(frozen=True)
class MessageTraining:
    """A graph and its labels, for training message networks.

    Attributes:
        features, channels: (nodes, f) inputs, and the `channel_matrix`.
        labels, validation: class numbers by position.
        weights: of the rows of `labels`, or `None`.
        most_nodes: a step reads no more. If the labelled rows read more, steps are on samples.
    """

    features: Any
    channels: sparse.csr_array
    labels: pd.Series
    weights: np.ndarray | None
    validation: pd.Series
    most_nodes: int
    device: str
    seed: int

    def run(self, network: MessageNetwork, schedule: Schedule) -> tuple[int, float, Tensor]:
        """Train, a step per epoch. Return the best step, the inverse temperature and the losses."""
        random, layers = np.random.default_rng(self.seed), len(network.layers)
        rows, checked = self.labels.index.to_numpy(), self.validation
        known = np.full(self.channels.shape[1], UNKNOWN)
        known[rows] = self.labels
        network.centre.copy_(
            torch.as_tensor(self.features[rows[:: 1 + len(rows) // 4096]].mean(axis=0))
        )
        truth = loss_targets(known[rows], self.weights, network.head.out_features, self.device)
        whole = receptive_field(self.channels, np.append(rows, checked.index).astype(int), layers)
        batches: Iterator[tuple[np.ndarray, MessageBatch]]
        if is_whole := len(whole.nodes) <= self.most_nodes:
            everything, first = MessageBatch.of(self.features, whole, self.device), len(rows)
            batches = ((np.arange(len(rows)), everything) for _ in count())
        else:
            size = min(-(-len(rows) // 3), self.most_nodes // (4 * NODES_PER_ROW))
            orders = (random.permutation(len(rows)) for _ in count())
            split = partial(np.array_split, indices_or_sections=(steps := -(-len(rows) // size)))
            batches = (
                (places, self._sampled(rows[places], layers, random))
                for places in chain.from_iterable(map(split, orders))
            )
            checked, first = checked[:: 1 + len(checked) // MOST_VALIDATED], 0
            everything = self._sampled(checked.index.to_numpy(int), layers, random)
            schedule = replace(
                schedule,
                epochs=max(schedule.epochs, PASSES * steps),
                patience=max(schedule.patience, steps),
                check_every=max(2 * schedule.check_every, steps // 4),
            )
        del whole
        validation_truth = torch.tensor(checked.to_numpy(np.int64), device=self.device)

        def losses() -> Iterator[Tensor]:
            (places, batch), shown = next(batches), known
            is_scored = np.ones(len(places), bool)
            if network.labels is not None:
                # A label is either an input or a target, so that none can be copied.
                is_shown = random.random(len(known)) < random.choice(SHOWN_SHARES)
                is_shown[rows[random.choice(places) if is_whole else places]] = False
                shown, is_scored = np.where(is_shown, known, UNKNOWN), ~is_shown[rows[places]]
            logits = batch.logits(network, shown)[np.flatnonzero(is_scored)]
            yield functional.cross_entropy(logits, truth[places[is_scored]])

        def validate(module: Any) -> tuple[float, Tensor]:
            if checked.empty:
                return 1.0, torch.empty(0)
            return calibrate(everything.logits(module, known)[first:], validation_truth)

        def validation_loss(module: Any) -> float | None:
            return None if checked.empty else float(validate(module)[1].mean())

        schedule = schedule.unvalidated() if checked.empty else schedule
        step = train(network, losses, validation_loss, schedule)
        with torch.no_grad():
            return step, *validate(network)

    def _sampled(self, rows: np.ndarray, layers: int, random: np.random.Generator) -> MessageBatch:
        field = receptive_field(self.channels, rows, layers, NODES_PER_ROW * len(rows), random)
        return MessageBatch.of(self.features, field, self.device)
