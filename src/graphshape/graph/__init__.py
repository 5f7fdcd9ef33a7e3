"""The graph types: ids, transfers and attributes."""

from graphshape.graph.graph import Graph
from graphshape.graph.graphset import GraphSet
from graphshape.graph.transfer_table import TransferTable
from graphshape.graph.transfers import Transfers

__all__ = ["Graph", "GraphSet", "TransferTable", "Transfers"]
