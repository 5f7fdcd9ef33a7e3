"""Classical measures of a node's place in its network, and the alignment of whole graphs."""

from graphshape.structure.alignment import Alignment, align
from graphshape.structure.centrality import degree_centrality, pagerank
from graphshape.structure.cutting import Cut, cut
from graphshape.structure.flows import flow_statistics
from graphshape.structure.spectral import laplacian_eigenmaps

__all__ = [
    "Alignment",
    "Cut",
    "align",
    "cut",
    "degree_centrality",
    "flow_statistics",
    "laplacian_eigenmaps",
    "pagerank",
]
