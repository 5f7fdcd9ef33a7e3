"""A member that scores each node by its attributes, and spreads the scores over a view."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from graphshape.models.blend.members import MOST_LABELS_FOR_NETWORKS, Lesson
from graphshape.nn import SparseMatrix, TRINetwork, TruncatedSeries
from graphshape.nn.calibration import probabilities
from graphshape.nn.consistency import consistency_loss, sharpened
from graphshape.nn.dropout import dropout
from graphshape.nn.training import Schedule, device_named, torch_settings, train

EPOCHS, GUESS_EVERY = 150, 5
NODE_DROPOUT = 0.5


@dataclass(frozen=True)
class Propagation:
    """With no `view`, the graph is not used at all."""

    view: str | None
    network: TRINetwork

    @classmethod
    def fit(cls, view: str | None, scene: Any, lesson: Lesson) -> Self:
        device, lesson = device_named(scene.device), lesson.at_most(MOST_LABELS_FOR_NETWORKS)
        inputs, series = _inputs(scene, None if view else lesson.rows), _series(scene, view)
        rows = torch.as_tensor(lesson.rows if view else np.arange(len(lesson.rows)), device=device)
        truth = torch.as_tensor(lesson.truth, device=device)
        # The penalty is a prior, so it counts for less the more labels there are.
        decay = 1.5e-3 * min(1.0, (200 / len(rows)) ** 0.5) * (1 if view else 0.5)
        with torch_settings(device, scene.n_jobs, inputs.shape[0], lesson.seed):
            network = TRINetwork(inputs.shape[1], lesson.n_classes, every_layer=False).to(device)
            epoch, guesses = 0, torch.empty(0)

            def losses() -> Iterator[Tensor]:
                nonlocal epoch, guesses
                if series is None:
                    yield functional.cross_entropy(network(inputs), truth)
                    return
                if epoch % GUESS_EVERY == 0:
                    with torch.no_grad():
                        guesses = sharpened(network.eval()(inputs, series))
                epoch += 1
                ones = torch.ones(inputs.shape[0], 1, dtype=torch.float32, device=device)
                kept = dropout(ones, NODE_DROPOUT)
                scores = series(network.train()(inputs) * kept)
                steadiness = consistency_loss(scores, guesses, epoch)
                yield functional.cross_entropy(scores[rows], truth) + steadiness

            train(network, losses, lambda _: None, Schedule(EPOCHS, 0, 0.02, decay, EPOCHS, 25))
        return cls(view, network.cpu())

    def probabilities(self, scene: Any, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        device = device_named(scene.device)
        with torch_settings(device, scene.n_jobs, len(known)), torch.no_grad():
            inputs, series = _inputs(scene, None if self.view else rows), _series(scene, self.view)
            scores = copy.deepcopy(self.network).to(device)(inputs, series)
            return probabilities(scores, 1.0)[rows if self.view else slice(None)]


def _inputs(scene: Any, rows: np.ndarray | None) -> Tensor | SparseMatrix:
    values = scene.unit_attributes if rows is None else scene.unit_attributes[rows]
    return (SparseMatrix if sparse.issparse(values) else torch.tensor)(values).to(scene.device)


def _series(scene: Any, view: str | None) -> TruncatedSeries | None:
    if view is None:
        return None
    return TruncatedSeries(SparseMatrix(scene.view(view)), normalised=True).to(scene.device)
