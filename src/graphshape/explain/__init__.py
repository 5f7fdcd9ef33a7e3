"""Why a model predicts what it does, and how new rows compare with the labelled ones."""

from graphshape.explain.explanation import Explanation

__all__ = ["Explanation"]
