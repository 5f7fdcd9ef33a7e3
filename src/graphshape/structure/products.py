"""Products of a sparse matrix with a few dense columns, in float32."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from graphshape.runtime.compiled import inlined_kernel, inner_kernel
from graphshape.runtime.parallel import map_chunks
from graphshape.runtime.simd import plus, prefetch, store, zeros

WIDTHS, LINE = (4, 8, 16, 32, 64), 16  # columns that the kernel takes at once, and per cache line
CACHED_CELLS, LOOK_AHEAD = 2**19, 32  # rows of a larger x are fetched this many entries early
LEAST_WORK_FOR_THREADS = 50_000_000  # entries times columns


class Rows(NamedTuple):
    """A CSR matrix as the kernel takes it."""

    starts: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> Self:
        indices = (part.astype(np.int32, copy=False) for part in (matrix.indptr, matrix.indices))
        return cls(*indices, matrix.data.astype(np.float32, copy=False))  # type: ignore[call-arg]


def means_over(matrix: sparse.csr_array) -> Rows:
    """The matrix whose product gives each row the mean over its stored columns, or else 0."""
    counts = np.diff(matrix.indptr)
    shares = np.repeat((1 / np.maximum(counts, 1)).astype(np.float32), counts)
    return Rows.of(sparse.csr_array((shares, matrix.indices, matrix.indptr), shape=matrix.shape))


def scaled(matrix: sparse.csr_array, by_row: np.ndarray, by_column: np.ndarray) -> sparse.csr_array:
    """diag(by_row) @ matrix @ diag(by_column), rounded to float32."""
    values = by_column[matrix.indices]
    values *= matrix.data
    values *= by_row.repeat(np.diff(matrix.indptr))
    return sparse.csr_array(
        (values.astype(np.float32), matrix.indices, matrix.indptr), matrix.shape
    )


def product(matrix: Rows, x: np.ndarray) -> np.ndarray:
    """Return matrix @ x, without checking that x has a row for each column of the matrix."""
    wide = _widened(x)
    out = _aligned(len(matrix.starts) - 1, wide.shape[1])
    _multiply(matrix, wide, 1.0, wide[:0], out)
    return out[:, : x.shape[1]]


def series(matrix: Rows, x: np.ndarray, decay: float, steps: int) -> np.ndarray:
    """The sum of (decay * matrix)^i @ x, for i from 0 to `steps`.

    >>> series(Rows.of(sparse.csr_array([[0, 1], [0, 0]])), np.array([[0], [4]]), 0.5, 3)
    array([[2.],
           [4.]], dtype=float32)
    """
    total = wide = _widened(x)
    buffers = _aligned(*wide.shape), _aligned(*wide.shape)
    for step in range(steps):
        _multiply(matrix, total, decay, wide, buffers[step % 2])
        total = buffers[step % 2]
    return total[:, : x.shape[1]]


def thinned(matrix: Rows, mask: np.ndarray, order: np.ndarray, factor: float) -> Rows:
    """Return `factor` times the entries whose byte in `mask[order]`, or else in `mask`, is 1."""
    kept = Rows(*map(np.empty_like, matrix))
    _keep(*matrix, mask, order, np.float32(factor), *kept)
    return Rows(kept.starts, kept.columns[: kept.starts[-1]], kept.values[: kept.starts[-1]])


@inner_kernel
def _keep(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    mask: np.ndarray,
    order: np.ndarray,
    factor: float,
    new_starts: np.ndarray,
    new_columns: np.ndarray,
    new_values: np.ndarray,
) -> None:
    count = np.uint64(0)
    new_starts[0] = 0
    for row in range(len(starts) - 1):
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            new_columns[count], new_values[count] = columns[entry], factor * values[entry]
            count += np.uint64(mask[np.uint64(order[entry]) if len(order) else entry])
        new_starts[row + 1] = count


def _widened(x: np.ndarray) -> np.ndarray:
    """Pad x with zero columns to a SIMD width in `WIDTHS`, or else to whole cache lines."""
    width = next((size for size in WIDTHS if size >= x.shape[1]), -(-x.shape[1] // LINE) * LINE)
    if width == x.shape[1] and x.dtype == np.float32 and x.flags.carray:
        return x
    wide = _aligned(len(x), width)
    wide[:] = 0
    wide[:, : x.shape[1]] = x
    return wide


def _aligned(height: int, width: int) -> np.ndarray:
    """An empty float32 array aligned to a cache line, so that rows straddle as few as possible."""
    cells = np.empty(height * width + LINE, dtype=np.float32)
    first = -(cells.__array_interface__["data"][0] // cells.itemsize) % LINE
    return cells[first : first + height * width].reshape(height, width)


def _multiply(
    matrix: Rows, x: np.ndarray, factor: float, base: np.ndarray, out: np.ndarray
) -> None:
    def fill(start: int, stop: int) -> None:
        _fill(*matrix, x, factor, base, out, start, stop)

    if len(matrix.values) * x.shape[1] < LEAST_WORK_FOR_THREADS:
        fill(0, len(out))
    else:
        map_chunks(fill, len(out), None, largest=2**16)


@inner_kernel
def _fill(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    x: np.ndarray,
    factor: float,
    base: np.ndarray,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """out = base + factor * matrix @ x, as many columns at a time as fit; `base` may be empty."""
    width, task = x.shape[1], (starts, columns, values, x, factor, base, out, start, stop)
    if width == 4:
        _fill_columns(task, 0, 4, zeros(x, 4))
    elif width == 8:
        _fill_columns(task, 0, 8, zeros(x, 8))
    elif width == 32:
        _fill_columns(task, 0, 32, zeros(x, 32))
    else:
        for column in range(0, width - 63, 64):
            _fill_columns(task, column, 64, zeros(x, 64))
        for column in range(width // 64 * 64, width, 16):
            _fill_columns(task, column, 16, zeros(x, 16))


@inlined_kernel
def _fill_columns(task: tuple[Any, ...], column: int, count: int, zero: Any) -> None:
    starts, columns, values, x, factor, base, out, start, stop = task
    factor, is_large, last = np.float32(factor), x.size > CACHED_CELLS, len(columns) - 1
    for row in range(np.uint64(start), np.uint64(stop)):
        total = plus(zero, 1.0, base, row, column) if len(base) else zero
        for entry in range(np.uint32(starts[row]), np.uint32(starts[row + np.uint64(1)])):
            if is_large:
                soon = columns[min(entry + LOOK_AHEAD, last)]
                for line in range(0, count, LINE):
                    prefetch(x, soon, column + line)
            total = plus(total, factor * values[entry], x, np.uint32(columns[entry]), column)
        store(total, 1.0, out, row, column)
