"""The layers of TRI-GNN (Chen, Coskunuzer and Gel, 2021)."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from graphshape.nn.dropout import dropout, generator
from graphshape.nn.gates import Gates
from graphshape.nn.sparse import SparseMatrix

INITIAL_SHARE, RESIDUAL_STEP = 0.1, 0.2


class TRILayer(nn.Module):
    """H -> series(stan(H Theta)) + bias, for parallel branches (section 4.4), before activation.

    STAN and the series are linear, so projecting first gives the paper's result on far fewer
    columns. Leave either out to switch it off.

    Shapes: (n, inputs), dense or sparse, read by all branches, or (n, branches, inputs);
    to (n, branches, outputs).
    """

    def __init__(self, inputs: int, outputs: int, branches: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(inputs, branches, outputs, dtype=torch.float32))
        self.bias = nn.Parameter(self.weight.new_empty(branches, outputs))
        self.dropout = dropout
        self.reset_parameters()

    def reset_parameters(self) -> None:
        bound = (6 / (self.weight.shape[0] + self.weight.shape[2])) ** 0.5
        nn.init.uniform_(self.weight, -bound, bound, generator(self.weight.device.type))
        nn.init.zeros_(self.bias)

    def forward(
        self,
        x: Tensor | SparseMatrix,
        series: nn.Module | None = None,
        stan: nn.Module | None = None,
    ) -> Tensor:
        rate = self.dropout if self.training else 0.0
        if isinstance(x, SparseMatrix):
            h = x(self.weight.flatten(1), rate)
        elif x.ndim == 2:
            h = dropout(x, rate) @ self.weight.flatten(1)
        else:  # one block-diagonal product is faster than a batch of thin ones
            h = dropout(x, rate).flatten(1) @ torch.block_diag(*self.weight.unbind(1))
        for spread in (stan, series):
            h = h if spread is None else spread(h)
        return h.unflatten(1, self.bias.shape) + self.bias


class BranchPooling(nn.Module):
    """(n, branches, k) -> (n, k): g * max + (1 - g) * mean over branches, with a learned gate g."""

    def __init__(self) -> None:
        super().__init__()
        self.gate = nn.Parameter(torch.zeros((), dtype=torch.float32))

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.gate)

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[1] == 1:
            return x[:, 0]
        return torch.lerp(x.mean(1), x.amax(1), self.gate.sigmoid())


class TRINetwork(nn.Module):
    """Parallel stacks of TRI layers with ReLU between them, pooled into (n, classes) scores.

    STAN acts in the first layer. The series acts in every layer, as in the paper, or else only
    on the pooled class scores.

    Args:
        residual: give each layer between the first and the last a residual connection, one to the
            first layer's output, and normalisation.
        channels: how many gated channels `forward` is given. A node's scores move towards
            each channel's mean of them, as far as the node's gate is open.
    """

    def __init__(
        self,
        inputs: int,
        classes: int,
        hidden: int = 32,
        layers: int = 2,
        branches: int = 1,
        dropout: float = 0.5,
        input_dropout: float = 0.5,
        every_layer: bool = True,
        residual: bool = True,
        channels: int = 0,
    ) -> None:
        super().__init__()
        self.arguments: list[float] = [inputs, classes, hidden, layers, branches]
        self.arguments += [dropout, input_dropout, every_layer, residual, channels]
        sizes = [inputs, *[hidden] * (layers - 1), classes]
        self.layers = nn.ModuleList(
            TRILayer(*size, branches, dropout if depth else input_dropout)
            for depth, size in enumerate(pairwise(sizes))
        )
        self.pooling = BranchPooling()
        self.gates = Gates(branches * sizes[1], channels, channels) if channels else None
        self.every_layer, self.residual = every_layer, residual

    def reset_parameters(self) -> None:
        for part in self.modules():
            if isinstance(part, TRILayer | BranchPooling | Gates):
                part.reset_parameters()

    def forward(
        self,
        x: Tensor | SparseMatrix,
        series: nn.Module | None = None,
        stan: nn.Module | None = None,
        channels: SparseMatrix | None = None,
    ) -> Tensor:
        h, inner = self.hidden(x, series, stan), series if self.every_layer else None
        scores = self.pooling(self.layers[-1](h, inner) if len(self.layers) > 1 else h)
        if self.gates is not None and channels is not None:
            pulls = channels(scores).unflatten(0, (len(h), -1)) - scores[:, None]
            scores = scores + (self.gates(h.flatten(1))[..., None] * pulls).sum(1)
        return scores if series is None or self.every_layer else series(scores)

    def hidden(
        self,
        x: Tensor | SparseMatrix,
        series: nn.Module | None = None,
        stan: nn.Module | None = None,
    ) -> Tensor:
        """Return the (n, branches, hidden) input of the last layer; with one layer, its output."""
        inner, between = series if self.every_layer else None, self.layers[1:-1]
        h = self.layers[0](x, inner, stan)
        initial, step = h, RESIDUAL_STEP / max(len(between), 1)
        for layer in between:
            if not self.residual:
                h = layer(h.relu(), inner)
                continue
            # The change is given the state's own size again, which weight decay governs.
            size = h.detach().square().mean(2, keepdim=True).sqrt()
            change = size * layer(functional.layer_norm(h, h.shape[2:]).relu(), inner)
            h = torch.lerp(h, initial, INITIAL_SHARE).add(change, alpha=step)
        return h.relu() if len(self.layers) > 1 else h
