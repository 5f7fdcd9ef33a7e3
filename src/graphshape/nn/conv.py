"""TRI-GNN's layers as PyTorch Geometric calls them: `layer(x, edge_index, edge_weight)`.

`edge_index` is (2, edges), and messages run from its first row to its second. Gradients reach the
edges' values. Nothing is computed across graphs, so each has the same result alone and in a batch.
"""

import torch
from torch import Tensor, nn

from graphshape.nn.propagation import TruncatedSeries
from graphshape.nn.tri import BranchPooling, TRILayer

LEAST_DISTANCE = 1e-6  # nearer nodes share the weight equally, as those at distance 0 do


class _EdgeSum(nn.Module):
    """x -> the sum, at each edge's target, of its weight times x at its source."""

    def __init__(self, edge_index: Tensor, weights: Tensor) -> None:
        super().__init__()
        self.edge_index, self.weights = edge_index, weights[:, None]

    def forward(self, x: Tensor) -> Tensor:
        source, target = self.edge_index
        return torch.zeros_like(x).index_add(0, target, self.weights * x.index_select(0, source))


class TRIConv(nn.Module):
    """x -> series(x Theta) + bias in parallel branches, pooled (Chen et al., 2021, section 4.4).

    The series is the normalised `TruncatedSeries` of D^-sigma W D^(sigma - 1), where W has the
    weights to the power rho, and self-loops of weight 1 in place of any given. Weights must be
    positive, and are used as they are. For TIMR, apply `transforms.TIMRRewiring` to the data first.
    Maps (n, in_channels) to (n, out_channels).

    >>> layer = TRIConv(3, 8)
    >>> tuple(layer(torch.ones(2, 3), torch.tensor([[0, 1], [1, 0]])).shape)
    (2, 8)
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        branches: int = 1,
        mu: float = 0.6,
        depth: float = 5,
        sigma: float = 0.5,
        rho: float = 1.0,
    ) -> None:
        super().__init__()
        self.layer, self.pooling = TRILayer(in_channels, out_channels, branches), BranchPooling()
        self.mu, self.depth, self.sigma, self.rho = mu, depth, sigma, rho

    def reset_parameters(self) -> None:
        self.layer.reset_parameters()
        self.pooling.reset_parameters()

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        crosses, nodes = edge_index[0] != edge_index[1], torch.arange(len(x), device=x.device)
        given = x.new_ones(len(crosses)) if edge_weight is None else edge_weight.to(x) ** self.rho
        weights = torch.cat([given[crosses], x.new_ones(len(x))])
        source, target = edges = torch.cat([edge_index[:, crosses], nodes.expand(2, -1)], 1)
        degrees = x.new_zeros(len(x)).index_add(0, target, weights)
        weights = weights * degrees[target] ** -self.sigma * degrees[source] ** (self.sigma - 1)
        series = TruncatedSeries(_EdgeSum(edges, weights), self.mu, self.depth, normalised=True)
        return self.pooling(self.layer(x, series))


class STANConv(nn.Module):
    """x_u <- x_u + alpha * sum of w_uv x_v, where w_u is the softmax of 1 / distance (section 4.3).

    The edges join each node's neighbourhood to it, and `edge_weight` holds their distances in
    shape, as `features.neighbour_distances` gives them. Without any, all weigh the same. Alpha is
    learned. Maps (n, k) to (n, k).

    >>> x, edges = torch.tensor([[0.0], [2], [4]]), torch.tensor([[1, 2], [0, 0]])
    >>> STANConv(alpha=0.5)(x, edges, torch.tensor([0.0, 1]))[0].tolist()
    [1.0]
    """

    def __init__(self, alpha: float = 0.3) -> None:
        super().__init__()
        self.start, self.alpha = alpha, nn.Parameter(torch.tensor(float(alpha)))

    def reset_parameters(self) -> None:
        nn.init.constant_(self.alpha, self.start)

    def forward(self, x: Tensor, edge_index: Tensor, edge_weight: Tensor | None = None) -> Tensor:
        target, zeros = edge_index[1], x.new_zeros(len(x))
        distances = x.new_ones(len(target)) if edge_weight is None else edge_weight.to(x)
        closeness = 1 / distances.clamp(min=LEAST_DISTANCE)
        highest = zeros.scatter_reduce(0, target, closeness.detach(), "amax")
        weights = (closeness - highest[target]).exp()
        weights = weights / zeros.index_add(0, target, weights)[target]
        return x + self.alpha * _EdgeSum(edge_index, weights)(x)
