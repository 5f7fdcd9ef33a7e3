"""The network of SA-GCN and its adversarial loss.

After "Weighted Graph Classification by Self-Aligned Graph Convolutional Networks Using
Self-Generated Structural Features".
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from graphshape.nn.dropout import dropout, generator
from graphshape.nn.pooling import sums_and_maxima


class FieldBatch(NamedTuple):
    """The fields of some graphs, end to end; fields that would be all padding are left out."""

    values: Tensor  # (fields, field, channels); the last channel is 1 for members, 0 for padding
    firsts: Tensor  # (graphs,) each graph's first field
    counts: Tensor  # (graphs,) how many fields it has


class _Linear(nn.Linear):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, dtype=torch.float32)

    def reset_parameters(self) -> None:
        bound = self.in_features**-0.5
        for parameter in (self.weight, self.bias):
            nn.init.uniform_(parameter, -bound, bound, generator())


class FieldNetwork(nn.Module):
    """A `field` x 1 convolution (section 2.3), a 1 x 1 convolution, pooling and a dense head.

    Pooling takes each graph's mean, maximum and first field, and the logarithm of its sum.
    Maps a `FieldBatch` to (graphs, classes) scores.
    """

    def __init__(
        self, field: int, channels: int, classes: int, hidden: int = 64, dropout: float = 0.3
    ) -> None:
        super().__init__()
        self.arguments = [field, channels, classes, hidden, dropout]
        self.convolutions = nn.Sequential(
            _Linear(field * channels, hidden), nn.ReLU(), _Linear(hidden, hidden), nn.ReLU()
        )
        self.head, self.output = _Linear(4 * hidden, hidden), _Linear(hidden, classes)
        self.dropout = dropout

    def forward(self, batch: FieldBatch) -> Tensor:
        h = self.convolutions(batch.values.flatten(1))
        total, largest = sums_and_maxima(h, batch.counts)
        pooled = torch.cat(
            [total / batch.counts[:, None], largest, h[batch.firsts], total.log1p()], 1
        )
        rate = self.dropout if self.training else 0.0
        return self.output(dropout(self.head(dropout(pooled, rate)).relu(), rate))


def adversarial_loss(
    network: nn.Module,
    batch: FieldBatch,
    truth: Tensor,
    continuous: Tensor,
    epsilon: float,
    alpha: float,
) -> Tensor:
    """alpha J(x) + (1 - alpha) J(x + epsilon sign(dJ/dx)): equations 7 to 9.

    Only the channels marked in `continuous` move, and never padding.
    """
    values = batch.values.detach().requires_grad_()
    clean = functional.cross_entropy(network(batch._replace(values=values)), truth)
    (gradient,) = torch.autograd.grad(clean, values, retain_graph=True)
    values.requires_grad_(False)
    moved = values.addcmul(gradient.sign_().mul_(continuous), values[..., -1:], value=epsilon)
    attacked = functional.cross_entropy(network(batch._replace(values=moved)), truth)
    return alpha * clean + (1 - alpha) * attacked
