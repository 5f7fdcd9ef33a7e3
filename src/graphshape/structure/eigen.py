"""The lowest non-trivial eigenpairs of a normalised Laplacian, I - N.

Large graphs use subspace iteration with a Chebyshev filter. Unlike Lanczos from a single vector,
it finds every copy of a repeated eigenvalue, on which independence of node order rests.
"""

import math
from typing import NamedTuple

import numpy as np

from graphshape.runtime.compiled import inlined_kernel, inner_kernel, kernel
from graphshape.runtime.simd import plus, store, zeros
from graphshape.topology.hashing import mix

SIMD_WIDTH = 8  # vectors are filtered this many at a time
RELATIVE_GAP, SMALLEST_GAP = 1e-3, 1e-5  # eigenvalues closer than this share an eigenspace
VECTOR_ERROR = 1e-7
AMPLIFICATION = 1e5  # per round; more would drown the higher vectors in the lower
MOST_PRODUCTS = 40_000


class Operator(NamedTuple):
    """N in CSR form, and each component's trivial vector of unit length."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    components: np.ndarray  # per node, a node that stands for its component
    trivial: np.ndarray


@inlined_kernel
def eigenspace(values: np.ndarray, index: int) -> tuple[int, int]:
    """The span of ascending `values` that counts as one eigenvalue with `values[index]`."""
    low, high = index, index + 1
    while low > 0 and values[low] - values[low - 1] < _gap_at(values[low]):
        low -= 1
    while high < len(values) and values[high] - values[high - 1] < _gap_at(values[high]):
        high += 1
    return low, high


@inlined_kernel
def _gap_at(value: float) -> float:
    return max(SMALLEST_GAP, RELATIVE_GAP * value)


@kernel
def solve_dense(operator: Operator) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the ascending eigenvalues, the eigenvectors in columns, and the non-trivial count."""
    size = count = len(operator.trivial)
    matrix = np.empty((size, size))
    for row in range(size):
        # Lifting the trivial vectors to 3, above all others, sets them apart exactly.
        for column in range(size):
            together = operator.components[row] == operator.components[column]
            matrix[row, column] = 3 * together * operator.trivial[row] * operator.trivial[column]
        for entry in range(operator.starts[row], operator.starts[row + 1]):
            matrix[row, operator.columns[entry]] -= operator.values[entry]
        matrix[row, row] += 1
        count -= operator.components[row] == row
    values, vectors = np.linalg.eigh(matrix)
    return values, np.ascontiguousarray(vectors), count


@kernel
def solve_sparse(
    operator: Operator, computed: int, wanted: int, every_vector: bool
) -> tuple[np.ndarray, np.ndarray, int]:
    """As `solve_dense`, for `computed` vectors of which the first `wanted` must be accurate."""
    size = len(operator.trivial)
    block, spare = np.empty((size, computed)), np.empty((size, computed))
    for cell in range(size * computed):
        block[cell // computed, cell % computed] = mix(mix(cell)) / 2.0**63
    products = 0
    while True:
        _deflate(operator, block)
        values, block, residuals = _best_in_span(operator, block, spare)
        if _has_converged(values, residuals, wanted, every_vector):
            return values, block, computed
        if products > MOST_PRODUCTS:
            return values, block, 0
        # Damp all above the block's last value; if that one matters too, from a little higher.
        cutoff = max(values[-1], 1e-9)
        following = min(eigenspace(values, wanted - 1)[1], computed - 1)
        if eigenspace(values, following)[1] == computed:
            cutoff = min(1.2 * cutoff, (cutoff + 2) / 2)
        centre, radius = -cutoff / 2, max(1 - cutoff / 2, 1e-3)
        degree = min(int(math.log(2 * AMPLIFICATION) / math.acosh((1 - centre) / radius)), 2000) + 1
        _filter(operator, block, spare, centre, radius, degree + degree % 2)
        products += degree


@inlined_kernel
def _has_converged(
    values: np.ndarray, residuals: np.ndarray, wanted: int, every_vector: bool
) -> bool:
    if values[-1] < SMALLEST_GAP and not every_vector:
        return True  # these are upper bounds, so no eigenspace can be whole
    for index in range(eigenspace(values, wanted - 1)[1]):
        low, high = eigenspace(values, index)
        if high < len(values):
            gap = min(
                values[high] - values[high - 1], values[low] - values[low - 1] if low else 1.0
            )
            allowed = VECTOR_ERROR * gap
            # The next value is an upper bound too, and may yet fall into this eigenspace.
            if residuals[high] > 0.01 * (values[high] - values[high - 1]):
                return False
        elif every_vector:
            allowed = VECTOR_ERROR * values[index] if index < wanted else np.inf
        else:
            allowed = _gap_at(values[index]) / 4  # enough to know that the eigenspace is cut
        if residuals[index] > max(allowed, 1e-13):
            return False
    return True


@kernel
def _deflate(operator: Operator, block: np.ndarray) -> None:
    """Remove each component's trivial vector from every column."""
    overlaps = np.zeros(block.shape)
    for row in range(len(block)):
        for column in range(block.shape[1]):
            overlaps[operator.components[row], column] += operator.trivial[row] * block[row, column]
    for row in range(len(block)):
        for column in range(block.shape[1]):
            block[row, column] -= operator.trivial[row] * overlaps[operator.components[row], column]


@kernel
def _best_in_span(
    operator: Operator, block: np.ndarray, image: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rayleigh-Ritz: the best values and vectors within the block's span, and their residuals."""
    for _ in range(2):  # the second pass removes the rounding errors of the first
        squares, rotation = np.linalg.eigh(np.dot(block.T, block))
        block = np.dot(block, rotation / np.sqrt(np.maximum(squares, 1e-15 * squares[-1])))
    _step(operator, block, image, 1.0, -1.0, 0.0)
    values, rotation = np.linalg.eigh(np.dot(block.T, image))
    block, image = np.dot(block, rotation), np.dot(image, rotation)
    residuals = np.zeros(len(values))
    for row in range(len(block)):
        for column in range(len(values)):
            residuals[column] += (image[row, column] - values[column] * block[row, column]) ** 2
    return values, block, np.sqrt(residuals)


@inlined_kernel
def _filter(
    operator: Operator,
    block: np.ndarray,
    spare: np.ndarray,
    centre: float,
    radius: float,
    degree: int,
) -> None:
    """Apply the Chebyshev polynomial of even `degree` that is small where N is near `centre`."""
    _step(operator, block, spare, centre, 1 / radius, 0.0)
    _step(operator, spare, block, centre, 2 / radius, 1.0)
    for _ in range(degree // 2 - 1):
        _step(operator, block, spare, centre, 2 / radius, 1.0)
        _step(operator, spare, block, centre, 2 / radius, 1.0)


@inner_kernel
def _step(
    operator: Operator, block: np.ndarray, out: np.ndarray, shift: float, factor: float, keep: float
) -> None:
    """out = factor * (N - shift) block - keep * out."""
    for column in range(0, block.shape[1], SIMD_WIDTH):
        for row in range(len(block)):
            total = plus(zeros(block, SIMD_WIDTH), -shift, block, row, column)
            if keep:
                total = plus(total, -keep / factor, out, row, column)
            for entry in range(operator.starts[row], operator.starts[row + 1]):
                total = plus(total, operator.values[entry], block, operator.columns[entry], column)
            store(total, factor, out, row, column)
