"""The network of SA-GCN and its adversarial loss.

After "Weighted Graph Classification by Self-Aligned Graph Convolutional Networks Using
Self-Generated Structural Features".
"""

from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from graphshape.features.fields import FieldEncoder
from graphshape.nn.dropout import dropout
from graphshape.nn.linear import Linear
from graphshape.nn.pooling import TRIPooling, sums_and_maxima
from graphshape.structure.alignment import Alignment

SHARPNESS, FAR = 4.0, 1e4  # of the soft sort; and how far behind padding lies


class FieldBatch(NamedTuple):
    """The fields of some graphs, end to end; fields that would be all padding are left out."""

    values: Tensor  # (fields, field, channels); the last channel is 1 for members, 0 for padding
    firsts: Tensor  # (graphs,) each graph's first field
    counts: Tensor  # (graphs,) how many fields it has
    shapes: Tensor | None = None  # (fields,) equal where the first nodes' diagrams are

    @classmethod
    def of(cls, values: Tensor, offsets: np.ndarray, shapes: np.ndarray | None = None) -> Self:
        """Return the batch of these fields, of which each graph's begin at its offset."""
        starts = torch.as_tensor(offsets, device=values.device)
        kinds = None if shapes is None else torch.as_tensor(shapes, device=values.device).long()
        return cls(values, starts[:-1], starts.diff(), kinds)

    @classmethod
    def from_alignment(cls, aligned: Alignment, encoder: FieldEncoder | None = None) -> Self:
        """Return all graphs of `structure.align`'s result, scaled, as one batch.

        `FieldEncoder.fit` on the training graphs gives scales for other batches too. By default
        they are fitted on these graphs.

        >>> from graphshape import Graph, structure
        >>> aligned = structure.align([Graph(np.eye(n, k=1)) for n in (3, 4)], field=2)
        >>> batch = FieldBatch.from_alignment(aligned)
        >>> tuple(FieldNetwork(*batch.values.shape[1:], classes=5)(batch).shape)
        (2, 5)
        """
        encoder = encoder or FieldEncoder.fit(aligned)
        return cls.of(torch.from_numpy(encoder(aligned)), aligned.offsets)


class FieldNetwork(nn.Module):
    """A `field` x 1 convolution (section 2.3), a 1 x 1 convolution, pooling and a dense head.

    Pooling takes each graph's mean, maximum and first field, and the logarithm of its sum.
    Maps a `FieldBatch` to (graphs, classes) scores.

    Args:
        by_shape: also apply `TRIPooling`, for which the batch needs its `shapes`.
        learns_order: put each field's members in the order of a `LearnedAlignment`.
    """

    def __init__(
        self,
        field: int,
        channels: int,
        classes: int,
        hidden: int = 64,
        dropout: float = 0.3,
        by_shape: bool = False,
        learns_order: bool = False,
    ) -> None:
        super().__init__()
        self.arguments = [field, channels, classes, hidden, dropout, by_shape, learns_order]
        self.convolutions = nn.Sequential(
            Linear(field * channels, hidden), nn.ReLU(), Linear(hidden, hidden), nn.ReLU()
        )
        self.head = Linear((4 + 2 * by_shape) * hidden, hidden)
        self.output, self.dropout, self.by_shape = Linear(hidden, classes), dropout, by_shape
        self.alignment = LearnedAlignment(channels) if learns_order else nn.Identity()
        self.shape_pooling = TRIPooling()

    def reset_parameters(self) -> None:
        for part in self.modules():
            if isinstance(part, Linear):
                part.reset_parameters()

    def forward(self, batch: FieldBatch) -> Tensor:
        return self.output(dropout(self.hidden(batch), self.dropout * self.training))

    def hidden(self, batch: FieldBatch) -> Tensor:
        """Return the (graphs, hidden) inputs of the last layer."""
        h = self.convolutions(self.alignment(batch.values).flatten(1))
        total, largest = sums_and_maxima(h, batch.counts)
        pooled = [total / batch.counts[:, None], largest, h[batch.firsts], total.log1p()]
        if self.by_shape:
            graphs = torch.repeat_interleave(batch.counts)
            pooled.append(self.shape_pooling(h, batch.shapes, graphs))
        return self.head(dropout(torch.cat(pooled, 1), self.dropout * self.training)).relu()


class LearnedAlignment(nn.Module):
    """Sorts each field's members, after its first, by a learned score of their channels.

    The sort is SoftSort (Prillo and Eisenschlos, 2020), so gradients reach the score. A bonus for
    each place makes it start near the fixed order. Padding stays last, and 0.
    Maps (fields, field, channels) to the same shape.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.score = Linear(channels, 1)

    def forward(self, values: Tensor) -> Tensor:
        members, is_member = values[:, 1:], values[:, 1:, -1].detach()
        places = torch.arange(members.shape[1], device=values.device)
        scores = SHARPNESS * (self.score(members)[..., 0] - places / 2) - FAR * (1 - is_member)
        ranked = scores.sort(1, descending=True).values
        order = (-(ranked[..., None] - scores[:, None]).abs()).softmax(2)
        return torch.cat([values[:, :1], order @ members], 1)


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
