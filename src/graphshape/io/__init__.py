"""Files to graphs, and results to files."""

from graphshape.io.graph import read_graph
from graphshape.io.graphs import read_graphs
from graphshape.io.transfers import read_transfers

__all__ = ["read_graph", "read_graphs", "read_transfers"]
