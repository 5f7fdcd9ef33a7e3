"""What the search for rings, which reads no label, says of each account."""

import numpy as np
import pandas as pd

from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.store import FeatureStore, cached
from graphshape.features.timing import fit_windows, no_columns
from graphshape.runtime.ragged import flattened
from graphshape.structure.flow_groups import FlowGroups, flow_groups

ACCOUNTS_PER_GROUP, MOST_GROUPS = 3, 50_000
MEANINGS = {
    "group_surprise": Meaning("surprise of the groups of transfers that it is in"),
    "group_accounts": Meaning("accounts in its most surprising group"),
    "group_density": Meaning("transfers per account in its most surprising group"),
    "group_amount": Meaning("usual amount in its most surprising group", "amount"),
    "group_length": Meaning("length of its most surprising group", "time"),
}


@cached
def _groups(store: FeatureStore) -> tuple[FlowGroups, pd.Series]:
    """Return the groups, and by account the number of the first that holds it."""
    graph = store.task.graph
    found = flow_groups(graph, min(MOST_GROUPS, 1 + graph.n_nodes // ACCOUNTS_PER_GROUP))
    rows, owners = flattened(found.transfers)
    ends = np.append(graph.transfers.source[rows], graph.transfers.target[rows])
    return found, pd.Series(np.tile(owners, 2)).groupby(ends).min()


class Rings(FeatureFamily):
    """The groups of `scan`, in a ledger with times. Each ledger is judged by its own background."""

    key, kind, tasks, on_request = "rings", "flow", ("nodes",), True

    def fit(self, store: FeatureStore) -> bool:
        return bool(fit_windows(store).lengths)

    def transform(self, store: FeatureStore, state: bool, rows: slice) -> pd.DataFrame:
        if not state:
            return no_columns(store, rows)
        graph, (found, best) = store.task.graph, _groups(store)
        positions, owners = flattened(found.transfers)
        transfers = graph.transfers.take(positions)
        ends = pd.Series(np.append(transfers.source, transfers.target)).groupby(np.tile(owners, 2))
        times = pd.Series(transfers.time, range(len(owners)), float).groupby(owners)
        groups = {
            "group_accounts": ends.nunique(),
            "group_density": times.size() / ends.nunique(),
            "group_amount": pd.Series(np.abs(transfers.amount)).groupby(owners).median(),
            "group_length": times.max() - times.min(),
        }
        table = pd.DataFrame(groups).loc[best].set_axis(best.index).reindex(range(graph.n_nodes))
        table["group_surprise"] = np.log10(found.odds + 1e-3).clip(max=3.5) + 3
        return table.set_axis(graph.ids).iloc[rows]

    def subject(self, name: str) -> str:
        return "group"

    def describe(self, name: str, state: bool) -> Meaning:
        return MEANINGS[name]

    def evidence(self, store: FeatureStore, state: bool, name: str, node: int) -> np.ndarray:
        found, best = _groups(store)
        return found.transfers[best[node]] if node in best.index else np.empty(0, np.int64)
