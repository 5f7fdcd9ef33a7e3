"""Exact search among diagrams, without the square matrix.

Shapes are sorted by their distance from the empty diagram. By the triangle inequality the gap in
that norm bounds their distance from below, so a search walks outwards and stops early. At order
1, half the area between two Betti curves is a second, tighter bound.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from graphshape.runtime.compiled import ZERO, inlined_kernel, inner_kernel, kernel, with_room
from graphshape.runtime.errors import InputError, check_count
from graphshape.runtime.parallel import map_chunks
from graphshape.runtime.ragged import entries_of, offsets_of
from graphshape.topology.diagrams import Diagrams
from graphshape.topology.distances import checked_order
from graphshape.topology.transport import Workspace, distance, workspace

BINS = 64
SEEDS_PER_NEIGHBOUR, SEED_WINDOW = 3, 512  # seeds are sought this many shapes to either side
MOST_CLOSE_PAIRS = 200_000_000


class Index(NamedTuple):
    """Lower bounds on distances. All but `offsets` and `points` are in order of norm."""

    offsets: np.ndarray
    points: np.ndarray
    shapes: np.ndarray
    norms: np.ndarray
    areas: np.ndarray  # (shapes, BINS) half the area under the Betti curve; zeros above order 1
    slack: float  # more than the rounding error of any bound


def nearest(
    diagrams: Iterable[Any], k: int = 10, order: float = 1, *, n_jobs: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Positions of, and exact distances to, each diagram's k nearest others; both (n, k).

    Rows ascend by distance, then by position.

    >>> nearest([[(0, 4)], [(0, 9)], [(0, 5)]], k=1)[0].tolist()
    [[2], [2], [0]]
    """
    stored, order = Diagrams.of(diagrams), checked_order(order)
    check_count("k", k, 1)
    if k >= len(stored):
        raise InputError(f"k must be less than the number of diagrams, {len(stored):,}.")
    index = _index_of(stored, order)
    work, shared = partial(_nearest, k, order), (stored, index, _members(stored))
    chunks = map_chunks(work, stored.n_shapes, n_jobs, 512, shared)
    ranks = np.argsort(index.shapes)[stored.shapes]
    positions, lengths = (np.concatenate(parts)[ranks] for parts in zip(*chunks, strict=True))
    others = positions != np.arange(len(stored))[:, None]
    others[others.all(axis=1), k] = False
    return positions[others].reshape(-1, k), lengths[others].reshape(-1, k)


def _nearest(
    k: int, order: float, stored: Diagrams, index: Index, members: Any, start: int, stop: int
) -> tuple[np.ndarray, np.ndarray]:
    """The k + 1 nearest diagrams to each shape in a span of the index."""
    size = stop - start, k + 1
    positions, lengths = np.full(size, len(stored)), np.full(size, np.inf)
    seeds = np.empty(count := SEEDS_PER_NEIGHBOUR * (k + 1), np.int64), np.empty(count)
    _fill_nearest(index, members, start, order, workspace(stored), seeds, positions, lengths)
    return positions, lengths


def within(
    diagrams: Iterable[Any], radius: float, order: float = 1, *, n_jobs: int | None = None
) -> tuple[Sequence[np.ndarray], Sequence[np.ndarray]]:
    """Positions of, and exact distances to, all others at most `radius` from each diagram.

    Each result holds an array per diagram, ordered as by `nearest`. An array is built when it is
    read, so a large group of equal diagrams costs no more memory than one.

    >>> positions, distances = within([[(0, 4)], [(0, 9)], [(0, 5)]], radius=1)
    >>> positions[0], distances[0]
    (array([2]), array([1.]))
    """
    stored = Diagrams.of(diagrams)
    close = close_shapes(stored, radius, order, n_jobs=n_jobs)
    return _Matches(stored, close, part=0), _Matches(stored, close, part=1)


