"""The estimators."""

from graphshape.models.trignn import TRIGNN

__all__ = ["TRIGNN"]
