"""The nodes and transfers that an explanation lists, and the part of the graph that it draws."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphshape.explain.removal import effects_of_removal
from graphshape.graph import Graph, GraphSet
from graphshape.learners.attribution import Attribution
from graphshape.structure.cycles import LONGEST_CYCLE, cycle_through
from graphshape.tasks.folds import UNKNOWN
from graphshape.topology.neighbourhoods import by_falling_degree

LEAST_EFFECT = 0.005  # anything smaller would be shown as 0.00
STATED = ["source", "target", "weight", "time", "amount", "currency", "reference"]
MOST_NODES, MOST_TRANSFERS, MOST_DRAWN, MOST_CITED = 5, 6, 20, 40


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


def around_node(
    case: Attribution, graph: Graph, known: np.ndarray, classes: np.ndarray, cited: list[np.ndarray]
) -> Details:
    """Return the neighbours and transfers that matter to a node, and its surroundings to draw.

    The drawing holds the transfers that its reasons have `cited`.
    """
    effects = pd.Series(case.nodes, dtype=float)
    effects = effects[effects > LEAST_EFFECT].nlargest(MOST_NODES)
    nodes = effects.index.to_numpy(dtype=np.int64)
    rows, weights = graph.transfers, graph.symmetrised[[case.row]]
    partners = weights.indices[np.argsort(-weights.data, kind="stable")]
    links = [np.intersect1d(graph.symmetrised[[node]].indices, partners)[:1] for node in nodes]
    beside = [graph.symmetrised[[node]].indices for node in nodes if node in partners]
    closing = pd.Series(np.concatenate([partners[:0], *beside])).loc[lambda seen: seen.duplicated()]
    cycle = _ends(
        graph,
        cycle_through(
            graph, case.row, range(3, LONGEST_CYCLE + 1 if graph.directed and not cited else 0)
        ),
    )
    drawn = _drawn(
        graph, cited, [[case.row], nodes], [cycle, *links, partners[: MOST_DRAWN // 2], closing[:4]]
    )
    labels = pd.Series(classes[known[drawn]], graph.ids[drawn], dtype=object)[
        known[drawn] != UNKNOWN
    ]
    scene = _among(graph, drawn, labels)

    touching = np.flatnonzero((rows.source == case.row) | (rows.target == case.row))
    incident = rows.take(touching)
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
    transfers = transfers_table(graph, touching[ranks.index])
    return Details(table, transfers, scene, graph.ids[case.row])


def before_transfer(graph: Graph, row: int) -> Details:
    """Return a transfer with the latest before it at each of its accounts, and those to draw."""
    rows = graph.transfers
    times = np.zeros(len(rows)) if rows.time is None else rows.time
    listed, drawn = [[row]], [[row]]
    for account in dict.fromkeys([rows.source[row], rows.target[row]]):
        near = np.flatnonzero((rows.source == account) | (rows.target == account))
        near = near[(near != row) & ((times[near] < times[row]) | (rows.time is None))]
        near = near[np.argsort(-times[near], kind="stable")]
        listed.append(near[: MOST_TRANSFERS // 2].tolist())
        drawn.append(near[: MOST_DRAWN // 2].tolist())
    shown = rows.take(pd.unique(np.concatenate(drawn).astype(np.int64)))
    ends, nodes = pd.factorize(np.append(shown.source, shown.target))
    scene = Graph(shown.between(*ends.reshape(2, -1)), None, graph.ids[nodes])
    receiver = pd.DataFrame({"id": graph.ids[[rows.target[row]]], "given": None, "effect": np.nan})
    table = transfers_table(graph, pd.unique(np.concatenate(listed).astype(np.int64)))
    return Details(receiver, table, scene, graph.ids[rows.source[row]])


def transfers_table(graph: Graph, rows: np.ndarray) -> pd.DataFrame:
    """Return these transfers as `graph.edges` does, and with their details."""
    transfers = graph.transfers.take(rows)
    ends = {"source": graph.ids[transfers.source], "target": graph.ids[transfers.target]}
    table = pd.DataFrame(ends | {"weight": transfers.amount})
    if transfers.time is not None:
        table["time"] = transfers.time
    others = pd.DataFrame(transfers.features).drop(columns=STATED, errors="ignore")
    return pd.concat([table, transfers.details, others], axis=1)


def _ends(graph: Graph, rows: np.ndarray) -> np.ndarray:
    return np.column_stack([graph.transfers.source[rows], graph.transfers.target[rows]]).ravel()


def _drawn(graph: Graph, cited: list[np.ndarray], first: list[Any], then: list[Any]) -> np.ndarray:
    """Return the nodes to draw: `first`, those of cited transfers while they fit, and the rest."""
    nodes = pd.unique(np.concatenate(first).astype(np.int64))
    for place, rows in enumerate(cited):
        more = pd.unique(np.append(nodes, _ends(graph, rows)))
        nodes = more[:MOST_CITED] if not place or len(more) <= MOST_DRAWN else nodes
    room = max(len(nodes) + 3, MOST_DRAWN // 2) if cited else MOST_DRAWN
    return pd.unique(np.concatenate([nodes, *then]).astype(np.int64))[:room]


def within_graph(
    case: Attribution,
    graph: Graph,
    logits: Callable[[GraphSet], np.ndarray] | None,
    cited: list[np.ndarray],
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
        transfers = transfers_table(graph, kept)
        first = np.concatenate([nodes.index, rows.source[kept], rows.target[kept]])
    busiest = by_falling_degree(graph)[: MOST_DRAWN // 4]
    heaviest = graph.transfers.take(np.argsort(-np.abs(graph.transfers.amount), kind="stable"))
    attached = np.isin(heaviest.source, busiest) | np.isin(heaviest.target, busiest)
    ends = np.column_stack([heaviest.source, heaviest.target])
    others = [busiest, ends[attached].ravel(), ends.ravel(), np.arange(graph.n_nodes)]
    drawn = _drawn(graph, cited, [first], others)
    return Details(table, transfers, _among(graph, drawn, None), None)


def _among(graph: Graph, nodes: np.ndarray, labels: pd.Series | None) -> Graph:
    places, rows = np.full(graph.n_nodes, -1), graph.transfers
    places[nodes] = np.arange(len(nodes))
    rows = rows.take(np.flatnonzero((places[rows.source] >= 0) & (places[rows.target] >= 0)))
    rows = rows.between(places[rows.source], places[rows.target])
    return Graph(rows, None, graph.ids[nodes], graph.directed, labels)
