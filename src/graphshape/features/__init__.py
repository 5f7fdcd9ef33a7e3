"""Named columns per node or per graph, from attributes, shape and flow."""

from graphshape.features.likeness import rewired_edges, similar
from graphshape.features.transformers import GraphFeatures, NodeFeatures

__all__ = ["GraphFeatures", "NodeFeatures", "rewired_edges", "similar"]
