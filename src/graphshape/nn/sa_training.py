"""Training SA-GCN's network, and predicting with it."""

from collections.abc import Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn import functional

from graphshape.features import FeatureStore
from graphshape.features.fields import (
    FieldEncoder,
    FieldLayout,
    aligned_fields,
    encoded_fields,
    field_shapes,
)
from graphshape.nn.calibration import calibrate, probabilities
from graphshape.nn.dropout import generator
from graphshape.nn.sagcn import FieldBatch, FieldNetwork, adversarial_loss
from graphshape.nn.saved import network_from, network_state
from graphshape.nn.training import Schedule, loss_targets, torch_settings, train
from graphshape.runtime.ragged import entries_of
from graphshape.runtime.state import State

GRAPHS_PER_PREDICTION = 256
FEWEST_STEPS_PER_EPOCH = 20  # a small set is gone through several times


class Fields:
    """A set's encoded fields on the store's device, served in batches of graphs."""

    def __init__(self, store: FeatureStore, layout: FieldLayout, encoder: FieldEncoder) -> None:
        values, self.offsets = (
            encoded_fields(store, layout, encoder),
            aligned_fields(store, layout).offsets,
        )
        self.device, self.shapes = store.device, cache(partial(field_shapes, store, layout))
        with torch.inference_mode(False):
            self.values = torch.from_numpy(values).to(self.device)
            self.continuous = torch.tensor(encoder.continuous).to(self.values)

    def batch(self, graphs: np.ndarray, with_shapes: bool = False) -> FieldBatch:
        offsets, rows = entries_of(self.offsets, graphs)
        values = self.values.index_select(0, torch.as_tensor(rows, device=self.device))
        return FieldBatch.of(values, offsets, self.shapes()[rows] if with_shapes else None)

    def logits(self, network: FieldNetwork, graphs: np.ndarray, is_hidden: bool = False) -> Tensor:
        parts = np.array_split(graphs, 1 + len(graphs) // GRAPHS_PER_PREDICTION)
        apply = network.hidden if is_hidden else network
        with torch.no_grad():
            return torch.cat([apply(self.batch(part, network.by_shape)) for part in parts])

    def embed(self, network: State, graphs: np.ndarray) -> np.ndarray:
        """Return the (graphs, hidden) inputs of the last layer."""
        with torch_settings(self.device, len(self.values)):
            module = network_from(FieldNetwork, network).to(self.device)
            return self.logits(module, graphs, is_hidden=True).cpu().numpy()

    def predict(self, network: State, inverse_temperature: float, graphs: np.ndarray) -> np.ndarray:
        """Return the (graphs, classes) probabilities."""
        with torch_settings(self.device, len(self.values)):
            module = network_from(FieldNetwork, network).to(self.device)
            return probabilities(self.logits(module, graphs), inverse_temperature)


def train_field_network(
    fields: Fields,
    labels: pd.Series,
    weights: np.ndarray | None,
    validation: pd.Series,
    sizes: tuple[int, int, float, bool, bool],
    schedule: Schedule,
    batch_size: int,
    perturbation: tuple[float, float] | None,
    seed: int,
) -> tuple[State, float, int]:
    """Train a network, and return it with its inverse temperature and its best epoch.

    Args:
        labels, validation: class numbers, indexed by the graphs' positions in `fields`.
        weights: of the rows of `labels`, or `None`.
        sizes: the arguments of `FieldNetwork` from `classes` on.
        perturbation: the `epsilon` and `alpha` of `adversarial_loss`, or `None` for the plain loss.
    """
    rows, codes, n_batches = (
        labels.index.to_numpy(),
        labels.to_numpy(),
        -(-len(labels) // batch_size),
    )

    def losses() -> Iterator[Tensor]:
        for _ in range(-(-FEWEST_STEPS_PER_EPOCH // n_batches)):
            order = torch.randperm(len(rows), generator=generator()).numpy()
            for places in np.array_split(order, n_batches):
                batch = fields.batch(rows[places], network.by_shape)
                truth = loss_targets(
                    codes[places],
                    None if weights is None else weights[places],
                    sizes[0],
                    fields.device,
                )
                if perturbation is None:
                    yield functional.cross_entropy(network(batch), truth)
                else:
                    yield adversarial_loss(network, batch, truth, fields.continuous, *perturbation)

    def validate(module: Any) -> tuple[float, Tensor]:
        truth = torch.tensor(validation.to_numpy(), device=fields.device)
        return calibrate(fields.logits(module, validation.index.to_numpy()), truth)

    fields_per_batch = batch_size * len(fields.values) // (len(fields.offsets) - 1)
    with torch_settings(fields.device, fields_per_batch, seed):
        _, field, channels = fields.values.shape
        network = FieldNetwork(field, channels, *sizes).to(fields.device)
        if validation.empty:
            epoch = train(network, losses, lambda _: None, schedule.unvalidated())
            return network_state(network), 1.0, epoch
        epoch = train(network, losses, lambda module: float(validate(module)[1].mean()), schedule)
        return network_state(network), validate(network)[0], epoch
