"""Weisfeiler-Lehman colours: what a node's surroundings look like, round by round."""

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.graph import Graph
from graphshape.structure.flows import links


def refined_colours(graph: Graph, rounds: int, labels: pd.DataFrame | None = None) -> np.ndarray:
    """(rounds + 1, n) hashes that mean the same in every graph. Amounts play no part.

    A node starts from its row of `labels`. Each round joins its colour with those of the nodes
    that it sends to and, kept apart, of those that it receives from.

    >>> first, middle, last = refined_colours(Graph(np.eye(3, k=1), directed=False), 1)[1]
    >>> bool(first == last != middle)
    True
    """
    colours = np.ones((rounds + 1, graph.n_nodes), dtype=np.uint64)
    for name, values in [] if labels is None else labels.items():
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        words = np.array([f"{name}={value}" for value in distinct], dtype=object)
        colours[0] += pd.util.hash_array(words)[codes]
    outgoing = sparse.csr_array(links(graph), dtype=np.uint64)
    for number in range(1, rounds + 1):
        mixed = pd.util.hash_array(colours[number - 1])
        sent_to = outgoing @ mixed  # sums wrap around, and know no order
        received_from = outgoing.T @ mixed if graph.directed else sent_to
        for part in (sent_to, received_from):
            mixed = pd.util.hash_array(mixed + np.uint64(1)) + part
        colours[number] = mixed
    return colours
