"""Persistent homology of each whole graph, as named columns."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from graphshape import topology
from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.persistence import MEANINGS
from graphshape.features.store import FeatureStore
from graphshape.topology.ego import diagrams_at
from graphshape.topology.filtrations import filtration_of
from graphshape.topology.neighbourhoods import skeleton_of


class GraphPersistence(FeatureFamily):
    """How a graph's components appear and merge, as its nodes enter by rising or falling degree."""

    key, kind, tasks, per_node = "graph persistence", "shape", ("graphs",), False

    def transform(self, store: FeatureStore, state: None, rows: slice) -> pd.DataFrame:
        union, owners = store.task.graph, store.task.data.owners
        parts = connected_components(union.symmetrised, directed=False)[1]
        centres = np.unique(parts, return_index=True)[1]
        degrees, skeleton, tables = np.diff(union.symmetrised.indptr), skeleton_of(union), []
        largest = int(np.bincount(parts).max())
        for name, values in (("rising", degrees), ("falling", -degrees)):
            filtration = filtration_of(union, values, "auto")
            diagrams = diagrams_at(skeleton, centres, largest, largest, filtration, 0, None)
            summaries = topology.persistence_summaries(diagrams).groupby(owners[centres])
            table = summaries[["count", "total_persistence", "entropy"]].sum()
            tables.append(
                table.join(summaries["max_persistence"].max()).add_prefix(f"{name}_degree_")
            )
        return pd.concat(tables, axis=1).round(6).iloc[rows]

    def describe(self, name: str, state: Any = None) -> Meaning:
        order, _, summary = name.split("_", 2)
        text = MEANINGS[summary][0]
        # By falling degree the busy accounts come first, and the quiet ones link them.
        quiet = text.replace("busier", "quieter").replace("busy", "quiet")
        return Meaning(text if order == "rising" else quiet)
