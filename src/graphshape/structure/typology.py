"""Naming the shape of a ring, and its members' roles."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import networkx as nx

TYPOLOGIES = (
    "fan-in",
    "fan-out",
    "cycle",
    "scatter-gather",
    "chain",
    "gather-scatter",
    "bipartite",
    "stack",
)
LAYERED = 0.8, 0.7  # what a link counts for in two layers, and in more, which fit almost anything
FEWEST_AT_HUB = 3


def typology_of(links: Iterable[tuple[Any, Any]]) -> str:
    """Return the typology whose ideal form explains most of these senders and receivers.

    A stray or missing link seldom changes it. Ties go to the first in `TYPOLOGIES`.

    >>> typology_of([("a", "b"), ("a", "c"), ("b", "d"), ("c", "d")])
    'scatter-gather'
    """
    network = nx.DiGraph([link for link in links if link[0] != link[1]])
    degrees = [(len(network.pred[node]), len(network.succ[node])) for node in network]
    parts = nx.condensation(network)
    sizes = {part: len(members) for part, members in parts.nodes(data="members")}
    longest: dict[int, int] = {}
    for part in nx.topological_sort(parts):
        longest[part] = sizes[part] + max((longest[p] for p in parts.pred[part]), default=0)
    routes = Counter(
        (first, last)
        for middle in network
        for first in network.pred[middle]
        for last in network.succ[middle]
        if first != last
    )
    middles, looped = max(routes.values(), default=0), max(sizes.values(), default=0)
    surplus = {
        node: sent - received for node, (received, sent) in zip(network, degrees, strict=True)
    }
    direct = sum(surplus[a] > 0 > surplus[b] for a, b in network.edges)
    # One payment against the flow of a fan is likelier a stray one than a second stage.
    both_ways = [a + b - 1.2 * (min(a, b) == 1 < max(a, b) / 3) for a, b in degrees if a and b]
    explained = (
        max((received for received, _ in degrees), default=0),
        max((sent for _, sent in degrees), default=0),
        looped * (looped > 2),
        2 * middles * (middles > 1),
        max(longest.values(), default=0) - 1,
        max(both_ways, default=0),
        LAYERED[0] * direct,
        LAYERED[1] * len(network.edges) * (2 * len(routes) > len(network) / 3),
    )
    return TYPOLOGIES[explained.index(max(explained))]


def role_of(senders: int, receivers: int) -> str:
    """Return the role of a member with so many senders and receivers within its ring."""
    if senders >= FEWEST_AT_HUB or receivers >= FEWEST_AT_HUB:
        return "collector" if receivers <= 1 else "distributor" if senders <= 1 else "hub"
    return "intermediary" if senders and receivers else "origin" if receivers else "destination"
