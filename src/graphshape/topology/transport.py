"""The optimal matching between two diagrams.

A diagram is a run of rows of birth, death and multiplicity, sorted by death, so the classes that
never die come last. Points with multiplicities make a small transport problem where an
assignment solver would see a large one.
"""

from typing import NamedTuple

import numpy as np

from graphshape.runtime.compiled import inlined_kernel, inner_kernel
from graphshape.runtime.errors import InputError
from graphshape.topology.diagrams import BIRTH, COUNT, DEATH, Diagrams

MOST_POINTS = 20_000
LARGEST_COST, MOST_REFUNDED = 1e100, 1e5
Norm = tuple[float, float]  # the order, and a factor on all lengths


class Workspace(NamedTuple):
    """One thread's buffers. Sources are one diagram's points, sinks the other's."""

    sources: np.ndarray
    sinks: np.ndarray
    costs: np.ndarray  # flat, sources x sinks
    flows: np.ndarray  # likewise
    prices: np.ndarray
    lengths: np.ndarray  # of the shortest path to each sink
    settled: np.ndarray
    reached_from: np.ndarray  # per sink, the source before it on its path
    reached_through: np.ndarray  # per source, the sink before it
    line: np.ndarray


def workspace(diagrams: Diagrams) -> Workspace:
    side = diagrams.most_points + 1
    if side > MOST_POINTS:
        raise InputError(
            f"A diagram has over {MOST_POINTS:,} distinct points, too many to match exactly. "
            "Use fewer hops or set max_size."
        )
    return Workspace(
        np.empty((side, 3)),
        np.empty((side, 3)),
        np.empty(side * side),
        np.empty(side * side),
        np.empty(side),
        np.empty(side),
        np.empty(side, dtype=np.bool_),
        np.empty(side, dtype=np.int64),
        np.empty(side, dtype=np.int64),
        np.empty(16 * side),
    )


@inner_kernel
def distance(
    offsets: np.ndarray, points: np.ndarray, first: int, second: int, order: float, space: Workspace
) -> float:
    """The Wasserstein distance between two shapes of one `Diagrams`."""
    if first == second:
        return 0.0
    if first > second:  # the same rounding both ways
        first, second = second, first
    a, a_stop = offsets[first], offsets[first + 1]
    b, b_stop = offsets[second], offsets[second + 1]
    a_finite, b_finite = _finite_stop(points, a, a_stop), _finite_stop(points, b, b_stop)
    # Above order 1, powers fit in a float only if lengths are measured in a unit near the answer.
    # Its logarithm is found by bisection, from a first guess that nearly always serves.
    low, high, refunds = -1023.0, 1023.0, order == 1
    scale = 0.0 if order == 1 else _log_range(points, a, a_stop, b, b_stop)
    sources, sinks = space.sources, space.sinks
    while True:
        norm = order, 1.0 if order == 1 else 2.0**-scale
        total = _essential_cost(points, a_finite, a_stop, b_finite, b_stop, norm)
        if total == np.inf:
            return total
        n, m = _load(points, a, a_finite, b, b_finite, order == 1, sources, sinks)
        if n == 0 or m == 0:
            total += _cost_alone(sources, n, norm) + _cost_alone(sinks, m, norm)
        elif n > 3 and m > 3 and _on_one_line(n, m, space):
            total += _alignment_cost(n, m, norm, space)
        else:
            refunded = _cost_alone(sinks, m, norm) if refunds else 0.0
            total += _transport_cost(n, m, norm, refunds, space)
            if refunded > MOST_REFUNDED * total:
                refunds = False
                continue
        if order == 1:
            return total
        if 1 / LARGEST_COST < total < LARGEST_COST or high - low < 1e-13:
            return total ** (1 / order) / norm[1]
        low, high = (scale, high) if total >= LARGEST_COST else (low, scale)
        scale = (low + high) / 2
        if scale in (low, high):
            low = high


@inlined_kernel
def _power(length: float, norm: Norm) -> float:
    order, factor = norm
    if order == 1:
        return length
    length *= factor
    return min(length * length if order == 2 else length**order, LARGEST_COST)


@inlined_kernel
def _to_diagonal(points: np.ndarray, row: int, norm: Norm) -> float:
    return _power(points[row, DEATH] / 2 - points[row, BIRTH] / 2, norm)


