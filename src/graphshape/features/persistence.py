"""Persistent homology of each node's neighbourhood, as named columns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphshape import topology
from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.store import FeatureStore, cached
from graphshape.runtime.progress import step
from graphshape.topology.planning import Reach, plan_reach

# By summary, for components and for rings. Nodes join a neighbourhood from the least connected up.
MEANINGS = {
    "count": (
        "separate clusters that busier accounts tie together",
        "loops that a shared partner closes over",
    ),
    "essential": ("separate clusters", "open loops of accounts"),
    "total_persistence": (
        "how much the clusters depend on busy accounts to link them",
        "how much busier the shared partners are than the loops that they close over",
    ),
    "max_persistence": (
        "how much busier the account that links a cluster is than its members, at most",
        "how much busier a loop's shared partner is than its members, at most",
    ),
    "mean_persistence": (
        "how much busier the account that links a cluster is than its members, on average",
        "how much busier a loop's shared partner is than its members, on average",
    ),
    "entropy": (
        "how evenly the clusters depend on busy accounts",
        "how alike the closed-over loops are",
    ),
    "mean_birth": (
        "partners of the quietest account of a cluster, on average",
        "partners of the busiest account of a closed-over loop, on average",
    ),
    "essential_birth": (
        "partners of the quietest account",
        "partners of the busiest account of an open loop, on average",
    ),
}
BETTI = (
    "separate clusters among accounts with up to {} partners",
    "loops among accounts with up to {} partners",
)


@dataclass(frozen=True)
class PersistenceState:
    """How far neighbourhoods reach, and the degrees at which Betti numbers are read."""

    reach: Reach
    thresholds: tuple[int, ...] = (1, 2, 4, 8, 16, 32, 64)

    def vectorise(self, diagrams: topology.Diagrams) -> pd.DataFrame:
        """Return the summaries and the Betti curve of each diagram."""
        names = [f"at_degree_{threshold}" for threshold in self.thresholds]
        curves = topology.betti_curves(diagrams, np.array(self.thresholds))
        summaries = topology.persistence_summaries(diagrams)
        return pd.concat([summaries, pd.DataFrame(curves, columns=names)], axis=1)


@cached
def planned_reach(store: FeatureStore, hops: int | str, max_size: int | str | None) -> Reach:
    """Return the widest reach within the budget; see `topology.planning.plan_reach`."""
    step("Estimating the cost of neighbourhoods")
    return plan_reach(store.task.graph, hops, max_size)  # type: ignore[arg-type]


class Persistence(FeatureFamily):
    """Diagrams of the degree filtration in dimensions 0 and 1, at 1 hop and at the full reach."""

    key, kind, state_type = "persistence", "shape", PersistenceState
    tasks, per_node = ("nodes",), False

    def fit(self, store: FeatureStore) -> PersistenceState:
        return PersistenceState(planned_reach(store, "auto", "auto"))

    def transform(self, store: FeatureStore, state: PersistenceState, rows: slice) -> pd.DataFrame:
        step("Describing the shape of each node's neighbourhood")
        graph, reach, tables = store.task.graph, state.reach, []
        for hops in sorted({min(1, reach.hops), reach.hops}):
            for dimension, name in enumerate(("components", "rings")):
                diagrams = topology.ego_diagrams(
                    graph, hops, "degree", dimension, max_size=reach.max_size
                )
                table = state.vectorise(diagrams).astype(np.float32)
                tables.append(table.add_prefix(f"{hops}_hop_{name}_"))
        return pd.concat(tables, axis=1).set_axis(graph.ids).iloc[rows]

    def describe(self, name: str, state: Any = None) -> Meaning:
        """Return what the column means.

        >>> Persistence().describe("2_hop_rings_essential").text
        'within 2 steps, open loops of accounts'
        """
        hops, _, classes, summary = name.split("_", 3)
        texts = MEANINGS.get(summary) or [text.format(summary.split("_")[-1]) for text in BETTI]
        return Meaning(f"within {hops} step{'s' * (hops != '1')}, {texts[classes == 'rings']}")
