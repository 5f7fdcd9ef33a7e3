"""Persistence in dimension 0, by union-find: where two components meet, the younger dies.

Filtration values are ranks here, called levels. Two 32-bit numbers share one integer so that
they sort together: an edge's key is `level << 32 | row`, and a point is `death << 32 | birth`.
"""

import numpy as np

from graphshape.runtime.compiled import inlined_kernel
from graphshape.topology.neighbourhoods import Edges

LOW = 0xFFFFFFFF


@inlined_kernel
def root(parents: np.ndarray, node: int) -> int:
    top = parents[parents[node]]  # two steps nearly always suffice, and cost no branch
    while parents[top] != top:
        parents[top] = parents[parents[top]]
        top = parents[top]
    parents[node] = top
    return top


@inlined_kernel
def components(
    births: np.ndarray,
    edges: Edges,
    order: np.ndarray,
    never: int,
    parents: np.ndarray,
    points: np.ndarray,
) -> int:
    """Fill `points` for a connected graph, in order of death, and count them."""
    size = len(births)
    for node in range(size):
        parents[node] = node
    count, merges = np.uint64(0), 0
    for key in order:
        first = root(parents, edges.owners[np.uint32(key)])
        second = root(parents, edges.others[np.uint32(key)])
        younger = max(births[first], births[second])
        # Nodes near the centre come first, and make roots that last.
        births[min(first, second)] = min(births[first], births[second])
        parents[max(first, second)] = min(first, second)
        points[count] = key & ~LOW | younger
        count += np.uint64((first != second) & (younger < key >> 32))
        merges += first != second
        if merges == size - 1:
            break
    points[count] = never << 32 | births[root(parents, 0)]
    return int(np.int64(count)) + 1
