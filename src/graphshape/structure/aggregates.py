"""Summaries of values over groups of rows: a node's neighbours, or a graph's nodes."""

import numpy as np
from scipy import sparse

from graphshape.runtime.compiled import inner_kernel
from graphshape.runtime.parallel import map_chunks
from graphshape.runtime.simd import prefetch

SUMMARIES = ("mean", "spread", "least", "greatest")
CELLS_PER_CHUNK = 50_000


def groups_of(owners: np.ndarray, n_groups: int) -> sparse.csr_array:
    """(groups, rows) with an entry for each row in its owner's group."""
    rows = np.arange(len(owners))
    return sparse.csr_array((np.ones(len(rows), bool), (owners, rows)), (n_groups, len(rows)))


def summarise(groups: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """(groups, 4, columns) the `SUMMARIES` of the rows that each group stores; NaN if it has none.

    >>> summarise(groups_of(np.array([0, 0]), 2), np.array([[1.0], [3.0]]))[..., 0].tolist()
    [[2.0, 1.0, 1.0, 3.0], [nan, nan, nan, nan]]
    """
    summaries = np.empty((groups.shape[0], len(SUMMARIES) * values.shape[1]), dtype=np.float32)
    fill_summaries(groups, values, [0, 1, 2, 3], summaries)
    return summaries.reshape(len(summaries), len(SUMMARIES), values.shape[1])


def fill_summaries(
    groups: sparse.csr_array, values: np.ndarray, chosen: list[int], out: np.ndarray
) -> None:
    """Write the chosen `SUMMARIES` side by side into `out`, which may be part of a wider table."""
    values = np.require(values, np.float32, ["C", "W"])
    starts, members = groups.indptr.astype(np.int64), groups.indices.astype(np.int32, copy=False)

    def fill(start: int, stop: int) -> None:
        summaries = np.empty((stop - start, len(SUMMARIES), values.shape[1]), dtype=np.float32)
        _summarise(
            starts[start : stop + 1], members, values, np.empty((2, values.shape[1])), summaries
        )
        out[start:stop] = summaries[:, chosen].reshape(out[start:stop].shape)

    size = max(64, CELLS_PER_CHUNK // (values.shape[1] + 1))
    map_chunks(fill, len(out), None, size, smallest=size)


@inner_kernel
def _summarise(
    starts: np.ndarray, members: np.ndarray, values: np.ndarray, sums: np.ndarray, out: np.ndarray
) -> None:
    columns, totals, squares = range(np.uint64(values.shape[1])), sums[0], sums[1]
    for group in range(len(out)):
        count, least, greatest = starts[group + 1] - starts[group], out[group, 2], out[group, 3]
        for column in columns:
            totals[column] = squares[column] = 0
            least[column], greatest[column] = (np.inf, -np.inf) if count else (np.nan, np.nan)
        for entry in range(starts[group], starts[group + 1]):
            for column in range(0, values.shape[1], 16):
                prefetch(values, members[min(entry + 8, len(members) - 1)], column)
            row = values[members[entry]]
            for column in columns:
                value = row[column]
                totals[column] += value
                squares[column] += np.float64(value) * value
                least[column] = value if value < least[column] else least[column]
                greatest[column] = value if value > greatest[column] else greatest[column]
        for column in columns:
            mean = totals[column] / count
            # Equal values must give exactly 0, or trees would learn from the rounding.
            variance = (squares[column] / count - mean**2) * (least[column] < greatest[column])
            out[group, 0, column], out[group, 1, column] = mean, np.sqrt(np.abs(variance))
