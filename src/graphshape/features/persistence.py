"""Persistent homology of each node's neighbourhood, as named columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphshape import topology
from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.store import FeatureStore, cached
from graphshape.runtime.progress import step
from graphshape.topology.planning import Reach, plan_reach

MEANINGS = {
    "count": "number of passing {}",
    "essential": "number of lasting {}",
    "total_persistence": "total life of {}",
    "max_persistence": "longest life of {}",
    "mean_persistence": "mean life of {}",
    "entropy": "variety in the lives of {}",
    "mean_birth": "degree at which passing {} appear",
    "essential_birth": "degree at which lasting {} appear",
}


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

    def describe(self, name: str) -> Meaning:
        """Return what the column means.

        >>> Persistence().describe("2_hop_rings_essential").text
        'number of lasting rings within 2 hops'
        """
        hops, _, classes, summary = name.split("_", 3)
        betti = "number of {} among nodes of degree up to " + summary.removeprefix("at_degree_")
        text = MEANINGS.get(summary, betti).format(classes.replace("components", "groups"))
        return Meaning(f"{text} within {hops} hop{'s' * (hops != '1')}")
