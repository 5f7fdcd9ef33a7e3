"""The shape of neighbourhoods: persistence diagrams, exact distances, search and rewiring."""

from graphshape.topology.bottleneck import bottleneck
from graphshape.topology.diagrams import Diagrams
from graphshape.topology.distances import paired, pairwise, wasserstein
from graphshape.topology.ego import ego_diagrams
from graphshape.topology.neighbourhoods import neighbourhoods
from graphshape.topology.search import nearest, within
from graphshape.topology.timr import TIMR, sampled_distances, timr
from graphshape.topology.vectors import betti_curves, persistence_summaries

__all__ = [
    "TIMR",
    "Diagrams",
    "betti_curves",
    "bottleneck",
    "ego_diagrams",
    "nearest",
    "neighbourhoods",
    "paired",
    "pairwise",
    "persistence_summaries",
    "sampled_distances",
    "timr",
    "wasserstein",
    "within",
]
