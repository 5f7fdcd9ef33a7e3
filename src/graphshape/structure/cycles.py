"""Triangles and short directed cycles."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.graph import Graph
from graphshape.runtime.compiled import inner_kernel, kernel
from graphshape.runtime.parallel import map_chunks
from graphshape.structure.flows import links
from graphshape.topology.neighbourhoods import Skeleton, skeleton_of

LONGEST_CYCLE = 12
STEPS_PER_NODE = 1500


def shared_neighbours(graph: Graph) -> sparse.csr_array:
    """(n, n) laid out as `graph.symmetrised`: the number of triangles that each edge lies in.

    >>> shared_neighbours(Graph(np.ones((4, 4)))).data.tolist() == [2] * 12
    True
    """
    matrix, skeleton = graph.symmetrised, skeleton_of(graph)
    counts, entry_of = np.zeros(matrix.nnz), np.full(graph.n_nodes, -1)
    # A triangle is counted at three edges, which threads would race for.
    map_chunks(lambda *span: _count_triangles(skeleton, *span, entry_of, counts), len(entry_of), 1)
    one_way = sparse.csr_array((counts, matrix.indices, matrix.indptr), matrix.shape)
    return sparse.csr_array(
        (counts + one_way.T.tocsr().data, matrix.indices, matrix.indptr), matrix.shape
    )


@inner_kernel
def _count_triangles(
    skeleton: Skeleton, start: int, stop: int, entry_of: np.ndarray, counts: np.ndarray
) -> None:
    starts, stops, neighbours, positions = skeleton
    for node in range(start, stop):
        owned = range(starts[node], stops[node])
        for entry in owned:
            entry_of[neighbours[entry]] = entry
        for first in owned:
            for second in range(starts[neighbours[first]], stops[neighbours[first]]):
                third = entry_of[neighbours[second]]
                if third >= 0:
                    counts[positions[first]] += 1
                    counts[positions[second]] += 1
                    counts[positions[third]] += 1
        for entry in owned:
            entry_of[neighbours[entry]] = -1


def cycle_through(graph: Graph, origin: int, lengths: Iterable[int]) -> np.ndarray:
    """Return the transfers along a cycle through a node, of the first length that is found.

    Each step is its pair's largest transfer. The search is bounded, and may return none.

    >>> cycle_through(Graph(np.roll(np.eye(4), 1, axis=1)), 2, [3, 4]).tolist()
    [2, 3, 0, 1]
    """
    for length in lengths:
        if path := _cycle_of(graph.adjacency, origin, length):
            return np.array([_largest_transfer(graph, *pair) for pair in pairwise([*path, origin])])
    return np.empty(0, dtype=np.int64)


def _cycle_of(matrix: sparse.csr_array, origin: int, length: int) -> list[int]:
    paths, steps = [[origin]], 0
    while paths and steps < 2 * STEPS_PER_NODE:
        path = paths.pop()
        receivers = matrix.indices[matrix.indptr[path[-1]] : matrix.indptr[path[-1] + 1]]
        if len(path) == length and origin in receivers:
            return path
        if len(path) < length:
            paths += [
                [*path, node] for node in receivers[:STEPS_PER_NODE].tolist() if node not in path
            ]
        steps += 1
    return []


def _largest_transfer(graph: Graph, sender: int, receiver: int) -> int:
    transfers = graph.transfers  # they are sorted by their ends
    ends = np.array([sender, receiver] if graph.directed else sorted([sender, receiver]), np.int32)
    start, stop = (transfers.source.searchsorted(ends[0], side) for side in ("left", "right"))
    rows = start + np.flatnonzero(transfers.target[start:stop] == ends[1])
    return int(rows[np.abs(transfers.amount[rows]).argmax()])


def cycle_counts(graph: Graph) -> pd.DataFrame:
    """The simple cycles through each node that follow the edges' direction, by their length.

    Each node is searched as deep as 1,500 steps allow, up to cycles of 12 nodes. A count that is
    out of reach is NaN, and so is `shortest_cycle` where none was found. `longer_cycles` counts
    those found with six nodes or more.

    >>> cycle_counts(Graph(np.roll(np.eye(4), 1, axis=1))).iloc[0].tolist()
    [0.0, 1.0, 0.0, 0.0, 4.0]
    """
    out = links(graph)
    back = out.T.tocsr()
    walks, steps, depths = np.ones(graph.n_nodes), 0, np.zeros(graph.n_nodes, dtype=np.int64)
    for _ in range(LONGEST_CYCLE - 1):
        walks = out @ walks
        steps = steps + walks
        depths += steps <= STEPS_PER_NODE
    parts = out.indptr, out.indices, back.indptr, back.indices, depths
    chunks = map_chunks(lambda *span: _cycles(*parts, *span), graph.n_nodes, None, 16384)
    counts = np.concatenate(chunks)
    counts /= 1 if graph.directed else 2
    columns = {f"{k}_cycles": np.where(depths >= k - 1, counts[:, k], np.nan) for k in (3, 4, 5)}
    columns["longer_cycles"] = np.where(depths >= 5, counts[:, 6:].sum(axis=1), np.nan)
    columns["shortest_cycle"] = np.where(counts.any(axis=1), (counts > 0).argmax(axis=1), np.nan)
    return pd.DataFrame(columns, index=graph.ids, dtype=np.float64)


@kernel
def _cycles(
    starts: np.ndarray,
    targets: np.ndarray,
    back_starts: np.ndarray,
    sources: np.ndarray,
    depths: np.ndarray,
    start: int,
    stop: int,
) -> np.ndarray:
    counts = np.zeros((stop - start, LONGEST_CYCLE + 1), np.float32)
    closes, on_path = np.zeros(len(depths), np.bool_), np.zeros(len(depths), np.bool_)
    path, next_entry = np.empty(LONGEST_CYCLE, np.int64), np.empty(LONGEST_CYCLE, np.int64)
    for origin in range(start, stop):
        senders = sources[back_starts[origin] : back_starts[origin + 1]]
        if depths[origin] < 2 or not len(senders):
            continue
        for node in senders:
            closes[node] = True
        depth, path[0], next_entry[0], on_path[origin] = 0, origin, starts[origin], True
        while depth >= 0:
            if next_entry[depth] == starts[path[depth] + 1]:
                on_path[path[depth]] = False
                depth -= 1
                continue
            node = targets[next_entry[depth]]
            next_entry[depth] += 1
            if on_path[node]:
                continue
            if closes[node] and depth >= 1:
                counts[origin - start, depth + 2] += 1
            if depth + 1 < depths[origin]:
                depth += 1
                path[depth], next_entry[depth], on_path[node] = node, starts[node], True
        for node in senders:
            closes[node] = False
    return counts
