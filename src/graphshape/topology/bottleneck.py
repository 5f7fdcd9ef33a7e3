"""The exact bottleneck distance between two diagrams."""

from typing import Any

import numpy as np

from graphshape.runtime.compiled import kernel
from graphshape.runtime.errors import InputError
from graphshape.topology.diagrams import BIRTH, DEATH, Diagrams
from graphshape.topology.transport import MOST_POINTS


def bottleneck(a: Any, b: Any) -> float:
    """The longest move, in the L-infinity norm, of the best matching of two (points, 2) diagrams.

    Classes that never die match only each other: if their numbers differ, the distance is `inf`.

    >>> bottleneck([(0, 4), (1, 2)], [(0, 5)])
    1.0
    """
    pair = list(Diagrams.of([a, b]))
    if max(map(len, pair)) > MOST_POINTS:
        raise InputError(f"A diagram has over {MOST_POINTS:,} points, too many to match exactly.")
    births = [np.sort(points[points[:, DEATH] == np.inf, BIRTH]) for points in pair]
    if len(births[0]) != len(births[1]):
        return np.inf
    first, second = (points[points[:, DEATH] < np.inf] for points in pair)
    # If each side's long-lived points can be matched, both can at once (Mendelsohn and Dulmage).
    radius = np.abs(births[0] - births[1]).max(initial=0.0)
    return float(_covering_radius(second, first, _covering_radius(first, second, radius)))


@kernel
def _covering_radius(a: np.ndarray, b: np.ndarray, radius: float) -> float:
    """The least radius, from this one on, within which each of a has its own of b or the diagonal.

    Each point is added along an augmenting path, and the radius grows only when there is none.
    """
    owners, came_from = np.full(len(b), -1), np.empty(len(b), np.int64)
    lengths, is_seen = np.empty(len(b)), np.empty(len(b), np.bool_)
    halves = (a[:, DEATH] - a[:, BIRTH]) / 2
    for start in np.argsort(-halves):
        if halves[start] <= radius:
            break
        lengths[:], is_seen[:] = np.inf, False
        point, through, to_diagonal, freed = start, -1, halves[start], -1
        while True:
            nearest, least = -1, np.inf
            for other in range(len(b)):
                if is_seen[other]:
                    continue
                move = max(abs(a[point, 0] - b[other, 0]), abs(a[point, 1] - b[other, 1]), radius)
                if move < lengths[other]:
                    lengths[other], came_from[other] = move, through
                length = max(lengths[other], radius)
                if length < least or (length == least and owners[other] < 0):
                    nearest, least = other, length
            if to_diagonal <= least:
                radius, end = max(radius, to_diagonal), freed
                break
            radius, end, is_seen[nearest] = least, nearest, True
            if owners[nearest] < 0:
                break
            point, through = owners[nearest], nearest
            if halves[point] < to_diagonal:
                to_diagonal, freed = halves[point], nearest
        while end >= 0:
            owners[end] = start if came_from[end] < 0 else owners[came_from[end]]
            end = came_from[end]
    return radius
