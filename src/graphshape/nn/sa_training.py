"""Training SA-GCN's network, and predicting with it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from graphshape.features import FeatureStore
from graphshape.features.fields import FieldEncoder, FieldLayout, aligned_fields, encoded_fields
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
        self.device = store.device
        with torch.inference_mode(False):
            self.values = torch.from_numpy(values).to(self.device)
            self.continuous = torch.tensor(encoder.continuous).to(self.values)

    def batch(self, graphs: np.ndarray) -> FieldBatch:
        offsets, rows = (
            torch.as_tensor(part, device=self.device) for part in entries_of(self.offsets, graphs)
        )
        return FieldBatch(self.values.index_select(0, rows), offsets[:-1], offsets.diff())

    def logits(self, network: nn.Module, graphs: np.ndarray) -> Tensor:
        parts = np.array_split(graphs, 1 + len(graphs) // GRAPHS_PER_PREDICTION)
        with torch.no_grad():
            return torch.cat([network(self.batch(part)) for part in parts])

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
    sizes: tuple[int, int, float],
    schedule: Schedule,
    batch_size: int,
    perturbation: tuple[float, float] | None,
    seed: int,
) -> tuple[State, float, int]:
    """Train a network, and return it with its inverse temperature and its best epoch.

    Args:
        labels, validation: class numbers, indexed by the graphs' positions in `fields`.
        weights: of the rows of `labels`, or `None`.
        sizes: the `classes`, `hidden` and `dropout` of `FieldNetwork`.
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
                batch = fields.batch(rows[places])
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

    def validate(module: nn.Module) -> tuple[float, Tensor]:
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
