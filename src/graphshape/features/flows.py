"""Statistics of each node's transfers."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from graphshape.features.encoding import TableEncoder
from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.memos import memo_names
from graphshape.features.store import FeatureStore, cached
from graphshape.features.timing import Windows
from graphshape.graph import Graph
from graphshape.graph.history import has_dates
from graphshape.runtime.errors import InputError
from graphshape.runtime.progress import step
from graphshape.structure.aggregates import SUMMARIES, groups_of, summarise
from graphshape.structure.centrality import pagerank, side_by_side
from graphshape.structure.flows import flow_statistics
from graphshape.structure.timeline import time_span
from graphshape.structure.transfer_statistics import transfer_statistics

MEANINGS = {
    "degree": Meaning("number of partners"),
    "in_degree": Meaning("number of senders"),
    "out_degree": Meaning("number of receivers"),
    "balance": Meaning("balance of received over sent, from -1 to 1"),
    "reciprocity": Meaning("share of partners linked both ways"),
    "repeats": Meaning("transfers per partner"),
    "self_transfers": Meaning("transfers to itself"),
    "pagerank": Meaning("PageRank, where 1 is average"),
    "time_span": Meaning("time from first to last transfer", "time"),
    "only_sends": Meaning("share that only send"),
    "only_receives": Meaning("share that only receive"),
    "passes_on": Meaning("share that both receive and send"),
}
for name, interval in (
    ("gap", "gap{} between transfers"),
    ("wait", "wait{} from receiving to sending"),
):
    MEANINGS[f"{name}_spread"] = Meaning(f"spread of {interval.format('s')}", "time")
    for prefix, word in ("mean", "mean"), ("min", "shortest"), ("max", "longest"):
        MEANINGS[f"{prefix}_{name}"] = Meaning(f"{word} {interval.format('')}", "time")
for name, word in zip(SUMMARIES, ("mean", "spread of the", "least", "greatest"), strict=True):
    MEANINGS[f"{name}_neighbour_degree"] = Meaning(f"{word} number of a partner's partners")
GROWING = (
    "in_transfers",
    "out_transfers",
    "self_transfers",
    "in_amount",
    "out_amount",
    "time_span",
)
SAME_PERIOD = 0.15  # the log of a ratio of lengths
DIRECTIONS = {"in": "received", "out": "sent"}
BY_DIRECTION = {
    "transfers": Meaning("number of transfers {}"),
    "amount": Meaning("total amount {}", "amount"),
    "mean_amount": Meaning("mean amount {}", "amount"),
    "min_amount": Meaning("smallest amount {}", "amount"),
    "max_amount": Meaning("largest amount {}", "amount"),
    "amount_spread": Meaning("usual difference between two amounts {}", "factor"),
    "first_time": Meaning("time of the first transfer {}, from 0 at the graph's start to 1"),
    "last_time": Meaning("time of the last transfer {}, from 0 at the graph's start to 1"),
    "negative_share": Meaning("share of negative amounts {}"),
    "mean_repeats": Meaning("transfers {} per partner"),
    "max_repeats": Meaning("most transfers {} with one partner"),
}


@cached
def node_flows(store: FeatureStore) -> pd.DataFrame:
    """Return `structure.flow_statistics` of all nodes."""
    return flow_statistics(store.task.graph)


@cached
def fit_period(store: FeatureStore) -> Windows:
    """Return the length of a ledger's period, to two digits. Counts are per that length."""
    graph = store.task.graph
    unit = 86_400 if has_dates(graph) else 1
    length = unit * float(f"{time_span(graph) / unit:.2g}") * store.task.rows_are_nodes
    return Windows([length] if length else [], has_dates(graph))


def as_rates(store: FeatureStore, table: pd.DataFrame, period: Windows) -> pd.DataFrame:
    """Return the table with what grows in time scaled to the fitted period, if this one differs."""
    if not period.lengths or not (span := time_span(store.task.graph)):
        return table
    if abs(np.log(factor := period.lengths[0] / span)) < SAME_PERIOD:
        return table
    return table.assign(**{name: table[name] * factor for name in GROWING if name in table})


