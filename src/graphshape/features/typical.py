"""The persistence diagrams that are typical of each class."""

from typing import Any

import numpy as np
import pandas as pd

from graphshape import topology
from graphshape.features.graph_profile import node_groups
from graphshape.graph import Graph, GraphSet
from graphshape.structure.centrality import side_by_side
from graphshape.topology.ego import diagrams_at
from graphshape.topology.filtrations import filtration_of
from graphshape.topology.neighbourhoods import reach, skeleton_of

MOST_CLASSES, SAMPLE, LARGEST = 8, 20, 128


def typical_diagrams(
    data: Graph | GraphSet, labels: pd.Series
) -> dict[Any, tuple[np.ndarray, np.ndarray]]:
    """For the commonest classes, the components and rings of the member nearest to the others.

    `labels` are by id. Diagrams are of 2-hop neighbourhoods of up to 128 nodes, by degree; a whole
    graph is seen from its best linked node.
    """
    graph, centres = side_by_side(data)[0], np.arange(len(data.ids))
    if isinstance(data, GraphSet):
        busiest = node_groups(data)["best linked nodes"]
        centres = busiest.indices[busiest.indptr[:-1]].astype(np.int64)
    skeleton, degrees, found = skeleton_of(graph), filtration_of(graph, "degree", "auto"), {}
    for name in labels.value_counts().index[:MOST_CLASSES]:
        members = labels.index[labels == name]
        rows = np.random.default_rng(0).permutation(data.ids.get_indexer(members))[:SAMPLE]
        both = [
            diagrams_at(skeleton, centres[rows], *reach(graph, 2, LARGEST), degrees, k, 1)
            for k in (0, 1)
        ]
        distances = np.sum(
            [topology.pairwise(own.capped(LARGEST), n_jobs=1) for own in both], axis=(0, 1)
        )
        found[name] = both[0][distances.argmin()], both[1][distances.argmin()]
    return found
