"""The graph types: ids, transfers and attributes."""

from graphshape.graph.graph import Graph
from graphshape.graph.graphset import GraphSet
from graphshape.graph.transfers import Transfers

__all__ = ["Graph", "GraphSet", "Transfers"]
