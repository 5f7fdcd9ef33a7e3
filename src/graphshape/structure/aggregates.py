"""Summaries of values over groups of rows: a node's neighbours, or a graph's nodes."""

import numpy as np
from scipy import sparse

from graphshape.compiled import inner_kernel
from graphshape.parallel import map_chunks

SUMMARIES = ("mean", "spread", "least", "greatest")


def groups_of(owners: np.ndarray, n_groups: int) -> sparse.csr_array:
    """(groups, rows) with an entry for each row in its owner's group."""
    rows = np.arange(len(owners))
    return sparse.csr_array((np.ones(len(rows), bool), (owners, rows)), (n_groups, len(rows)))


def summarise(
    groups: sparse.csr_array, values: np.ndarray, n_jobs: int | None = None
) -> np.ndarray:
    """(groups, 4, columns) the `SUMMARIES` of the rows that each group stores; NaN if it has none.

    >>> summarise(groups_of(np.array([0, 0]), 2), np.array([[1.0], [3.0]]))[..., 0].tolist()
    [[2.0, 1.0, 1.0, 3.0], [nan, nan, nan, nan]]
    """
    values = np.ascontiguousarray(values, dtype=np.float32)
    found = np.empty((groups.shape[0], len(SUMMARIES), values.shape[1]), dtype=np.float32)
    starts, members = groups.indptr.astype(np.int64), groups.indices.astype(np.int32, copy=False)

    def fill(start: int, stop: int) -> None:
        sums = np.empty((2, values.shape[1]))
        _summarise(starts[start : stop + 1], members, values, sums, found[start:stop])

    map_chunks(fill, len(found), n_jobs)
    return found


@inner_kernel
def _summarise(
    starts: np.ndarray, members: np.ndarray, values: np.ndarray, sums: np.ndarray, found: np.ndarray
) -> None:
    columns = range(values.shape[1])
    for group in range(len(found)):
        count, out = starts[group + 1] - starts[group], found[group]
        for column in columns:
            sums[0, column] = sums[1, column] = 0
            out[2, column], out[3, column] = (np.inf, -np.inf) if count else (np.nan, np.nan)
        for entry in range(starts[group], starts[group + 1]):
            row = values[members[entry]]
            for column in columns:
                sums[0, column] += row[column]
                sums[1, column] += np.float64(row[column]) ** 2
                out[2, column] = min(out[2, column], row[column])
                out[3, column] = max(out[3, column], row[column])
        for column in columns:
            mean = sums[0, column] / count
            # Equal values must give exactly 0, or trees would learn from the rounding.
            variance = (sums[1, column] / count - mean**2) * (out[2, column] < out[3, column])
            out[0, column], out[1, column] = mean, np.sqrt(np.abs(variance))
