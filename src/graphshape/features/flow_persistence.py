"""Persistent homology of each node's neighbourhood, as its edges enter by flow or by time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphshape import topology
from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.persistence import planned_reach
from graphshape.features.store import FeatureStore
from graphshape.features.timing import Windows, fit_windows, no_columns
from graphshape.topology.planning import Reach

LARGEST_NEIGHBOURHOOD = 64
BIRTH, DEATH = 0, 1
MEANINGS = {
    "strongest_ring": Meaning("least share of the flow on the links of the strongest ring nearby"),
    "strong_rings": Meaning("rings nearby whose every link carries over {} of an account's flow"),
    "strong_links": Meaning("accounts nearby that links with over {} of their flow tie together"),
    "quickest_ring": Meaning("time from the first link nearby until a ring closes", "time"),
    "ring_burst": Meaning("most rings nearby that close within {}"),
    "link_burst": Meaning("most accounts nearby that become linked within {}"),
}


@dataclass(frozen=True)
class FlowPersistenceState:
    """`shares` are those of the flow at which Betti numbers are read."""

    reach: Reach
    windows: Windows
    shares: tuple[float, ...] = (0.1, 0.3, 0.6)


class FlowPersistence(FeatureFamily):
    """How strongly and when rings close around a node. It needs a ledger with times."""

    key, kind, state_type = "flow persistence", "shape", FlowPersistenceState
    tasks, per_node = ("nodes",), False

    def fit(self, store: FeatureStore) -> FlowPersistenceState:
        windows = fit_windows(store)
        reach = planned_reach(store, "auto", "auto") if windows.lengths else Reach(0, 1)
        size = min(reach.max_size or LARGEST_NEIGHBOURHOOD, LARGEST_NEIGHBOURHOOD)
        return FlowPersistenceState(Reach(reach.hops, size), windows)

    def transform(
        self, store: FeatureStore, state: FlowPersistenceState, rows: slice
    ) -> pd.DataFrame:
        if not state.windows.lengths:
            return no_columns(store, rows)
        graph, (hops, size) = store.task.graph, (state.reach.hops, state.reach.max_size)
        merges, rings = (
            topology.ego_diagrams(graph, hops, "flow-share", k, max_size=size) for k in (0, 1)
        )
        columns = {"strongest_ring": 1 - _least(rings, BIRTH)}
        for k, share in enumerate(state.shares):
            columns[f"strong_rings_{k}"] = _count_up_to(rings, BIRTH, 1 - share)
            columns[f"strong_links_{k}"] = _count_up_to(merges, DEATH, 1 - share)
        merges, rings = (
            topology.ego_diagrams(graph, hops, "time", k, max_size=size) for k in (0, 1)
        )
        columns["quickest_ring"] = _least(rings, BIRTH) - _least(merges, DEATH)
        for k, window in enumerate(state.windows.lengths):
            columns[f"ring_burst_{k}"] = _most_within(rings, BIRTH, window)
            columns[f"link_burst_{k}"] = _most_within(merges, DEATH, window)
        return pd.DataFrame(columns, graph.ids, dtype=np.float32).iloc[rows]

    def subject(self, name: str) -> str:
        return name.rstrip("_012")

    def describe(self, name: str, state: FlowPersistenceState) -> Meaning:
        if not name[-1].isdigit():
            return MEANINGS[name]
        is_share, k = name.startswith("strong"), int(name[-1])
        return Meaning(
            MEANINGS[name[:-2]].text.format(
                f"{state.shares[k]:.0%}" if is_share else state.windows.in_words(k)
            )
        )


def _least(diagrams: topology.Diagrams, end: int) -> np.ndarray:
    """Return each node's least finite birth or death, or NaN."""
    least = np.full(diagrams.n_shapes, np.inf)
    np.minimum.at(least, diagrams.owners, diagrams.points[:, end])
    return np.where(np.isfinite(least), least, np.nan)[diagrams.shapes]


def _count_up_to(diagrams: topology.Diagrams, end: int, limit: float) -> np.ndarray:
    counts = diagrams.points[:, 2] * (diagrams.points[:, end] <= limit)
    return np.bincount(diagrams.owners, counts, diagrams.n_shapes)[diagrams.shapes]


def _most_within(diagrams: topology.Diagrams, end: int, window: float) -> np.ndarray:
    """Return the most births or deaths of each node's diagram that lie within one window."""
    is_finite, most = np.isfinite(diagrams.points[:, end]), np.zeros(diagrams.n_shapes)
    owners, (values, counts) = diagrams.owners[is_finite], diagrams.points[is_finite][:, [end, 2]].T
    keys = owners * (values.max(initial=0) + 2 * window) + values  # one axis for all diagrams
    order = np.argsort(keys)
    keys, totals = keys[order], np.append(0, counts[order].cumsum())
    np.maximum.at(
        most, owners[order], totals[keys.searchsorted(keys + window, "right")] - totals[:-1]
    )
    return most[diagrams.shapes]
