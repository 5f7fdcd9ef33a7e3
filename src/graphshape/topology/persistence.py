"""The compiled loop from neighbourhoods to diagrams, on buffers that are allocated once."""

from typing import NamedTuple

import numpy as np

from graphshape.runtime.compiled import ZERO, inlined_kernel, inner_kernel, kernel, with_room
from graphshape.topology.annotations import OUT_OF_ROOM, Annotations, annotation_buffers
from graphshape.topology.components import LOW, components
from graphshape.topology.filtrations import BY_EDGE, BY_NODE, Filtration
from graphshape.topology.holes import Complex, complex_buffers, drop_leaves, holes
from graphshape.topology.neighbourhoods import (
    STRIDE,
    Edges,
    Skeleton,
    gather,
    inner_edges,
    release,
)


class Buffers(NamedTuple):
    places: np.ndarray  # per node of the graph; the next four are per member
    members: np.ndarray
    degrees: np.ndarray
    births: np.ndarray
    parents: np.ndarray
    edges: Edges
    keys: np.ndarray
    points: np.ndarray
    spare: np.ndarray
    bins: np.ndarray


@inlined_kernel
def _assign_levels(
    skeleton: Skeleton,
    filtration: Filtration,
    members: np.ndarray,
    size: int,
    edges: Edges,
    keys: np.ndarray,
    degrees: np.ndarray,
    births: np.ndarray,
) -> int:
    """Fill in the degrees, the nodes' levels and the edges' keys; return the highest level."""
    for node in range(size):
        degrees[node] = 0
    for row in range(len(keys)):
        degrees[edges.owners[row]] += 1
        degrees[edges.others[row]] += 1
    top = 0
    if filtration.kind == BY_EDGE:
        for node in range(size):
            births[node] = 0
        for row in range(len(keys)):
            level = filtration.levels[skeleton.positions[edges.entries[row]]]
            keys[row] = np.int64(level) << 32 | row
            top = max(top, level)
        return top
    for node in range(size):
        births[node] = (
            filtration.levels[members[node]] if filtration.kind == BY_NODE else degrees[node]
        )
        top = max(top, births[node])
    for row in range(len(keys)):
        keys[row] = np.int64(max(births[edges.owners[row]], births[edges.others[row]])) << 32 | row
    return top


@inlined_kernel
def _sort_half(
    keys: np.ndarray, count: int, shift: int, top: int, spare: np.ndarray, bins: np.ndarray
) -> None:
    """Stable radix sort by the 32 bits at `shift`, which are at most `top`. `bins` holds 257."""
    while top > 0 and count > 1:
        n_bins = min(top, 255) + 1
        for digit in range(n_bins + 1):
            bins[digit] = 0
        for at in range(count):
            spare[at] = keys[at]
            bins[np.uint8(keys[at] >> shift) + np.uint64(1)] += 1
        for digit in range(1, n_bins):
            bins[digit] += bins[digit - 1]
        for at in range(count):
            byte = np.uint8(spare[at] >> shift)
            keys[bins[byte]] = spare[at]
            bins[byte] += 1
        top >>= 8
        shift += 8


@inlined_kernel
def _write_points(
    points: np.ndarray,
    count: int,
    never: int,
    repeats: np.ndarray,
    values: np.ndarray,
    rows: np.ndarray,
    used: int,
) -> int:
    """Append points as birth, death and multiplicity; return the new end of `rows`.

    They come in order of death, so sorting births by insertion has little to do.
    """
    runs = np.uint64(0)  # equal points mostly come together, and merge here without a branch
    run, last = 0, points[0]
    for at in range(count):
        is_new = points[at] != last
        runs += np.uint64(is_new)
        run, last = (not is_new) * run + 1, points[at]
        points[runs], repeats[runs] = last, run
    distinct = 0
    for at in range(np.int64(runs) + (count > 0)):
        point, run, place = points[at], repeats[at], distinct
        while place > 0 and points[place - 1] > point:
            place -= 1
        if place > 0 and points[place - 1] == point:
            repeats[place - 1] += run
            continue
        for later in range(distinct, place, -1):
            points[later], repeats[later] = points[later - 1], repeats[later - 1]
        points[place], repeats[place] = point, run
        distinct += 1
    for at in range(distinct):
        death = points[at] >> 32
        rows[used] = values[points[at] & LOW]
        rows[used + 1] = np.inf if death == never else values[death]
        rows[used + 2] = repeats[at]
        used += 3
    return used


