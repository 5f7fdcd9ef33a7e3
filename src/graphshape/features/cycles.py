"""Short cycles and triangles through each node."""

from typing import Any

import numpy as np
import pandas as pd

from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.store import FeatureStore
from graphshape.structure.aggregates import summarise
from graphshape.structure.cycles import (
    LONGEST_CYCLE,
    cycle_counts,
    cycle_through,
    shared_neighbours,
)

MEANINGS = {f"{k}_cycles": f"number of cycles of {k} through it" for k in (3, 4, 5)} | {
    "longer_cycles": "number of longer cycles through it",
    "shortest_cycle": "length of the shortest cycle through it",
    "triangles": "number of triangles",
    "clustering": "share of its partners' pairs that are linked",
    "mean_overlap": "mean share of partners in common with a partner",
    "overlap_spread": "spread of the share of partners in common",
    "min_overlap": "least share of partners in common with a partner",
    "max_overlap": "greatest share of partners in common with a partner",
}
LENGTHS = {f"{k}_cycles": range(k, k + 1) for k in (3, 4, 5)} | {
    "longer_cycles": range(6, LONGEST_CYCLE + 1),
    "shortest_cycle": range(3, LONGEST_CYCLE + 1),
}


class Cycles(FeatureFamily):
    """Cycle counts, the clustering coefficient, and the Jaccard overlap with each neighbour."""

    key, kind = "cycles", "shape"

    def transform(self, store: FeatureStore, state: None, rows: slice) -> pd.DataFrame:
        shared, table = shared_neighbours(store.task.graph), cycle_counts(store.task.graph)
        degrees = np.diff(shared.indptr)
        table["triangles"] = shared.sum(axis=1) / 2
        table["clustering"] = shared.sum(axis=1) / np.maximum(degrees * (degrees - 1.0), 1)
        either = degrees.repeat(degrees) + degrees[shared.indices] - shared.data
        overlaps, shared.indices = shared.data / either, np.arange(shared.nnz, dtype=np.int32)
        names = ["mean_overlap", "overlap_spread", "min_overlap", "max_overlap"]
        table[names] = summarise(shared, overlaps[:, None])[..., 0]
        return table.iloc[rows]

    def describe(self, name: str, state: Any = None) -> Meaning:
        return Meaning(MEANINGS[name])

    def evidence(self, store: FeatureStore, state: None, name: str, node: int) -> np.ndarray:
        return cycle_through(store.task.graph, node, LENGTHS.get(name, ()))
