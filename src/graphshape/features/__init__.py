"""Named columns per node or per graph, from attributes, shape and flow."""

from graphshape.features.likeness import neighbour_distances, rewired_edges, similar
from graphshape.features.transformers import GraphFeatures, NodeFeatures

__all__ = ["GraphFeatures", "NodeFeatures", "neighbour_distances", "rewired_edges", "similar"]
