"""Which nodes and transfers matter to a whole graph, found by predicting without each."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from graphshape.graph import Graph, GraphSet
from graphshape.topology.neighbourhoods import by_falling_degree

MOST_TRIED = 12  # nodes, and as many linked pairs
MOST_TRANSFERS_COPIED = 2_000_000


def effects_of_removal(
    graph: Graph, log_odds: Callable[[GraphSet], np.ndarray]
) -> tuple[pd.Series, pd.Series]:
    """Return how far the log odds fall without each best linked node, and each heaviest pair.

    The first is indexed by position, the second by `Transfers.pair_keys`.
    """
    rows, keys = graph.transfers, graph.transfers.pair_keys()
    count = int(np.clip(MOST_TRANSFERS_COPIED // (2 * len(rows) + 1), 1, MOST_TRIED))
    nodes = by_falling_degree(graph)[: count * (graph.n_nodes > 1)]
    pairs = pd.Series(np.abs(rows.amount)).groupby(keys).sum().nlargest(count).index
    versions = [graph, *(_without_node(graph, node) for node in nodes)]
    versions += [
        Graph(rows.take(keys != pair), graph.features, graph.ids, graph.directed) for pair in pairs
    ]
    whole, *others = log_odds(GraphSet(versions))
    falls = whole - np.array(others)
    return pd.Series(falls[: len(nodes)], nodes), pd.Series(falls[len(nodes) :], pairs)


def _without_node(graph: Graph, node: int) -> Graph:
    rows, stays = graph.transfers, np.arange(graph.n_nodes) != node
    rows = rows.take(stays[rows.source] & stays[rows.target])
    rows = rows.between(rows.source - (rows.source > node), rows.target - (rows.target > node))
    features = None if graph.features is None else graph.features[stays]
    return Graph(rows, features, graph.ids[stays], graph.directed)
