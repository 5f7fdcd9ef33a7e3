"""The parts of TRI-GNN that move values between nodes (Chen, Coskunuzer and Gel, 2021).

Each is built for one graph and maps (n, k) to (n, k).
"""

import math

import numpy as np
from scipy import sparse
from torch import Tensor, nn

from graphshape.nn.sparse import SparseMatrix
from graphshape.structure.products import scaled
from graphshape.structure.weights import inverse_softmax, log_scaled, log_scaled_by_component
from graphshape.topology import TIMR


class GeneralisedLaplacian(nn.Module):
    """x -> D^-sigma W D^(sigma - 1) x, where W = (joint graph + I)^rho element-wise (section 4.4).

    Kept edges carry log-scaled weights of mean 1, and self-loops weigh 1. Added edges pass
    through their shapes, so a group of m equal diagrams costs O(m).

    Args:
        graph: a TIMR, or a symmetric matrix without self-loops to leave TIMR out.
        shape_weight: `None` gives each added edge weight 1, as in equation 3. A number g gives it
            g / sqrt(p_u p_v), where p counts a node's close nodes, so that however many they
            are, together they weigh about as much as g edges.
        by_component: scale the weights within each connected component, so that a graph has the
            same operator alone and in a batch. Otherwise they are scaled all together, as those
            of a TIMR are, which is of one graph.
    """

    def __init__(
        self,
        graph: TIMR | sparse.csr_array,
        sigma: float = 0.5,
        rho: float = 1.0,
        shape_weight: float | None = None,
        by_component: bool = True,
    ) -> None:
        super().__init__()
        kept = sparse.csr_array(graph.kept if isinstance(graph, TIMR) else graph)
        by_component = by_component and not isinstance(graph, TIMR)
        weights = log_scaled_by_component(kept) if by_component else log_scaled(kept.data)
        parts = weights**rho, kept.indices, kept.indptr
        looped = sparse.csr_array(parts, kept.shape) + sparse.eye_array(kept.shape[0], format="csr")
        degrees, factors = np.zeros(kept.shape[0]), []
        if isinstance(graph, TIMR) and graph.close.nnz:
            close, members, shapes = graph.close, graph.membership, graph.diagrams.shapes
            if shape_weight is not None:
                share = sparse.diags_array(np.maximum(graph.close_counts, 1) ** -0.5)
                close = shape_weight * (share @ close @ share)
            # Loops and kept edges between close nodes must not count twice.
            close.sort_indices()  # lets SciPy find entries by bisection
            ends = shapes.astype(np.int32)
            looped.data -= close[ends.repeat(np.diff(looped.indptr)), ends[looped.indices]]
            degrees += (close @ members.sum(axis=0))[shapes]
            factors = [members.T, close, members]
        degrees += looped.sum(axis=1)
        left, right = degrees**-sigma, degrees ** (sigma - 1)
        self.edges = SparseMatrix(scaled(looped, left, right))
        if factors:
            factors[0], factors[2] = factors[0] * right, factors[2] * left[:, None]
        self.through_shapes = nn.Sequential(*map(SparseMatrix, factors))

    def forward(self, x: Tensor) -> Tensor:
        return self.edges(x) + self.through_shapes(x) if self.through_shapes else self.edges(x)


class TruncatedSeries(nn.Module):
    """x -> mu * sum of (mu L)^i x, for i from 0 to ceil(R mu) (section 4.4).

    `depth` is the paper's R. `normalised` divides by the sum of the coefficients, a constant
    that a layer's weights absorb, so that one learning rate suits every mu.
    """

    def __init__(
        self, laplacian: nn.Module, mu: float = 0.9, depth: float = 11, normalised: bool = False
    ) -> None:
        super().__init__()
        self.laplacian, self.mu = laplacian, mu
        self.steps = math.ceil(round(depth * mu, 9))  # 50 * 0.14 is a hair above 7
        self.factor = 1 / sum(mu**i for i in range(self.steps + 1)) if normalised else mu

    def forward(self, x: Tensor) -> Tensor:
        matrix, total = self.laplacian, x
        if isinstance(matrix, GeneralisedLaplacian) and not matrix.through_shapes:
            matrix = matrix.edges
        if isinstance(matrix, SparseMatrix):
            return self.factor * matrix.series(x, self.mu, self.steps)
        for _ in range(self.steps):
            total = x.add(self.laplacian(total), alpha=self.mu)
        return self.factor * total


class STAN(nn.Module):
    """x_u <- update(x_u + alpha * sum of w_uv x_v over u's neighbourhood), repeated (section 4.3).

    w_u is the softmax of 1 / distance. Where some distances are 0, those nodes share it equally.

    Args:
        distances: (n, n) sparse, storing the distance from each node to every other node of its
            neighbourhood, zeros included.
        normalised: divide by 1 + alpha, which makes the sum a weighted mean.
        update: a module applied after each iteration; none by default.
    """

    def __init__(
        self,
        distances: sparse.csr_array,
        alpha: float = 0.3,
        iterations: int = 1,
        normalised: bool = False,
        update: nn.Module | None = None,
    ) -> None:
        super().__init__()
        self.average = SparseMatrix(inverse_softmax(distances))
        self.alpha, self.iterations = alpha, iterations
        self.factor = 1 / (1 + alpha) if normalised else 1.0
        self.update = nn.Identity() if update is None else update

    def forward(self, x: Tensor) -> Tensor:
        for _ in range(self.iterations):
            x = self.update(self.factor * x.add(self.average(x), alpha=self.alpha))
        return x
