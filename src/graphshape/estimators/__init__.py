"""The public estimators."""

from graphshape.estimators.classifiers import GraphClassifier, NodeClassifier
from graphshape.estimators.loading import load
from graphshape.estimators.networks import SAGCN, TRIGNN
from graphshape.estimators.nodes import Nodes
from graphshape.estimators.transfers import TransferClassifier

__all__ = [
    "SAGCN",
    "TRIGNN",
    "GraphClassifier",
    "NodeClassifier",
    "Nodes",
    "TransferClassifier",
    "load",
]
