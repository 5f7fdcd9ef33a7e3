"""Files to graphs, and results to files."""

from graphshape.io.graph import read_graph

__all__ = ["read_graph"]
