"""Classical measures of a node's place in its network."""

from graphshape.structure.flows import flow_statistics

__all__ = ["flow_statistics"]
