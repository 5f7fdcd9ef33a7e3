"""Products with a constant sparse matrix."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from graphshape.nn.dropout import survivors
from graphshape.runtime.errors import InputError
from graphshape.runtime.once import once
from graphshape.structure import products

Map = Callable[[Tensor], Tensor]
Kept = tuple[Tensor, float] | None  # as `survivors` gives it


class SparseMatrix(nn.Module):
    """x -> A x, for x of shape (columns, k). The transpose that gradients need is built once."""

    starts: Tensor
    columns: Tensor
    values: Tensor

    def __init__(self, matrix: Any) -> None:
        super().__init__()
        rows = sparse.csr_array(matrix, dtype=np.float32, copy=True)
        rows.sum_duplicates()
        self.shape = rows.shape
        for name, part in products.Rows.of(rows)._asdict().items():
            self.register_buffer(name, torch.from_numpy(part), persistent=False)
        self._transposes: dict[Any, Any] = {}

    def forward(self, x: Tensor, rate: float = 0.0) -> Tensor:
        """Return A x, with dropout at `rate` on the entries of A."""
        return self._linear(_product, x, survivors(self.values, rate))

    def series(self, x: Tensor, decay: float, steps: int) -> Tensor:
        """The sum of (decay A)^i x, for i from 0 to `steps`."""
        return self._linear(partial(_series, decay=decay, steps=steps), x)

    def to_scipy(self) -> sparse.csr_array:
        parts = self.values, self.columns, self.starts
        return sparse.csr_array(tuple(part.cpu().numpy() for part in parts), self.shape)

    def _linear(self, apply: Callable[..., Tensor], x: Tensor, kept: Kept = None) -> Tensor:
        if x.ndim != 2 or len(x) != self.shape[1]:
            raise InputError(f"Expected ({self.shape[1]}, k) values, not {tuple(x.shape)}.")
        matrix = _thinned((self.starts, self.columns, self.values), kept)
        if not (x.requires_grad and torch.is_grad_enabled()):
            return apply(matrix, x)
        key = self.values.device, self.values.dtype
        *transposed, order = once(self._transposes, key, self._transpose)

        def backward(gradient: Tensor) -> Tensor:
            return apply(_thinned(tuple(transposed), kept, order), gradient)

        return _Linear.apply(partial(apply, matrix), backward, x)

    def _transpose(self) -> list[Tensor]:
        """The transpose in CSR form: offsets, columns, values, and their places in `values`."""
        places = self.to_scipy()
        places.data = np.arange(places.nnz, dtype=np.int32)
        transposed = places.T.tocsr()
        parts = [
            torch.from_numpy(part).to(self.starts)
            for part in (transposed.indptr, transposed.indices, transposed.data)
        ]
        return [*parts[:2], self.values[parts[2]], parts[2]]


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, forward: Map, backward: Map, x: Tensor) -> Tensor:
        ctx.maps = backward, forward
        return forward(x)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[None, None, Tensor]:
        return None, None, _Linear.apply(*ctx.maps, gradients[0])


def suits_kernel(x: Tensor) -> bool:
    """Whether our numba kernels can take x: float32 on a CPU. All else goes through torch."""
    return x.is_cpu and x.dtype == torch.float32


def _thinned(
    matrix: tuple[Tensor, ...], kept: Kept, order: Tensor | None = None
) -> tuple[Tensor, ...]:
    """Apply dropout to a matrix whose entries are those of the mask, in this order."""
    if kept is None:
        return matrix
    (starts, columns, values), (mask, factor) = matrix, kept
    if not suits_kernel(values):
        return starts, columns, values * factor * (mask if order is None else mask[order])
    places = (columns[:0] if order is None else order).numpy()
    return tuple(
        map(torch.from_numpy, products.thinned(_rows(matrix), mask.numpy(), places, factor))
    )


def _product(matrix: tuple[Tensor, ...], x: Tensor) -> Tensor:
    if suits_kernel(x):
        return torch.from_numpy(products.product(_rows(matrix), x.detach().numpy()))
    return _csr(matrix, len(x)) @ x.contiguous()


def _series(matrix: tuple[Tensor, ...], x: Tensor, decay: float, steps: int) -> Tensor:
    if suits_kernel(x):
        return torch.from_numpy(products.series(_rows(matrix), x.detach().numpy(), decay, steps))
    whole, total = _csr(matrix, len(x)), x.contiguous()
    for _ in range(steps):
        total = torch.addmm(x, whole, total, alpha=decay)
    return total


def _rows(matrix: tuple[Tensor, ...]) -> products.Rows:
    return products.Rows(*(part.numpy() for part in matrix))


def _csr(matrix: tuple[Tensor, ...], width: int) -> Tensor:
    starts, columns, values = matrix
    shape = len(starts) - 1, width
    return torch.sparse_csr_tensor(starts, columns, values, shape, check_invariants=False)


# torch says once that CSR is in beta. Filters are global, so that is spent here, outside threads.
with warnings.catch_warnings(action="ignore", category=UserWarning):
    torch.ones(1, 1, device="cpu").to_sparse_csr()
