"""Why a model predicts what it does."""

from graphshape.models.explain.explanation import Explanation, explain_rows

__all__ = ["Explanation", "explain_rows"]