def close_shapes(
    diagrams: Diagrams,
    radius: float,
    order: float = 1,
    *,
    window: int | None = None,
    n_jobs: int | None = None,
) -> sparse.csr_array:
    """(shapes, shapes) distances of at most `radius`; zeros, the diagonal too, are stored.

    With `window`, a shape is compared only with that many on either side in order of norm. That
    bounds the cost, and may miss pairs.
    """
    if not radius >= 0:
        raise InputError(f"radius must be 0 or more, not {radius}.")
    order, n_shapes = checked_order(order), diagrams.n_shapes
    work = partial(_close, float(radius), n_shapes if window is None else window, order, [])
    chunks = map_chunks(work, n_shapes, n_jobs, 512, (diagrams, _index_of(diagrams, order)))
    _check_count(sum(len(pairs) for pairs, _ in chunks), radius)
    pairs, lengths = map(np.concatenate, zip(*chunks, strict=True))
    first, second = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
    same = np.arange(n_shapes, dtype=np.int32)
    ends = np.concatenate([first, second, same]), np.concatenate([second, first, same])
    values = np.concatenate([lengths, lengths, np.zeros(n_shapes)])
    return sparse.csr_array((values, ends), shape=(n_shapes, n_shapes))


def _close(
    radius: float,
    window: int,
    order: float,
    counts: list[int],
    stored: Diagrams,
    index: Index,
    start: int,
    stop: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Find a span's close pairs. Threads share `counts`, to refuse too many pairs early."""
    pairs, lengths = _close_pairs(index, start, stop, radius, window, order, workspace(stored))
    counts.append(len(pairs))
    _check_count(sum(counts), radius)
    return pairs, lengths


def _check_count(n_pairs: int, radius: float) -> None:
    if 2 * n_pairs > MOST_CLOSE_PAIRS:
        raise InputError(
            f"Over {MOST_CLOSE_PAIRS:,} pairs of distinct diagrams lie within {radius:g}. "
            "Lower the radius or quantile."
        )


class _Matches(Sequence[np.ndarray]):
    def __init__(self, diagrams: Diagrams, close: sparse.csr_array, part: int) -> None:
        self._shapes, self._close, self._part = diagrams.shapes, close, part
        self._starts, self._members = _members(diagrams)

    def __len__(self) -> int:
        return len(self._shapes)

    def __getitem__(self, position: Any) -> Any:
        position = range(len(self))[position]
        if isinstance(position, range):
            return [self[each] for each in position]
        shape = self._shapes[position]
        row = slice(*self._close.indptr[shape : shape + 2])
        offsets, entries = entries_of(self._starts, self._close.indices[row])
        matches = self._members[entries], np.repeat(self._close.data[row], np.diff(offsets))
        ascending = np.lexsort(matches)
        return matches[self._part][ascending[matches[0][ascending] != position]]


def _members(diagrams: Diagrams) -> tuple[np.ndarray, np.ndarray]:
    """The positions of each shape's diagrams, ascending, as offsets and entries."""
    sizes = np.bincount(diagrams.shapes, minlength=diagrams.n_shapes)
    return offsets_of(sizes), np.argsort(diagrams.shapes, kind="stable")


def _index_of(diagrams: Diagrams, order: float) -> Index:
    finite = np.isfinite(diagrams.points[:, 1])
    owners, (births, deaths, counts) = diagrams.owners[finite], diagrams.points[finite].T
    halves = (deaths - births) / 2
    longest = np.zeros(diagrams.n_shapes)
    np.maximum.at(longest, owners, halves)
    powers = counts * (halves / longest[owners]) ** order
    norms = longest * np.bincount(owners, powers, diagrams.n_shapes) ** (1 / order)
    areas = np.zeros((diagrams.n_shapes, BINS))
    if order == 1 and len(births):
        # Bins at quantiles of all ends resolve the range where most points lie.
        cuts = np.quantile(np.concatenate([births, deaths]), np.linspace(0, 1, BINS + 1))
        for column in range(BINS):
            low, high = cuts[column : column + 2]
            inside = np.clip(deaths, low, high) - np.clip(births, low, high)
            areas[:, column] = np.bincount(owners, counts * inside / 2, diagrams.n_shapes)
    shapes = np.argsort(norms, kind="stable")
    slack = 1e-11 * float(norms.max(initial=0))
    return Index(diagrams.offsets, diagrams.points, shapes, norms[shapes], areas[shapes], slack)


@inlined_kernel
def _bound(index: Index, first: int, second: int) -> float:
    """A lower bound on the distance between two shapes, in four sums that the CPU can overlap."""
    x, y = index.areas[first], index.areas[second]
    a = b = c = d = 0.0
    for at in range(0, BINS, 4):
        a, b = a + abs(x[at] - y[at]), b + abs(x[at + 1] - y[at + 1])
        c, d = c + abs(x[at + 2] - y[at + 2]), d + abs(x[at + 3] - y[at + 3])
    return float(max(a + b + c + d, abs(index.norms[first] - index.norms[second])))


@inner_kernel
def _fill_nearest(
    index: Index,
    members: tuple[np.ndarray, np.ndarray],
    start: int,
    order: float,
    space: Workspace,
    seeds: tuple[np.ndarray, np.ndarray],
    positions: np.ndarray,
    lengths: np.ndarray,
) -> None:
    """Fill each shape's row of nearest diagrams, trying seeds first so the radius starts small."""
    (likeliest, bounds), norms = seeds, index.norms
    for row in range(len(positions)):
        rank, best, radii = start + row, positions[row], lengths[row]
        for at in range(len(bounds)):
            likeliest[at], bounds[at] = len(norms), np.inf
        for other in range(max(0, rank - SEED_WINDOW), min(rank + SEED_WINDOW, len(norms))):
            bound = _bound(index, rank, other)
            if bound < bounds[-1]:
                _insert(likeliest, bounds, other, bound)
        for at, other in enumerate(likeliest):
            if other < len(norms) and bounds[at] <= radii[-1] + index.slack:
                _try(index, members, rank, other, order, space, best, radii)
        below, above = rank, rank + 1
        while below >= 0 or above < len(norms):
            gap_below = norms[rank] - norms[below] if below >= 0 else np.inf
            gap_above = norms[above] - norms[rank] if above < len(norms) else np.inf
            if min(gap_below, gap_above) > radii[-1] + index.slack:
                break
            if gap_below <= gap_above:
                other, below = below, below - 1
            else:
                other, above = above, above + 1
            if _bound(index, rank, other) <= radii[-1] + index.slack:
                is_new = True
                for seed in likeliest:
                    is_new &= seed != other
                if is_new:
                    _try(index, members, rank, other, order, space, best, radii)


@inlined_kernel
def _try(
    index: Index,
    members: tuple[np.ndarray, np.ndarray],
    rank: int,
    other_rank: int,
    order: float,
    space: Workspace,
    best: np.ndarray,
    lengths: np.ndarray,
) -> None:
    (starts, positions), other = members, index.shapes[other_rank]
    length = distance(index.offsets, index.points, index.shapes[rank], other, order, space)
    for entry in range(starts[other], starts[other + 1]):
        if not _insert(best, lengths, positions[entry], length):
            break


@inlined_kernel
def _insert(best: np.ndarray, lengths: np.ndarray, member: int, length: float) -> bool:
    """Put a diagram into a sorted list of the best so far, if it belongs there."""
    at = len(best)
    while at > 0 and (length, member) < (lengths[at - 1], best[at - 1]):
        at -= 1
    for later in range(len(best) - 1, at, -1):
        best[later], lengths[later] = best[later - 1], lengths[later - 1]
    if at < len(best):
        best[at], lengths[at] = member, length
    return at < len(best)


@kernel
def _close_pairs(
    index: Index, start: int, stop: int, radius: float, window: int, order: float, space: Workspace
) -> tuple[np.ndarray, np.ndarray]:
    pairs, lengths, used = np.empty(256, dtype=np.int64), np.empty(256, dtype=np.float64), ZERO
    for rank in range(start, stop):
        for candidate in range(rank + 1, min(rank + 1 + window, len(index.norms))):
            if index.norms[candidate] - index.norms[rank] > radius + index.slack:
                break
            if _bound(index, rank, candidate) > radius + index.slack:
                continue
            shape, other = index.shapes[rank], index.shapes[candidate]
            length = distance(index.offsets, index.points, shape, other, order, space)
            if length <= radius:
                pairs, lengths = with_room(pairs, used, 1), with_room(lengths, used, 1)
                pairs[used], lengths[used] = shape << 32 | other, length
                used += 1
    return pairs[:used].copy(), lengths[:used].copy()
