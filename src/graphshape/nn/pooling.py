"""Pooling each graph's rows into one."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from graphshape.nn.sparse import suits_kernel
from graphshape.runtime.compiled import inner_kernel


class TRIPooling(nn.Module):
    """Merges each graph's nodes of equal shape, then takes the mean and maximum over its shapes.

    So a shape counts once, however many nodes have it. `shapes` are as in `Diagrams.shapes`, and
    `batch` has each node's graph, as in PyTorch Geometric. Maps (n, k) to (graphs, 2 k).

    >>> TRIPooling()(torch.tensor([[1.0], [3], [8]]), torch.tensor([7, 7, 0])).tolist()
    [[5.0, 8.0]]
    """

    def reset_parameters(self) -> None:
        """It has none."""

    def forward(self, x: Tensor, shapes: Tensor, batch: Tensor | None = None) -> Tensor:
        keys = shapes.long() if batch is None else batch << 32 | shapes
        merged, places, sizes = keys.unique(return_inverse=True, return_counts=True)
        means = x.new_zeros(len(merged), x.shape[1]).index_add(0, places, x) / sizes[:, None]
        total, largest = sums_and_maxima(means, counts := (merged >> 32).bincount())
        return torch.cat([total / counts[:, None], largest], 1)


def sums_and_maxima(h: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
    """Pool the (rows, k) `h` over runs of `counts` rows into (graphs, k) sums and maxima.

    Where rows tie for a maximum, its gradient goes to the last of them.
    """
    if suits_kernel(h):
        return _Pooling.apply(h, counts)
    largest = torch.segment_reduce(h.detach(), "max", lengths=counts, unsafe=True)
    if h.requires_grad:  # `segment_reduce`'s own gradient is wrong where maxima tie
        is_largest = h == largest.repeat_interleave(counts, 0, output_size=len(h))
        rows = is_largest * torch.arange(len(h), dtype=h.dtype, device=h.device)[:, None]
        largest = h.gather(0, torch.segment_reduce(rows, "max", lengths=counts, unsafe=True).long())
    return torch.segment_reduce(h, "sum", lengths=counts, unsafe=True), largest


class _Pooling(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, h: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
        ctx.counts, shape = counts.contiguous().numpy(), (len(counts), h.shape[1])
        if ctx.counts.sum() != len(h) or ctx.counts.min() < 1:
            raise ValueError("Each graph needs a field, and each field a graph.")
        totals, largest, ctx.places = (np.empty(shape, kind) for kind in ("f4", "f4", "i4"))
        _pool(h.detach().contiguous().numpy(), ctx.counts, totals, largest, ctx.places)
        return torch.from_numpy(totals), torch.from_numpy(largest)

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor, None]:
        gradient = torch.empty(ctx.counts.sum(), ctx.places.shape[1], dtype=torch.float32)
        _unpool(
            *(part.contiguous().numpy() for part in upstream),
            ctx.counts,
            ctx.places,
            gradient.numpy(),
        )
        return gradient, None


@inner_kernel
def _pool(
    h: np.ndarray, counts: np.ndarray, totals: np.ndarray, largest: np.ndarray, places: np.ndarray
) -> None:
    columns, first = range(np.uint64(h.shape[1])), 0
    for graph, count in enumerate(counts):
        total, top, place = totals[graph], largest[graph], places[graph]
        for column in columns:
            total[column], top[column], place[column] = 0, -np.inf, first
        for row in range(first, first + count):
            for column in columns:
                value = h[row, column]
                total[column] += value
                place[column] = np.int32(row) if value >= top[column] else place[column]
                top[column] = value if value >= top[column] else top[column]
        first += count


@inner_kernel
def _unpool(
    of_totals: np.ndarray,
    of_largest: np.ndarray,
    counts: np.ndarray,
    places: np.ndarray,
    gradient: np.ndarray,
) -> None:
    columns, first = range(np.uint64(gradient.shape[1])), 0
    for graph, count in enumerate(counts):
        for row in range(first, first + count):
            for column in columns:
                gradient[row, column] = of_totals[graph, column]
        for column in columns:
            gradient[places[graph, column], column] += of_largest[graph, column]
        first += count
