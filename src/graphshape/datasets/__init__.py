"""Generated networks, and readers for the layouts of public benchmarks."""

from graphshape.datasets.public import NodeTask, read_planetoid

__all__ = ["NodeTask", "read_planetoid"]
