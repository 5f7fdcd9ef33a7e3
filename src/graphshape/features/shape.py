"""The shape of each node's neighbourhoods, as named columns."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphshape import topology
from graphshape.graph import Graph
from graphshape.reuse import reused
from graphshape.topology.planning import Reach

THRESHOLDS = np.array([1, 2, 4, 8, 16, 32, 64])  # degrees at which Betti numbers are read


def diagram_columns(diagrams: topology.Diagrams) -> pd.DataFrame:
    names = [f"at_degree_{threshold}" for threshold in THRESHOLDS]
    curves = pd.DataFrame(topology.betti_curves(diagrams, THRESHOLDS), columns=names)
    return pd.concat([topology.persistence_summaries(diagrams), curves], axis=1)


@dataclass(frozen=True)
class ShapeColumns:
    """Betti curves and summaries of the degree filtration, at 1 hop and at the full reach."""

    reach: Reach

    def __call__(self, graph: Graph) -> pd.DataFrame:
        return reused(lambda: (self, graph.fingerprint), lambda: self._compute(graph))

    def _compute(self, graph: Graph) -> pd.DataFrame:
        tables = []
        for hops in sorted({min(1, self.reach.hops), self.reach.hops}):
            for dimension, name in enumerate(("components", "rings")):
                diagrams = topology.ego_diagrams(
                    graph, hops, "degree", dimension, max_size=self.reach.max_size
                )
                table = diagram_columns(diagrams)
                tables.append(table.astype(np.float32).add_prefix(f"{hops}_hop_{name}_"))
        return pd.concat(tables, axis=1).set_axis(graph.ids)
