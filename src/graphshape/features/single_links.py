"""Pairs of nodes with a single transfer between them, and how busy their ends are."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.store import FeatureStore, cached
from graphshape.features.timing import fit_windows, no_columns

MEANINGS = {
    "partners": "partners that it dealt with just once{}",
    "share": "share of its one-time partners that are{}",
    "onward": "one-time links between its one-time partners and others{}",
}


@cached
def single_links(store: FeatureStore) -> list[sparse.csr_array]:
    """Return (n, n) matrices of 1 where a node sent, received, or in all had a single transfer."""
    transfers, n_nodes = store.task.graph.transfers, len(store.task.ids)
    ones = (transfers.source != transfers.target).astype(np.float32)
    counts = sparse.csr_array((ones, (transfers.source, transfers.target)), (n_nodes, n_nodes))
    sent = (counts == 1).astype(np.float32)
    return [sent, sent.T.tocsr(), (counts + counts.T == 1).astype(np.float32)]


class SingleLinks(FeatureFamily):
    """Counts of one-time partners above each quantile of activity. It needs a ledger with times."""

    key, kind, tasks, per_node = "single links", "flow", ("nodes",), False

    def fit(self, store: FeatureStore) -> list[float]:
        return [0.0, 0.5, 0.75, 0.9] if fit_windows(store).lengths else []

    def transform(self, store: FeatureStore, state: list[float], rows: slice) -> pd.DataFrame:
        if not state:
            return no_columns(store, rows)
        graph, links, columns = store.task.graph, single_links(store)[2], {}
        ends = graph.transfers.source, graph.transfers.target
        ranks = stats.rankdata(sum(np.bincount(end, minlength=graph.n_nodes) for end in ends))
        for k, quantile in enumerate(state):
            is_busy = (ranks > quantile * graph.n_nodes).astype(np.float32)
            columns[f"single_partners_{k}"] = counts = links @ is_busy
            columns[f"single_onward_{k}"] = links @ (is_busy * counts)
            if k:
                columns[f"single_share_{k}"] = counts / np.maximum(columns["single_partners_0"], 1)
        return pd.DataFrame(columns, graph.ids).iloc[rows]

    def describe(self, name: str, state: Any) -> Meaning:
        _, measure, k = name.split("_")
        among = f" among the busiest {1 - state[int(k)]:.0%}" * (k != "0")
        return Meaning(MEANINGS[measure].format(among))

    def subject(self, name: str) -> str:
        return "single"