@inlined_kernel
def _between(sources: np.ndarray, i: int, sinks: np.ndarray, j: int, norm: Norm) -> float:
    births, deaths = sources[i, BIRTH] - sinks[j, BIRTH], sources[i, DEATH] - sinks[j, DEATH]
    return _power(max(abs(births), abs(deaths)), norm)


@inlined_kernel
def _log_range(points: np.ndarray, a: int, a_stop: int, b: int, b_stop: int) -> float:
    """The binary logarithm of the range of values, rounded up, so that scaling by it is exact."""
    low, high = np.inf, -np.inf
    for start, stop in ((a, a_stop), (b, b_stop)):
        for row in range(start, stop):
            low = min(low, points[row, BIRTH])
            high = max(high, points[row, BIRTH if points[row, DEATH] == np.inf else DEATH])
    return min(max(np.ceil(np.log2(high - low)), -1022.0), 1022.0) if high > low else 0.0


@inlined_kernel
def _finite_stop(points: np.ndarray, start: int, stop: int) -> int:
    while stop > start and points[stop - 1, DEATH] == np.inf:
        stop -= 1
    return stop


@inlined_kernel
def _essential_cost(
    points: np.ndarray, a: int, a_stop: int, b: int, b_stop: int, norm: Norm
) -> float:
    """The cost of matching essential classes in order of birth; `inf` if their numbers differ."""
    total = a_used = b_used = 0.0
    while a < a_stop and b < b_stop:
        moved = min(points[a, COUNT] - a_used, points[b, COUNT] - b_used)
        total += moved * _power(abs(points[a, BIRTH] - points[b, BIRTH]), norm)
        a_used += moved
        b_used += moved
        if a_used == points[a, COUNT]:
            a, a_used = a + 1, 0.0
        if b_used == points[b, COUNT]:
            b, b_used = b + 1, 0.0
    return total if a == a_stop and b == b_stop else np.inf


@inner_kernel
def _load(
    points: np.ndarray,
    a: int,
    a_stop: int,
    b: int,
    b_stop: int,
    cancel: bool,
    sources: np.ndarray,
    sinks: np.ndarray,
) -> tuple[int, int]:
    """Copy both diagrams, latest death first. At order 1, shared points may cancel out."""
    n = m = 0
    i, j = a_stop - 1, b_stop - 1
    while i >= a or j >= b:
        if i < a or j < b:
            lead = 1.0 if i >= a else -1.0
        else:
            lead = points[i, DEATH] - points[j, DEATH]
            lead = lead if lead != 0 else points[i, BIRTH] - points[j, BIRTH]
        shared = min(points[i, COUNT], points[j, COUNT]) if cancel and lead == 0 else 0.0
        if lead >= 0:
            n += _copy(points, i, shared, sources, n)
            i -= 1
        if lead <= 0:
            m += _copy(points, j, shared, sinks, m)
            j -= 1
    return n, m


@inlined_kernel
def _copy(points: np.ndarray, row: int, less: float, to: np.ndarray, at: int) -> bool:
    to[at, BIRTH], to[at, DEATH] = points[row, BIRTH], points[row, DEATH]
    to[at, COUNT] = points[row, COUNT] - less
    return points[row, COUNT] > less


@inlined_kernel
def _cost_alone(points: np.ndarray, count: int, norm: Norm) -> float:
    total = 0.0
    for row in range(count):
        total += points[row, COUNT] * _to_diagonal(points, row, norm)
    return total


@inlined_kernel
def _mass(points: np.ndarray, count: int) -> float:
    total = 0.0
    for row in range(count):
        total += points[row, COUNT]
    return total


@inlined_kernel
def _on_one_line(n: int, m: int, space: Workspace) -> bool:
    """Whether all births are equal, and the points few enough to be taken one by one."""
    for points, count in ((space.sources, n), (space.sinks, m)):
        for row in range(count):
            if points[row, BIRTH] != space.sources[0, BIRTH]:
                return False
        if _mass(points, count) >= 16 * count:
            return False
    return True


