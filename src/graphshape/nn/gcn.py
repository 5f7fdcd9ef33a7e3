"""A plain graph convolutional network (Kipf and Welling, 2017), as a baseline."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.nn import functional

from graphshape.nn.calibration import calibrate, probabilities
from graphshape.nn.sparse import SparseMatrix
from graphshape.nn.training import Schedule, as_input, torch_settings, train
from graphshape.nn.tri import TRINetwork

SCHEDULE = Schedule(epochs=300, patience=50, learning_rate=0.01, weight_decay=5e-4, check_every=5)


def fit_gcn(
    features: Any,
    adjacency: sparse.csr_array,
    pooling: sparse.csr_array,
    labels: pd.Series,
    validation: pd.Series,
    n_classes: int,
    seed: int,
    device: str,
) -> np.ndarray:
    """Train two layers, and return the (rows, classes) probabilities of all rows.

    `features` are (nodes, f), `adjacency` is normalised, and `pooling` is (rows, nodes). The two
    Series hold class numbers by position of the row.
    """

    def logits_of(rows: Any) -> Callable[[nn.Module], Tensor]:
        nodes = pooling[rows].indices
        if adjacency[nodes][:, nodes].nnz < adjacency[nodes].nnz or len(np.unique(nodes)) < len(
            nodes
        ):
            nodes = np.arange(pooling.shape[1])  # other nodes reach these, and must stay
        inputs, parts = as_input(features[nodes], device), (adjacency[nodes], pooling[rows])
        convolve, pool = (SparseMatrix(part[:, nodes]).to(device) for part in parts)
        return lambda network: pool(network(inputs, convolve))

    def losses() -> Iterator[Tensor]:
        yield functional.cross_entropy(logits(network)[: len(truth)], truth)

    def validate() -> tuple[float, Tensor]:
        return calibrate(logits(network)[len(truth) :], validation_truth)

    def validation_loss(_: nn.Module) -> float | None:
        return float(validate()[1].mean()) if len(validation) else None

    with torch_settings(device, features.shape[0], seed):
        truth, validation_truth = (
            torch.tensor(part.to_numpy(np.int64), device=device) for part in (labels, validation)
        )
        input_dropout = 0.5 if sparse.issparse(features) else 0.0
        network = TRINetwork(features.shape[1], n_classes, input_dropout=input_dropout).to(device)
        logits = logits_of(np.append(labels.index, validation.index).astype(np.int64))
        train(network, losses, validation_loss, SCHEDULE)
        with torch.no_grad():
            return probabilities(logits_of(slice(None))(network), validate()[0])
