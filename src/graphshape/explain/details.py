"""The nodes and transfers that an explanation lists, and the part of the graph that it draws."""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphshape.explain.removal import effects_of_removal
from graphshape.graph import Graph, GraphSet
from graphshape.learners.attribution import Attribution
from graphshape.structure.cycles import LONGEST_CYCLE, STEPS_PER_NODE
from graphshape.tasks.folds import UNKNOWN
from graphshape.topology.neighbourhoods import by_falling_degree

LEAST_EFFECT = 0.005  # anything smaller would be shown as 0.00
MOST_NODES, MOST_TRANSFERS, MOST_DRAWN = 5, 6, 20


class Details(NamedTuple):
    """The attributes of `Explanation` with the same names."""

    nodes: pd.DataFrame
    transfers: pd.DataFrame
    scene: Graph | None
    centre: Any


NO_DETAILS = Details(
    pd.DataFrame(columns=["id", "given", "effect"]),
    pd.DataFrame(columns=["source", "target", "weight"]),
    None,
    None,
)


def around_node(case: Attribution, graph: Graph, known: np.ndarray, classes: np.ndarray) -> Details:
    """Return the neighbours and transfers that matter to a node, and its surroundings to draw."""
    effects = pd.Series(case.nodes, dtype=float)
    effects = effects[effects > LEAST_EFFECT].nlargest(MOST_NODES)
    nodes = effects.index.to_numpy(dtype=np.int64)
    rows, weights = graph.transfers, graph.symmetrised[[case.row]]
    partners = weights.indices[np.argsort(-weights.data, kind="stable")]
    links = [np.intersect1d(graph.symmetrised[[node]].indices, partners)[:1] for node in nodes]
    beside = [graph.symmetrised[[node]].indices for node in nodes if node in partners]
    closing = pd.Series(np.concatenate([partners[:0], *beside])).loc[lambda seen: seen.duplicated()]
    wanted = [
        [case.row],
        nodes,
        _shortest_cycle(graph, case.row),
        *links,
        partners[: MOST_DRAWN // 2],
        closing[:4],
    ]
    drawn = pd.unique(np.concatenate(wanted).astype(np.int64))[:MOST_DRAWN]
    labels = pd.Series(classes[known[drawn]], graph.ids[drawn], dtype=object)[
        known[drawn] != UNKNOWN
    ]
    scene = _among(graph, drawn, labels)

    touches = (rows.source == case.row) | (rows.target == case.row)
    incident = rows.take(np.flatnonzero(touches))
    others = incident.source + incident.target - case.row
    shares = np.abs(incident.amount) / np.maximum(
        pd.Series(np.abs(incident.amount)).groupby(others).transform("sum"), 1e-300
    )
    ranks = (shares * effects.reindex(others).to_numpy()).dropna().nlargest(MOST_TRANSFERS)
    table = pd.DataFrame(
        {
            "id": graph.ids[nodes],
            "given": labels.reindex(graph.ids[nodes]).to_numpy(),
            "effect": effects.to_numpy(),
        }
    )
    transfers = Graph(incident.take(ranks.index.to_numpy()), None, graph.ids, graph.directed).edges
    return Details(table, transfers, scene, graph.ids[case.row])


def _shortest_cycle(graph: Graph, origin: int) -> list[int]:
    """Return the other nodes of a shortest directed cycle of 3 or more, if one is found soon."""
    matrix, paths, seen = graph.adjacency, deque([[origin]]), {origin}
    while graph.directed and paths and len(seen) < STEPS_PER_NODE:
        path = paths.popleft()
        receivers = matrix.indices[matrix.indptr[path[-1]] : matrix.indptr[path[-1] + 1]]
        if len(path) > 2 and origin in receivers:
            return path[1:]
        if len(path) < LONGEST_CYCLE:
            paths += [[*path, node] for node in receivers.tolist() if node not in seen]
            seen.update(receivers.tolist())
    return []


def within_graph(
    case: Attribution, graph: Graph, logits: Callable[[GraphSet], np.ndarray] | None
) -> Details:
    """Return a graph's core to draw and, given the model's `logits`, the parts that matter."""
    table, transfers, first = *NO_DETAILS[:2], np.empty(0, dtype=np.int64)
    if logits is not None:
        effects = effects_of_removal(graph, lambda versions: logits(versions) @ case.direction)
        nodes, pairs = (e[e > LEAST_EFFECT] for e in effects)
        nodes, rows = nodes.nlargest(MOST_NODES), graph.transfers
        table = pd.DataFrame(
            {"id": graph.ids[nodes.index], "given": None, "effect": nodes.to_numpy()}
        )
        ranked = pd.DataFrame(
            {"effect": pairs.reindex(rows.pair_keys()).to_numpy(), "size": np.abs(rows.amount)}
        )
        kept = ranked.dropna().nlargest(MOST_TRANSFERS, ["effect", "size"]).index.to_numpy()
        transfers = graph.edges.iloc[kept].reset_index(drop=True)
        first = np.concatenate([nodes.index, rows.source[kept], rows.target[kept]])
    busiest = by_falling_degree(graph)[: MOST_DRAWN // 4]
    heaviest = graph.transfers.take(np.argsort(-np.abs(graph.transfers.amount), kind="stable"))
    attached = np.isin(heaviest.source, busiest) | np.isin(heaviest.target, busiest)
    ends = np.column_stack([heaviest.source, heaviest.target])
    wanted = [first, busiest, ends[attached].ravel(), ends.ravel(), np.arange(graph.n_nodes)]
    drawn = pd.unique(np.concatenate(wanted).astype(np.int64))[:MOST_DRAWN]
    return Details(table, transfers, _among(graph, drawn, None), None)


def _among(graph: Graph, nodes: np.ndarray, labels: pd.Series | None) -> Graph:
    places, rows = np.full(graph.n_nodes, -1), graph.transfers
    places[nodes] = np.arange(len(nodes))
    rows = rows.take(np.flatnonzero((places[rows.source] >= 0) & (places[rows.target] >= 0)))
    rows = rows.between(places[rows.source], places[rows.target])
    return Graph(rows, None, graph.ids[nodes], graph.directed, labels)
