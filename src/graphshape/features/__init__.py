"""Named columns per node or per graph, from attributes, shape and flow."""

from graphshape.features.embeddings import TextEmbeddings
from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.registry import FAMILIES as FAMILIES
from graphshape.features.similarity import neighbour_distances, rewired_edges, similar
from graphshape.features.store import FeatureStore
from graphshape.features.transformers import GraphFeatures, NodeFeatures

__all__ = [
    "FeatureFamily",
    "FeatureStore",
    "GraphFeatures",
    "Meaning",
    "NodeFeatures",
    "TextEmbeddings",
    "neighbour_distances",
    "rewired_edges",
    "similar",
]
