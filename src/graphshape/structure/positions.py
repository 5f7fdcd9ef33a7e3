"""Approximate leading eigenvectors of a large graph, which place nodes among communities."""

import numpy as np
from scipy import sparse

from graphshape.structure.products import LINE, Rows, product

SPARE_VECTORS, PRODUCTS = 10, 17


def leading_vectors(matrix: sparse.csr_array, count: int) -> np.ndarray:
    """The (n, count) leading eigenvectors of a symmetric matrix, approximately.

    They are found by randomised subspace iteration (Halko et al., 2011).
    """
    rows, random = Rows.of(matrix), np.random.RandomState(0)
    width = count + SPARE_VECTORS
    basis = np.zeros((matrix.shape[0], -(-width // LINE) * LINE), dtype=np.float32)
    for block in np.array_split(basis[:, :width], 1 + len(basis) // 2**16):
        block[:] = random.normal(size=block.shape)
    for step in range(PRODUCTS):
        basis = product(rows, basis)
        if step % 2 == 0:
            basis = _orthonormal(basis)
    basis = _orthonormal(basis)  # again, to remove the first time's rounding errors
    image = product(rows, basis)
    return basis @ _principal_axes(image)[1][:, :count]


def _principal_axes(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The squared singular values in falling order, and the right singular vectors in columns."""
    squares, axes = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
    return squares[::-1], axes[:, ::-1].astype(np.float32)


def _orthonormal(vectors: np.ndarray) -> np.ndarray:
    """Orthonormalise the columns through their small Gram matrix, which spares a tall QR.

    Directions that are lost in rounding become zero.
    """
    squares, axes = _principal_axes(vectors)
    factors = np.where(squares > 1e-6 * squares[0], np.abs(squares) + 1e-30, np.inf) ** -0.5
    return vectors @ (axes * factors.astype(np.float32))
