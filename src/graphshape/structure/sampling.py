"""Sampling a node's neighbours, so that work on some rows of a large graph stays bounded."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from graphshape.runtime.compiled import inner_kernel
from graphshape.runtime.ragged import offsets_of


def sampled_rows(
    matrix: sparse.csr_array, rows: np.ndarray, most: int, random: np.random.Generator | None = None
) -> sparse.csr_array:
    """Return these rows of a matrix of weights, each with at most `most` entries and its old sum.

    A longer row is sampled systematically, in proportion to its weights, so that its expected
    value is the row itself. Without `random`, the draws lie at the middle of each stratum.

    >>> sampled_rows(sparse.csr_array([[1.0, 6, 1]]), np.array([0]), 2).toarray()
    array([[0., 8., 0.]], dtype=float32)
    """
    starts, stops = matrix.indptr[rows].astype(np.int64), matrix.indptr[rows + 1].astype(np.int64)
    offsets = offsets_of(np.minimum(stops - starts, most))
    shifts = np.full(len(rows), 0.5) if random is None else random.random(len(rows))
    columns, values = np.empty(offsets[-1], np.int32), np.empty(offsets[-1], np.float32)
    entries = matrix.indices.astype(np.int32, copy=False), matrix.data.astype("f4", copy=False)
    _draw(starts, stops, *entries, shifts, offsets, columns, values)
    return sparse.csr_array((values, columns, offsets), (len(rows), matrix.shape[1]))


@inner_kernel
def _draw(
    starts: np.ndarray,
    stops: np.ndarray,
    indices: np.ndarray,
    weights: np.ndarray,
    shifts: np.ndarray,
    offsets: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
) -> None:
    for row in range(len(starts)):
        entry, first, count = starts[row], offsets[row], offsets[row + 1] - offsets[row]
        if count == stops[row] - entry:
            for k in range(count):
                columns[first + k], values[first + k] = indices[entry + k], weights[entry + k]
            continue
        total, passed = 0.0, 0.0
        for other in range(entry, stops[row]):
            total += weights[other]
        for k in range(count):
            target = (k + shifts[row]) * total / count
            while entry < stops[row] - 1 and passed + weights[entry] <= target:
                passed += weights[entry]
                entry += 1
            columns[first + k], values[first + k] = indices[entry], total / count


class ReceptiveField(NamedTuple):
    """The nodes that some rows read, and a matrix for each layer, the first layer's first.

    A layer's outputs are the leading ones of its inputs, and those of the last layer are the rows.
    Each matrix is (outputs * channels, inputs).
    """

    nodes: np.ndarray
    matrices: list[sparse.csr_array]


def receptive_field(
    channels: sparse.csr_array,
    rows: np.ndarray,
    layers: int,
    budget: int | None = None,
    random: np.random.Generator | None = None,
) -> ReceptiveField:
    """Return what distinct rows read in this many layers: all, or at most `budget` other nodes.

    `channels` is (nodes * c, nodes), with a node's c rows together.
    """
    n_nodes = channels.shape[1]
    count, nodes, matrices = channels.shape[0] // n_nodes, rows, list[sparse.csr_array]()
    places = np.full(n_nodes, -1, np.int32)
    places[rows] = np.arange(len(rows))
    for left in range(layers, 0, -1):
        if len(nodes) == n_nodes and matrices and matrices[-1].shape[0] == channels.shape[0]:
            matrices.append(matrices[-1])
            continue
        wanted, room = (nodes[:, None] * count + np.arange(count)).ravel(), n_nodes
        if budget is None:
            part = channels[wanted]
        else:
            # Later hops have more rows to serve, so the nearer ones leave them half of the room.
            room = (budget + len(rows) - len(nodes)) // min(left, 2)
            part = sampled_rows(channels, wanted, max(2, 2 * room // len(wanted)), random)
        is_read = np.zeros(n_nodes, bool)
        is_read[part.indices] = True
        if len(new := np.flatnonzero(is_read & (places < 0))) > room:
            new = (random or np.random.default_rng(0)).choice(new, room, replace=False)
        places[new] = len(nodes) + np.arange(len(new))
        nodes = np.append(nodes, new)
        matrices.append(_renumbered(part, places, len(nodes)))
    return ReceptiveField(nodes, matrices[::-1])


def _renumbered(matrix: sparse.csr_array, places: np.ndarray, width: int) -> sparse.csr_array:
    """Move the columns to their places. Those without one go, and each row keeps its sum."""
    columns, values = places[matrix.indices], matrix.data
    if (is_lost := columns < 0).any():
        owners = np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))
        before, values = np.bincount(owners, values), np.where(is_lost, 0, values)
        values *= (before / np.maximum(np.bincount(owners, values), 1e-30))[owners]
    return sparse.csr_array((values, columns.clip(0), matrix.indptr), (matrix.shape[0], width))
