"""Exact Wasserstein distances between diagrams."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from graphshape.runtime.compiled import inner_kernel
from graphshape.runtime.errors import InputError
from graphshape.runtime.parallel import map_chunks
from graphshape.topology.diagrams import Diagrams
from graphshape.topology.transport import Workspace, distance, workspace

MOST_ROWS_OF_SQUARE = 40_000  # 12.8 GB


def checked_order(order: float) -> float:
    if not 1 <= order < np.inf:
        raise InputError(f"order must be finite and at least 1, not {order}.")
    return float(order)


def wasserstein(a: Any, b: Any, order: float = 1) -> float:
    """The exact distance between two (points, 2) diagrams, with L-infinity as the ground norm.

    Classes that never die match only each other: if their numbers differ, the distance is `inf`.

    >>> wasserstein([(0, 4), (1, 2)], [(0, 5)])
    1.5
    """
    pair = Diagrams.of([a, b])
    return distance(pair.offsets, pair.points, *pair.shapes, checked_order(order), workspace(pair))


def paired(
    diagrams: Iterable[Any], first: Any, second: Any, order: float = 1, *, n_jobs: int | None = None
) -> np.ndarray:
    """The distance between diagrams `first[i]` and `second[i]`, for each i.

    >>> paired([[(0, 4)], [(0, 5)], []], [0, 0], [1, 2])
    array([1., 2.])
    """
    stored, order = Diagrams.of(diagrams), checked_order(order)
    shapes = stored.shapes.astype(np.int32)
    ends = shapes[first], shapes[second]
    keys = np.minimum(*ends, dtype=np.int64) << 32
    keys |= np.maximum(*ends)
    repeats, pairs = pd.factorize(keys)
    chunks = map_chunks(partial(_pairs, order), len(pairs), n_jobs, 16_384, (stored, pairs))
    return np.concatenate(chunks)[repeats]


def _pairs(order: float, stored: Diagrams, pairs: np.ndarray, start: int, stop: int) -> np.ndarray:
    distances = np.empty(stop - start)
    _fill_pairs(
        stored.offsets, stored.points, pairs[start:stop], order, workspace(stored), distances
    )
    return distances


def pairwise(diagrams: Iterable[Any], order: float = 1, *, n_jobs: int | None = None) -> np.ndarray:
    """The (n, n) matrix of exact distances, for up to 40,000 diagrams.

    >>> pairwise([[(0, 4)], [(0, 5)]]).tolist()
    [[0.0, 1.0], [1.0, 0.0]]
    """
    stored, order = Diagrams.of(diagrams), checked_order(order)
    if len(stored) > MOST_ROWS_OF_SQUARE:
        raise InputError(
            f"The square matrix of {len(stored):,} diagrams would take "
            f"{8e-9 * len(stored) ** 2:,.0f} GB; the limit is {MOST_ROWS_OF_SQUARE:,} diagrams. "
            "Use nearest or within."
        )
    square = np.empty((len(stored), len(stored)))
    # Distinct shapes fill the rows and columns of their first diagrams; the rest are copies.
    _, firsts = np.unique(stored.shapes, return_index=True)

    def fill(start: int, stop: int) -> None:
        space = workspace(stored)
        _fill_triangle(stored.offsets, stored.points, firsts, start, stop, order, space, square)

    map_chunks(fill, stored.n_shapes, n_jobs, largest=32)
    originals = firsts[stored.shapes]
    map_chunks(lambda *rows: _copy_repeats(square, originals, *rows), len(stored), n_jobs)
    return square


@inner_kernel
def _fill_pairs(
    offsets: np.ndarray,
    points: np.ndarray,
    pairs: np.ndarray,
    order: float,
    space: Workspace,
    distances: np.ndarray,
) -> None:
    for at, pair in enumerate(pairs):
        distances[at] = distance(offsets, points, pair >> 32, pair & 0xFFFFFFFF, order, space)


@inner_kernel
def _fill_triangle(
    offsets: np.ndarray,
    points: np.ndarray,
    firsts: np.ndarray,
    start: int,
    stop: int,
    order: float,
    space: Workspace,
    square: np.ndarray,
) -> None:
    for shape in range(start, stop):
        for other in range(shape, len(firsts)):
            length = distance(offsets, points, shape, other, order, space)
            square[firsts[shape], firsts[other]] = square[firsts[other], firsts[shape]] = length


@inner_kernel
def _copy_repeats(square: np.ndarray, originals: np.ndarray, start: int, stop: int) -> None:
    for row in range(start, stop):
        for column in range(len(originals)):
            square[row, column] = square[originals[row], originals[column]]
