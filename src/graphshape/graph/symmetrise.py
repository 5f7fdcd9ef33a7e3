"""The undirected graph under a table of transfers."""

import numpy as np

from graphshape.compiled import kernel


@kernel
def symmetrise(
    source: np.ndarray, target: np.ndarray, weight: np.ndarray, n_nodes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """CSR data, indices and offsets of W + W^T without self-loops; zero weights stay.

    Listing each node's transfers, then reading those lists in order, sorts without comparing.
    """
    starts = np.zeros(n_nodes + 1, dtype=np.uint32)
    for row in range(len(source)):
        starts[source[row] + 1] += 1
        starts[target[row] + 1] += 1
    for node in range(n_nodes):
        starts[node + 1] += starts[node]

    stops, touching = starts.copy(), np.empty(2 * len(source), dtype=np.uint32)
    for row in range(len(source)):
        for end in (source[row], target[row]):
            touching[stops[end]] = row
            stops[end] += 1

    stops, indices, data = starts.copy(), np.empty_like(touching), np.empty(len(touching))
    for node in range(n_nodes):
        for at in range(starts[node], starts[node + 1]):
            row = touching[at]
            other = np.uint32(source[row] + target[row] - node)
            if stops[other] > starts[other] and indices[stops[other] - 1] == node:
                data[stops[other] - 1] += weight[row]
            elif other != node:
                indices[stops[other]], data[stops[other]] = node, weight[row]
                stops[other] += 1

    used = 0
    for node in range(n_nodes):
        first, starts[node] = starts[node], used
        for at in range(first, stops[node]):
            indices[used], data[used] = indices[at], data[at]
            used += 1
    starts[n_nodes] = used
    return data[:used], indices[:used].view(np.int32), starts.view(np.int32)