@cached
def edge_encoder(store: FeatureStore) -> TableEncoder | None:
    """Fit the encoder of the transfers' own columns but memos; `None` if there are none."""
    columns, memos = store.task.graph.transfers.features, memo_names(store)
    if columns is None or len(memos) == columns.shape[1]:
        return None
    return TableEncoder.fit(columns.drop(columns=memos))


def edge_column_names(encoder: TableEncoder | None) -> list[str]:
    sources = [f"{name} {flag}".strip() for name, flag in encoder.sources] if encoder else []
    return [f"{direction}_edges: {source}" for direction in DIRECTIONS for source in sources]


def edge_column_means(graph: Graph, encoder: TableEncoder) -> pd.DataFrame:
    """Return the mean encoded columns of each node's incoming transfers, then of its outgoing."""
    if graph.arcs.features is None:
        raise InputError("The model was fitted with edge features, and this graph has none.")
    values, sides = encoder(graph.arcs.features), (graph.arcs.target, graph.arcs.source)
    means = np.hstack([summarise(groups_of(ends, graph.n_nodes), values)[:, 0] for ends in sides])
    means = np.nan_to_num(means).round(6)  # the order of a sum must not show
    return pd.DataFrame(means, graph.ids, edge_column_names(encoder))


def neighbour_degrees(graph: Graph) -> pd.DataFrame:
    """Return summaries of the degrees of each node's neighbours; 0 if it has none."""
    summaries = summarise(graph.symmetrised, np.diff(graph.symmetrised.indptr)[:, None])[..., 0]
    names = [f"{summary}_neighbour_degree" for summary in SUMMARIES]
    return pd.DataFrame(np.nan_to_num(summaries), graph.ids, names)


@dataclass(frozen=True)
class FlowState:
    """`with_roles` adds whether a node only sends or receives, and its neighbours' degrees."""

    edge_encoder: TableEncoder | None
    with_roles: bool
    period: Windows = field(default_factory=lambda: Windows([], False))
    teleport: float = 0.15


class Flows(FeatureFamily):
    """Counts, amounts and gaps in time, PageRank as a multiple of the mean, and edge columns."""

    key, kind, state_type = "flows", "flow", FlowState

    def fit(self, store: FeatureStore) -> FlowState:
        # Where rows are nodes, the degrees and the pooling over neighbours say the same as roles.
        return FlowState(edge_encoder(store), not store.task.rows_are_nodes, fit_period(store))

    def transform(self, store: FeatureStore, state: FlowState, rows: slice) -> pd.DataFrame:
        step("Describing each node's flows")
        (graph, offsets), flows = side_by_side(store.task.data), node_flows(store)
        ranks = pagerank(store.task.data, state.teleport) * np.diff(offsets).repeat(
            np.diff(offsets)
        )
        parts = [
            as_rates(store, flows, state.period),
            transfer_statistics(graph).assign(pagerank=ranks.round(6)),
        ]
        if state.edge_encoder is not None:
            parts.append(edge_column_means(graph, state.edge_encoder))
        if state.with_roles:
            receives, sends = flows["in_degree"] > 0, flows["out_degree"] > 0
            roles = {"only_sends": sends & ~receives, "only_receives": receives & ~sends}
            parts.append(pd.DataFrame(roles | {"passes_on": sends & receives}, dtype=float))
            parts.append(neighbour_degrees(graph))
        return pd.concat(parts, axis=1).iloc[rows]

    def describe(self, name: str, state: Any = None) -> Meaning:
        if name in GROWING and state is not None and state.period.lengths:
            text, unit = self.describe(name)
            return Meaning(f"{text}, per {state.period.in_words(0)}", unit)
        direction, _, rest = name.partition("_")
        if name in MEANINGS or direction not in DIRECTIONS:
            return MEANINGS.get(name) or super().describe(name, state)
        verb = DIRECTIONS[direction]
        if rest in BY_DIRECTION:
            return BY_DIRECTION[rest]._replace(text=BY_DIRECTION[rest].text.format(verb))
        return Meaning(f"{rest.removeprefix('edges: ')} (scaled mean over transfers {verb})")
