"""TRI-GNN as residual message passing along gated channels."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional

from graphshape.nn.dropout import dropout
from graphshape.nn.gates import Gates
from graphshape.nn.linear import Linear
from graphshape.nn.sparse import SparseMatrix
from graphshape.nn.tri import TRILayer

NARROWEST_MESSAGE, LEAST_VARIANCE = 16, 1e-5


class MessageLayer(nn.Module):
    """h_u <- h_u + relu(W [z_u, g_u1 m_u1, ..., g_uc m_uc]), with z = norm(h).

    m_uc is channel c's weighted mean of the projected z, and g_uc is its gate at u.
    """

    def __init__(self, width: int, channels: int, closed: int, dropout: float) -> None:
        super().__init__()
        message = min(width, max(NARROWEST_MESSAGE, width // (channels - closed)))
        self.project = Linear(width, message) if message < width else nn.Identity()
        self.gates = Gates(width, channels, closed)
        self.own, self.mix = Linear(width, width), Linear(channels * message, width)
        self.dropout = dropout

    def forward(self, h: Tensor, channels: SparseMatrix, linearised: bool = False) -> Tensor:
        """(inputs, width) -> (outputs, width), along (outputs * c, inputs) weights."""
        z, count = normalised(h, linearised), channels.shape[0] // len(self.gates.bias)
        gates = self.gates(z[:count].detach() if linearised else z[:count])
        return self.update(h[:count], z[:count], channels(self.project(z)), gates)

    def update(self, h: Tensor, z: Tensor, means: Tensor, gates: Tensor) -> Tensor:
        gated = means.unflatten(0, (len(h), -1)) * (2 * gates[..., None])
        change = (self.own(z) + self.mix(gated.flatten(1))).relu()
        return h + dropout(change, self.dropout * self.training)


class MessageNetwork(nn.Module):
    """A projection of the inputs, message layers, and a linear head.

    Args:
        channels, closed: how many channels there are, and how many of them start nearly shut.
        reads_labels: whether other nodes' known labels are inputs too.

    Attributes:
        centre: is subtracted from the inputs, which may then stay sparse. Words that most nodes
            share would otherwise slow training several times over.
    """

    centre: Tensor

    def __init__(
        self,
        inputs: int,
        classes: int,
        width: int,
        layers: int,
        channels: int,
        closed: int,
        dropout: float,
        input_dropout: float,
        reads_labels: bool,
    ) -> None:
        super().__init__()
        self.arguments = [inputs, classes, width, layers, channels, closed, dropout, input_dropout]
        self.arguments += [reads_labels]
        self.first = TRILayer(inputs, width, dropout=input_dropout)
        self.register_buffer("centre", self.first.weight.new_zeros(inputs))
        self.labels = TRILayer(classes, width) if reads_labels else None
        self.layers = nn.ModuleList(
            MessageLayer(width, channels, closed, dropout) for _ in range(layers)
        )
        self.head = Linear(width, classes)

    def forward(
        self,
        x: Tensor | SparseMatrix,
        labels: Tensor,
        channels: Sequence[SparseMatrix],
        linearised: bool = False,
    ) -> Tensor:
        """Return the (rows, classes) logits, from the nodes and matrices of a `ReceptiveField`.

        `labels` are (nodes, classes) marks, with a row of zeros where the label is hidden.
        `linearised` keeps gradients out of the gates and the scales of normalisation. Through
        those, gradient times input would sum to about 0 (Ali et al., 2022).
        """
        h = self.start(x, labels)
        for layer, matrix in zip(self.layers, channels, strict=True):
            h = layer(h, matrix, linearised)
        return self.head(normalised(h, linearised))

    def start(self, x: Tensor | SparseMatrix, labels: Tensor) -> Tensor:
        """Return the nodes' (n, width) states before any message."""
        h = self.first(x)[:, 0] - self.centre @ self.first.weight[:, 0]
        return h if self.labels is None else h + self.labels(labels)[:, 0]


def normalised(h: Tensor, linearised: bool = False) -> Tensor:
    """Layer normalisation. It is per node, so no node depends on the batch that it is in."""
    if not linearised:
        return functional.layer_norm(h, h.shape[-1:], eps=LEAST_VARIANCE)
    variances = h.detach().var(-1, correction=0, keepdim=True)
    return (h - h.mean(-1, keepdim=True)) * (variances + LEAST_VARIANCE).rsqrt()
