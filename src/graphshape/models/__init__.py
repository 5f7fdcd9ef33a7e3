"""The estimators."""

from graphshape.models.classifiers import GraphClassifier, NodeClassifier
from graphshape.models.sagcn import SAGCN
from graphshape.models.saving import load
from graphshape.models.trignn import TRIGNN

__all__ = ["SAGCN", "TRIGNN", "GraphClassifier", "NodeClassifier", "load"]
