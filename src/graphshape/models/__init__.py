"""The estimators."""

from graphshape.models.sagcn import SAGCN
from graphshape.models.trignn import TRIGNN

__all__ = ["SAGCN", "TRIGNN"]