@inlined_kernel
def _alignment_cost(n: int, m: int, norm: Norm, space: Workspace) -> float:
    """The matching cost for equal births: matches never cross, so it is an edit distance."""
    sources, sinks, best = space.sources, space.sinks, space.line
    best[0], end = 0.0, 0
    for j in range(m):
        for _ in range(int(sinks[j, COUNT])):
            best[end + 1] = best[end] + _to_diagonal(sinks, j, norm)
            end += 1
    for i in range(n):
        alone = _to_diagonal(sources, i, norm)
        for _ in range(int(sources[i, COUNT])):
            corner, at = best[0], 0
            left = best[0] = corner + alone
            for j in range(m):
                matched = _power(abs(sources[i, DEATH] - sinks[j, DEATH]), norm)
                other_alone = _to_diagonal(sinks, j, norm)
                for _ in range(int(sinks[j, COUNT])):
                    at += 1
                    left = min(min(corner + matched, best[at] + alone), left + other_alone)
                    corner, best[at] = best[at], left
    return float(best[end])


@inlined_kernel
def _transport_cost(n: int, m: int, norm: Norm, refunds: bool, space: Workspace) -> float:
    """The cost of the optimal transport from the sources to the sinks or the diagonal (sink m).

    With `refunds`, a sink's way to the diagonal is taken off the cost of filling it, so that sinks
    may stay empty. That is faster, but small costs can be lost in the difference. Otherwise the
    diagonal is also source n, and fills the sinks that are left.
    """
    sources, sinks, costs, flows = space.sources, space.sinks, space.costs, space.flows
    width, height = m + 1, n if refunds else n + 1
    sinks[m, COUNT] = _mass(sources, n)
    for j in range(width):
        space.prices[j] = 0.0
    for i in range(n):
        for j in range(m):
            refund = _to_diagonal(sinks, j, norm) if refunds else 0.0
            costs[i * width + j] = _between(sources, i, sinks, j, norm) - refund
        costs[i * width + m] = _to_diagonal(sources, i, norm)
    if height > n:
        sources[n, COUNT] = _mass(sinks, m)
        for j in range(m):
            costs[n * width + j] = _to_diagonal(sinks, j, norm)
        costs[n * width + m] = 0.0
    for cell in range(height * width):
        flows[cell] = 0.0
    for source in range(height):
        while sources[source, COUNT] > 0:
            _ship(source, _cheapest_path(source, width, space), width, space)

    total = _cost_alone(sinks, m, norm)
    for i in range(height):
        for j in range(width):
            paid = costs[i * width + j]
            if refunds and j < m:
                paid = _between(sources, i, sinks, j, norm)
            total += flows[i * width + j] * paid if flows[i * width + j] > 0 else 0.0
    return total


@inlined_kernel
def _cheapest_path(source: int, width: int, space: Workspace) -> int:
    """Dijkstra's search for the nearest sink with room, undoing earlier shipments on the way."""
    costs, prices, lengths, settled = space.costs, space.prices, space.lengths, space.settled
    sink = width - 1
    for j in range(width - 1, -1, -1):
        lengths[j] = costs[source * width + j] - prices[j]
        space.reached_from[j] = source
        settled[j] = False
        sink = j if lengths[j] < lengths[sink] else sink
    if space.sinks[sink, COUNT] > 0:
        return sink
    for i in range(source):
        space.reached_through[i] = -1
    while space.sinks[sink, COUNT] == 0:
        settled[sink] = True
        for i in range(source):
            if space.flows[i * width + sink] > 0 and space.reached_through[i] < 0:
                space.reached_through[i] = sink
                base = lengths[sink] - (costs[i * width + sink] - prices[sink])
                for j in range(width):
                    length = base + costs[i * width + j] - prices[j]
                    if length < lengths[j] and not settled[j]:
                        lengths[j] = length
                        space.reached_from[j] = i
        shortest = np.inf
        for j in range(width - 1, -1, -1):
            if not settled[j] and lengths[j] < shortest:
                sink, shortest = j, lengths[j]
    for j in range(width):
        if settled[j]:
            prices[j] += lengths[j] - lengths[sink]
    return sink


@inlined_kernel
def _ship(source: int, sink: int, width: int, space: Workspace) -> None:
    """Augment the flow along the shortest path to `sink`, by the path's bottleneck capacity."""
    flows = space.flows
    amount = min(space.sources[source, COUNT], space.sinks[sink, COUNT])
    i = space.reached_from[sink]
    while i != source:
        j = space.reached_through[i]
        amount = min(amount, flows[i * width + j])
        i = space.reached_from[j]
    space.sources[source, COUNT] -= amount
    space.sinks[sink, COUNT] -= amount
    i = space.reached_from[sink]
    flows[i * width + sink] += amount
    while i != source:
        j = space.reached_through[i]
        flows[i * width + j] -= amount
        i = space.reached_from[j]
        flows[i * width + j] += amount
