"""The persistence diagrams that are typical of each class."""

from typing import Any

import numpy as np
import pandas as pd

from graphshape import topology
from graphshape.tasks import Task
from graphshape.topology.ego import diagrams_at
from graphshape.topology.filtrations import filtration_of
from graphshape.topology.neighbourhoods import reach, skeleton_of

MOST_CLASSES, SAMPLE, LARGEST = 8, 20, 128


def typical_diagrams(task: Task, labels: pd.Series) -> dict[Any, tuple[np.ndarray, np.ndarray]]:
    """Return, for each of the commonest classes, the diagrams of its medoid in dimensions 0 and 1.

    `labels` are by id. Diagrams are of 2-hop neighbourhoods of up to 128 nodes, by degree; a whole
    graph is seen from its best linked node.
    """
    if task.is_sequential:  # a transfer has no neighbourhood of its own
        return {}
    graph, centres, typical = task.graph, task.centres(), {}
    skeleton, degrees = skeleton_of(graph), filtration_of(graph, "degree", "auto")
    for name in labels.value_counts().index[:MOST_CLASSES]:
        members = labels.index[labels == name]
        rows = np.random.default_rng(0).permutation(task.ids.get_indexer(members))[:SAMPLE]
        pair = [
            diagrams_at(skeleton, centres[rows], *reach(graph, 2, LARGEST), degrees, k, 1)
            for k in (0, 1)
        ]
        distances = np.sum(
            [topology.pairwise(diagrams.capped(LARGEST), n_jobs=1) for diagrams in pair],
            axis=(0, 1),
        )
        typical[name] = pair[0][distances.argmin()], pair[1][distances.argmin()]
    return typical
