"""The layers of TRI-GNN (Chen, Coskunuzer and Gel, 2021)."""

from itertools import pairwise

import torch
from torch import Tensor, nn

from graphshape.nn.dropout import dropout, generator
from graphshape.nn.sparse import SparseMatrix


class TRILayer(nn.Module):
    """H -> series(stan(H Theta)) + bias, for parallel branches (section 4.4), before activation.

    STAN and the series are linear, so projecting first gives the paper's result on far fewer
    columns. Leave either out to switch it off.

    Shapes: (n, inputs), dense or sparse, read by all branches, or (n, branches, inputs);
    to (n, branches, outputs).
    """

    def __init__(self, inputs: int, outputs: int, branches: int = 1, dropout: float = 0.0) -> None:
        super().__init__()
        bound = (6 / (inputs + outputs)) ** 0.5
        weight = torch.empty(inputs, branches, outputs, dtype=torch.float32)
        self.weight = nn.Parameter(weight.uniform_(-bound, bound, generator=generator()))
        self.bias = nn.Parameter(weight.new_zeros(branches, outputs))
        self.dropout = dropout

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

    def forward(self, x: Tensor) -> Tensor:
        if x.shape[1] == 1:
            return x[:, 0]
        return torch.lerp(x.mean(1), x.amax(1), self.gate.sigmoid())


class TRINetwork(nn.Module):
    """Parallel stacks of TRI layers with ReLU between them, pooled into (n, classes) scores.

    STAN acts in the first layer. The series acts in every layer, as in the paper, or else only
    on the pooled class scores.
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
    ) -> None:
        super().__init__()
        self.arguments: list[float] = [inputs, classes, hidden, layers, branches]
        self.arguments += [dropout, input_dropout, every_layer]
        sizes = pairwise([inputs, *[hidden] * (layers - 1), classes])
        self.layers = nn.ModuleList(
            TRILayer(*size, branches, dropout if depth else input_dropout)
            for depth, size in enumerate(sizes)
        )
        self.pooling = BranchPooling()
        self.every_layer = every_layer

    def forward(
        self,
        x: Tensor | SparseMatrix,
        series: nn.Module | None = None,
        stan: nn.Module | None = None,
    ) -> Tensor:
        inner = series if self.every_layer else None
        first, *rest = self.layers
        h = first(x, inner, stan)
        for layer in rest:
            h = layer(h.relu(), inner)
        scores = self.pooling(h)
        return scores if series is None or self.every_layer else series(scores)
