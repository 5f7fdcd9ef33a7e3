"""Each graph's nodes in order of importance, with no regard to how they are numbered."""

from typing import NamedTuple

import numpy as np

from graphshape.graph import Graph
from graphshape.runtime.compiled import inlined_kernel, inner_kernel, kernel
from graphshape.topology.hashing import mix

TOLERANCE = 1e-8  # relative; closer PageRanks or degrees are a tie
REFINEMENT_ROUNDS = 4
NO_LINK = -1.0


class Links(NamedTuple):
    """The symmetrised graph in CSR form, with the amounts each way, or `NO_LINK`."""

    starts: np.ndarray
    neighbours: np.ndarray
    sent: np.ndarray
    received: np.ndarray


class Ranking(NamedTuple):
    order: np.ndarray  # nodes, graph by graph, the most important first
    ranks: np.ndarray  # per node, the place in `order` of the first node that it ties with
    twins: np.ndarray  # per node, equal for tied nodes with the very same links; adjacent in order


def links_of(graph: Graph) -> Links:
    symmetric, one_way = graph.symmetrised, graph.adjacency
    links = Links(
        symmetric.indptr, symmetric.indices, np.empty(symmetric.nnz), np.empty(symmetric.nnz)
    )
    _fill_amounts(one_way.indptr, one_way.indices, one_way.data, links, symmetric.indptr.copy())
    return links


@inner_kernel
def _fill_amounts(
    starts: np.ndarray, targets: np.ndarray, amounts: np.ndarray, links: Links, mirrors: np.ndarray
) -> None:
    for node in range(len(starts) - 1):
        at = starts[node]
        for entry in range(links.starts[node], links.starts[node + 1]):
            other = links.neighbours[entry]
            while at < starts[node + 1] and targets[at] < other:
                at += 1
            is_linked = at < starts[node + 1] and targets[at] == other
            links.sent[entry] = links.received[mirrors[other]] = (
                amounts[at] if is_linked else NO_LINK
            )
            mirrors[other] += 1


@inlined_kernel
def _rounded(value: float) -> int:
    """A float's bits, without the last ones, which depend on the order of a sum."""
    return int((np.float64(value + 0.0).view(np.int64) + (1 << 23)) >> 24)


@inner_kernel
def add_to_digests(digests: np.ndarray, column: np.ndarray) -> None:
    for node in range(len(digests)):
        digests[node] = mix(digests[node] + _rounded(column[node]))


def rank_nodes(
    offsets: np.ndarray,
    links: Links,
    pagerank: np.ndarray,
    degree: np.ndarray,
    kinds: np.ndarray,
    contents: np.ndarray,
) -> Ranking:
    """Rank nodes by PageRank, then degree, then `kinds`, then colour refinement from `contents`.

    `kinds` and `contents` are digests of the nodes' attributes and of their other channels.
    """
    ranking = Ranking(np.arange(len(degree)), np.empty_like(kinds), np.empty_like(kinds))
    _rank(offsets, links, pagerank, degree, kinds, contents, ranking)
    return ranking


@kernel
def _rank(
    offsets: np.ndarray,
    links: Links,
    pagerank: np.ndarray,
    degree: np.ndarray,
    kinds: np.ndarray,
    contents: np.ndarray,
    ranking: Ranking,
) -> None:
    order, ranks, twins = ranking
    for graph in range(len(offsets) - 1):
        first, stop = offsets[graph], offsets[graph + 1]
        size = stop - first
        keys, colours, spare = np.empty(size), np.empty(size, np.int64), np.empty(size, np.int64)
        for node in range(first, stop):
            ranks[node] = first
        _split_ties(order, ranks, first, stop, pagerank[first:stop], TOLERANCE)
        _split_ties(order, ranks, first, stop, degree[first:stop], TOLERANCE)
        _split_ties(order, ranks, first, stop, _as_keys(kinds[first:stop], keys), 0.0)
        for node in range(first, stop):
            colours[node - first] = mix(ranks[node] - first) + contents[node]
        for _ in range(REFINEMENT_ROUNDS):
            _digest_links(links, first, colours, spare)
            for node in range(size):
                colours[node] = mix(colours[node]) + spare[node]
        _split_ties(order, ranks, first, stop, _as_keys(colours, keys), 0.0)
        for node in range(size):
            colours[node] = node
        _digest_links(links, first, colours, twins[first:stop])
        _split_ties(order, ranks, first, stop, _as_keys(twins[first:stop], keys), np.inf)


@kernel
def _as_keys(digests: np.ndarray, keys: np.ndarray) -> np.ndarray:
    for at in range(len(digests)):
        keys[at] = digests[at] >> 12 | 1
    return keys


@inlined_kernel
def _digest_links(links: Links, first: int, colours: np.ndarray, digests: np.ndarray) -> None:
    """For each node of a graph, a digest of its neighbours' colours and the amounts each way."""
    for node in range(len(colours)):
        total = 0
        for entry in range(links.starts[first + node], links.starts[first + node + 1]):
            amounts = mix(_rounded(links.sent[entry])) + _rounded(links.received[entry])
            total += mix(mix(colours[links.neighbours[entry] - first]) + amounts)
        digests[node] = total


@kernel
def _split_ties(
    order: np.ndarray, ranks: np.ndarray, first: int, stop: int, keys: np.ndarray, tolerance: float
) -> None:
    """Sort each run of tied nodes by falling key, and part it wherever keys differ enough."""
    start = first
    while start < stop:
        end, varies = start + 1, False
        while end < stop and ranks[order[end]] == start:
            varies |= keys[order[end] - first] != keys[order[start] - first]
            end += 1
        if varies:
            nodes, values = order[start:end].copy(), np.empty(end - start)
            for at in range(len(nodes)):
                values[at] = -keys[nodes[at] - first]
            rank, previous = start, np.nan
            for at, place in enumerate(np.argsort(values, kind="mergesort")):
                if values[place] - previous > tolerance * abs(previous):
                    rank = start + at
                order[start + at], ranks[nodes[place]], previous = nodes[place], rank, values[place]
        start = end
