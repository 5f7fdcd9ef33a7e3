"""The degrees that random walks from a node meet, along and against the edges' direction."""

import itertools
from typing import Any

import numpy as np
import pandas as pd

from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.store import FeatureStore
from graphshape.features.timing import no_columns
from graphshape.structure.flows import links
from graphshape.structure.products import means_over, product

MEASURES = {
    "senders": "logarithm of the number of senders",
    "receivers": "logarithm of the number of receivers",
    "one-sender": "share with one sender",
    "one-receiver": "share with one receiver",
    "no-sender": "share with no sender",
    "no-receiver": "share with no receiver",
}
DIRECTIONS = {"f": "forward", "b": "back"}


class Walks(FeatureFamily):
    """For a directed graph without amounts, where chains and trees of edges are all there is.

    The state lists the walks, with a letter for each step: all of two and three steps, and longer
    ones that keep their direction.
    """

    key, kind, tasks, per_node = "walks", "flow", ("nodes",), False

    def fit(self, store: FeatureStore) -> list[str]:
        if not (graph := store.task.graph).directed or (graph.transfers.amount != 1).any():
            return []
        short = [
            "".join(steps) for length in (2, 3) for steps in itertools.product("fb", repeat=length)
        ]
        return short + [step * length for step in "fb" for length in (5, 8, 12)]

    def transform(self, store: FeatureStore, state: list[str], rows: slice) -> pd.DataFrame:
        if not state:
            return no_columns(store, rows)
        matrices = {"b": (forward := links(store.task.graph)).T.tocsr(), "f": forward}
        steps = {direction: means_over(matrix) for direction, matrix in matrices.items()}
        degrees = np.column_stack([np.diff(matrix.indptr) for matrix in matrices.values()])
        means = {"": np.hstack([np.log1p(degrees), degrees == 1, degrees == 0], dtype=np.float32)}
        for walk in state:
            for start in reversed(range(len(walk))):
                if walk[start:] not in means:
                    means[walk[start:]] = product(steps[walk[start]], means[walk[start + 1 :]])
        names = [f"walk_{walk}_{measure}" for walk in state for measure in MEASURES]
        table = np.hstack([means[walk][rows] for walk in state]).round(5)
        return pd.DataFrame(table, store.task.ids[rows], names, copy=False)

    def describe(self, name: str, state: Any) -> Meaning:
        _, walk, measure = name.split("_")
        route = ", ".join(DIRECTIONS[step] for step in walk)
        if len(set(walk)) == 1:
            route = f"{len(walk)} steps {DIRECTIONS[walk[0]]}"
        return Meaning(f"{MEASURES[measure]}, among the nodes reached by going {route}")

    def subject(self, name: str) -> str:
        return name.rpartition("_")[0]