@kernel
def diagram_rows(
    skeleton: Skeleton,
    centres: np.ndarray,
    hops: int,
    max_size: int,
    filtration: Filtration,
    dimension: int,
    is_stopped: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """How many rows each centre's diagram has, and all the rows, as `Diagrams` stores them."""
    most_edges = min(len(skeleton.neighbours), max_size * max_size) // 2 + 1
    by_node = np.empty((4, max_size), dtype=np.uint32)
    # A node that owns k edges has k neighbours of degree k or more, which bounds k.
    n_entries = len(skeleton.neighbours)
    most_owned = min(n_entries // 2, max_size * int(n_entries**0.5 + 1))
    ends = np.empty((3, most_owned + STRIDE), np.uint32)
    by_edge = np.empty((3, most_edges), np.int64)
    buffers = Buffers(
        np.zeros(len(skeleton.owned_stops), dtype=np.uint32),
        by_node[0],
        by_node[1],
        by_node[2],
        by_node[3],
        Edges(ends[0], ends[1], ends[2]),
        by_edge[0],
        by_edge[1],
        by_edge[2],
        np.empty(257, dtype=np.uint32),
    )
    lengths = np.empty(len(centres), dtype=np.int64)
    rows, done, used, n_terms = np.empty(48 * len(centres)), ZERO, ZERO, ZERO + 2**16
    added = complex_buffers(max_size * dimension, most_edges * dimension, is_stopped)
    while True:
        for_holes = added, annotation_buffers(most_edges * dimension, n_terms * dimension)
        task = skeleton, hops, max_size, filtration, dimension
        done, used, count = _fill_rows(task, centres, buffers, for_holes, lengths, rows, done, used)
        if done == len(centres) or is_stopped[0]:
            return lengths, rows[:used]
        if count == OUT_OF_ROOM:
            n_terms *= 4
        rows = with_room(rows, used, 3 * count)


@inner_kernel
def _fill_rows(
    task: tuple[Skeleton, int, int, Filtration, int],
    centres: np.ndarray,
    buffers: Buffers,
    for_holes: tuple[Complex, Annotations],
    lengths: np.ndarray,
    rows: np.ndarray,
    done: int,
    used: int,
) -> tuple[int, int, int]:
    """Compute diagrams from centre `done` on, until all are done or a buffer is full.

    Returns the new `done` and `used`, and how many points did not fit, or `OUT_OF_ROOM`.
    """
    skeleton, hops, max_size, filtration, dimension = task
    places, members, degrees, births, parents, edges, keys, points, spare, bins = buffers
    added, annotations = for_holes
    for at in range(done, len(centres)):
        size = gather(skeleton, centres[at], hops, max_size, members, places)
        order = keys[: inner_edges(skeleton, members, size, places, edges)]
        release(members, size, places)
        top = _assign_levels(skeleton, filtration, members, size, edges, order, degrees, births)
        never = top + 1
        if dimension == 1:
            order = keys[: drop_leaves(degrees, edges, order)]
        _sort_half(order, len(order), 32, top, spare, bins)
        if dimension == 0:
            count = components(births[:size], edges, order, never, parents, points)
        else:
            count = holes(degrees[:size], edges, order, never, parents, added, annotations, points)
        if count == OUT_OF_ROOM or used + 3 * count > len(rows):
            return at, used, count
        if count > 256:  # too many to sort by insertion
            _sort_half(points, count, 0, never, spare, bins)
            _sort_half(points, count, 32, never, spare, bins)
        stop = _write_points(points, count, never, spare, filtration.values, rows, used)
        lengths[at], used = (stop - used) // 3, stop
    return len(centres), used, 0
