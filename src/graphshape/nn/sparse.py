"""Products with a constant sparse matrix."""

import warnings
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from graphshape.nn.dropout import dropout


class SparseMatrix(nn.Module):
    """x -> A x, for x of shape (columns, k). The transpose that gradients need is built once."""

    matrix: Tensor
    transposed: Tensor
    order: Tensor

    def __init__(self, matrix: Any) -> None:
        super().__init__()
        rows = sparse.csr_array(matrix, dtype=np.float32, copy=True)
        rows.sum_duplicates()
        self.shape = rows.shape
        columns = sparse.csr_array(
            (np.arange(rows.nnz), rows.indices, rows.indptr), rows.shape
        ).T.tocsr()
        values, order = torch.from_numpy(rows.data), torch.from_numpy(columns.data)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "CSR is in beta"
            for name, part, data in (
                ("matrix", rows, values),
                ("transposed", columns, values[order]),
            ):
                indices = [
                    torch.from_numpy(i.astype(np.int32)) for i in (part.indptr, part.indices)
                ]
                self.register_buffer(
                    name, _csr(indices[0], indices[1], data, part.shape), persistent=False
                )
        self.register_buffer("order", order.int(), persistent=False)

    def forward(self, x: Tensor, rate: float = 0.0) -> Tensor:
        """`rate` is dropout on the matrix's own entries."""
        if rate == 0:
            return _Product.apply(self.matrix, self.transposed, x)
        values = dropout(self.matrix.values(), rate)
        transposed = _refilled(self.transposed, values.index_select(0, self.order))
        return _Product.apply(_refilled(self.matrix, values), transposed, x)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, matrix: Tensor, transposed: Tensor, x: Tensor) -> Tensor:
        ctx.transposed = transposed
        return matrix @ x.contiguous()

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[None, None, Tensor]:
        return None, None, ctx.transposed @ gradients[0].contiguous()


def _csr(offsets: Tensor, indices: Tensor, values: Tensor, shape: Any) -> Tensor:
    return torch.sparse_csr_tensor(offsets, indices, values, shape, check_invariants=False)


def _refilled(matrix: Tensor, values: Tensor) -> Tensor:
    return _csr(matrix.crow_indices(), matrix.col_indices(), values, matrix.shape)
