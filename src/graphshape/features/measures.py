"""What can be measured of a node without labels or attributes, as named columns."""

import numpy as np
import pandas as pd

from graphshape.features.encoding import TableEncoder
from graphshape.features.nodes import edge_feature_means, edge_feature_names
from graphshape.graph import Graph, GraphSet
from graphshape.structure.aggregates import summarise
from graphshape.structure.centrality import pagerank, side_by_side
from graphshape.structure.cycles import cycle_counts, shared_neighbours
from graphshape.structure.flows import flow_statistics
from graphshape.structure.transfer_statistics import transfer_statistics


def flow_columns(data: Graph | GraphSet, edge_encoder: TableEncoder | None = None) -> pd.DataFrame:
    """Each node's transfers, its PageRank as a multiple of the mean, and its edge columns."""
    graph, offsets = side_by_side(data)
    table = pd.concat([flow_statistics(graph), transfer_statistics(graph)], axis=1)
    ranks = pagerank(data) * np.repeat(np.diff(offsets), np.diff(offsets))
    table["pagerank"] = ranks.round(6)
    if edge_encoder is not None:
        names = edge_feature_names(edge_encoder)
        means = pd.DataFrame(edge_feature_means(graph, edge_encoder), table.index, names)
        table = pd.concat([table, means], axis=1)
    return table


def cycle_columns(graph: Graph) -> pd.DataFrame:
    """Short cycles, triangles, and the share of neighbours that a node has in common with each."""
    shared, table = shared_neighbours(graph), cycle_counts(graph)
    degrees = np.diff(shared.indptr)
    table["triangles"] = shared.sum(axis=1) / 2
    table["clustering"] = shared.sum(axis=1) / np.maximum(degrees * (degrees - 1.0), 1)
    either = degrees.repeat(degrees) + degrees[shared.indices] - shared.data
    overlaps, shared.indices = shared.data / either, np.arange(shared.nnz, dtype=np.int32)
    names = ["mean_overlap", "overlap_spread", "min_overlap", "max_overlap"]
    table[names] = summarise(shared, overlaps[:, None])[..., 0]
    return table
