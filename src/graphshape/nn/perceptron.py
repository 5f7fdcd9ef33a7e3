"""Training a perceptron on node attributes, whose logits may then be propagated."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor
from torch.nn import functional

from graphshape.features.adjacency import Diffusion
from graphshape.nn.calibration import probabilities
from graphshape.nn.consistency import consistency_loss, sharpened
from graphshape.nn.dropout import dropout
from graphshape.nn.propagation import TruncatedSeries
from graphshape.nn.saved import network_from, network_state
from graphshape.nn.sparse import SparseMatrix
from graphshape.nn.training import Schedule, as_input, loss_targets, torch_settings, train
from graphshape.nn.tri import TRINetwork
from graphshape.runtime.state import State

EPOCHS, GUESS_EVERY, NODE_DROPOUT = 150, 5, 0.5
Propagation = tuple[Diffusion, sparse.csr_array] | None


def train_perceptron(
    features: Any,
    propagation: Propagation,
    labels: pd.Series,
    weights: np.ndarray | None,
    n_classes: int,
    seed: int,
    device: str,
) -> State:
    """Train on (nodes, f) features and class numbers by position, and return the network."""
    is_alone = propagation is None
    features = features[labels.index.to_numpy()] if is_alone else features
    # The penalty is a prior, so it counts for less the more labels there are.
    decay = 1.5e-3 * min(1.0, (200 / len(labels)) ** 0.5) * (0.5 if is_alone else 1)
    with torch_settings(device, features.shape[0], seed):
        inputs, series = as_input(features, device), _series(propagation, device)
        rows = torch.tensor(labels.index.to_numpy(), device=device)
        truth = loss_targets(labels.to_numpy(), weights, n_classes, device)
        network = TRINetwork(features.shape[1], n_classes, every_layer=False).to(device)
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
            ones = torch.ones(features.shape[0], 1, dtype=torch.float32, device=device)
            kept = dropout(ones, NODE_DROPOUT)
            scores = series(network.train()(inputs) * kept)
            consistency = consistency_loss(scores, guesses, epoch)
            yield functional.cross_entropy(scores[rows], truth) + consistency

        train(network, losses, lambda _: None, Schedule(EPOCHS, 0, 0.02, decay, EPOCHS, 25))
        return network_state(network)


def predict_perceptron(
    network: State, features: Any, propagation: Propagation, rows: np.ndarray, device: str
) -> np.ndarray:
    """Return the (rows, classes) probabilities."""
    with torch_settings(device, features.shape[0]), torch.no_grad():
        module = network_from(TRINetwork, network).to(device)
        if propagation is None:
            return probabilities(module(as_input(features[rows], device)), 1.0)
        return probabilities(module(as_input(features, device), _series(propagation, device)), 1.0)[
            rows
        ]


def _series(propagation: Propagation, device: str) -> TruncatedSeries | None:
    if propagation is None:
        return None
    diffusion, matrix = propagation
    depth = (diffusion.steps - 0.5) / diffusion.decay  # the series rounds depth * decay up
    return TruncatedSeries(SparseMatrix(matrix), diffusion.decay, depth, normalised=True).to(device)
