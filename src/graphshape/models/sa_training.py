"""Training one fold's SA-GCN network."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from graphshape.features.fields import FieldEncoder
from graphshape.models.folds import Fold, Targets
from graphshape.nn import FieldBatch, FieldNetwork, adversarial_loss
from graphshape.nn.calibration import calibrate
from graphshape.nn.dropout import generator
from graphshape.nn.training import Schedule, torch_settings, train
from graphshape.runtime.ragged import entries_of
from graphshape.structure.alignment import Alignment

GRAPHS_PER_PREDICTION = 256
AVERAGED_STEPS = 100
FEWEST_STEPS_PER_EPOCH = 20  # a small set is gone through several times


class Fields:
    """A set's encoded fields on the device, served in batches of graphs."""

    def __init__(self, encoder: FieldEncoder, aligned: Alignment, device: torch.device) -> None:
        self.values, self.offsets = torch.from_numpy(encoder(aligned)).to(device), aligned.offsets
        self.continuous = torch.as_tensor(encoder.continuous, dtype=torch.float32, device=device)

    def per_batch(self, batch_size: int) -> int:
        return batch_size * len(self.values) // (len(self.offsets) - 1)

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


def train_fold(
    model: Any, fields: Fields, targets: Targets, job: tuple[Fold, int]
) -> tuple[FieldNetwork, float, int]:
    """The network, the factor on its scores, and its epochs, under the settings of `model`.

    Labels are read only at the fold's training and validation rows.
    """
    (fold, seed), device = job, fields.values.device
    n_batches = -(-len(fold.train) // model.batch_size)

    def truth(graphs: np.ndarray) -> Tensor:
        return torch.as_tensor(targets.codes[graphs], device=device)

    def losses() -> Iterator[Tensor]:
        for _ in range(-(-FEWEST_STEPS_PER_EPOCH // n_batches)):
            order = torch.randperm(len(fold.train), generator=generator()).numpy()
            for graphs in np.array_split(fold.train[order], n_batches):
                batch = fields.batch(graphs)
                if model.adversarial:
                    attack = fields.continuous, model.epsilon, model.alpha
                    yield adversarial_loss(network, batch, truth(graphs), *attack)
                else:
                    yield functional.cross_entropy(network(batch), truth(graphs))

    def validate(judged: nn.Module) -> tuple[float, Tensor]:
        return calibrate(fields.scores(judged, fold.validation), truth(fold.validation))

    schedule = Schedule(
        model.epochs, model.patience, model.learning_rate, model.weight_decay, 1, AVERAGED_STEPS
    )
    with torch_settings(device, model.n_jobs, fields.per_batch(model.batch_size), seed):
        sizes = model.field, fields.values.shape[2], len(targets.classes), model.hidden
        network = FieldNetwork(*sizes, model.dropout).to(device)
        if len(fold.validation):
            epoch = train(network, losses, lambda own: float(validate(own)[1].mean()), schedule)
            factor = validate(network)[0]
        else:
            factor, epoch = 1.0, train(network, losses, lambda _: None, schedule.unvalidated())
    return network.cpu(), factor, epoch
