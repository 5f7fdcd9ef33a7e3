"""Members that only pass known labels on. They learn nothing, so they work on any graph."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from graphshape.models.blend.members import UNKNOWN, Lesson
from graphshape.structure.products import Rows, series

HANDS = 5
DECAY, STEPS = 0.9, 10
FAINT = 1e-3  # of the usual amount of label that reaches a node
RIDGE, RIDGE_BOLDNESS = 1.0, 5.0


def one_hot(known: np.ndarray, n_classes: int) -> np.ndarray:
    return (known[:, None] == np.arange(n_classes)).astype(np.float32)


def spread(matrix: sparse.csr_array, values: np.ndarray, steps: int = STEPS) -> np.ndarray:
    return series(Rows.of(matrix), values, DECAY, steps)


def without_own(
    derive: Callable[[np.ndarray, np.ndarray], np.ndarray], rows: np.ndarray, known: np.ndarray
) -> np.ndarray:
    """`derive(known, rows)`, but a known row is served with its own fifth of the labels hidden.

    Leaving out just the one label would give it away, as the difference from its neighbours' view.
    """
    hands = np.random.default_rng(0).integers(HANDS, size=len(known))
    hands[known == UNKNOWN] = HANDS
    parts = [
        derive(np.where(hands == h, UNKNOWN, known), rows[hands[rows] == h])
        for h in np.unique(hands[rows])
    ]
    found = np.concatenate(parts)
    found[np.argsort(hands[rows], kind="stable")] = found.copy()
    return found


@dataclass(frozen=True)
class Spreading:
    """Label spreading along the scene's `view`, or else ridge regression on spectral position."""

    view: str | None
    n_classes: int

    @classmethod
    def fit(cls, view: str | None, _: Any, lesson: Lesson) -> Self:
        return cls(view, lesson.n_classes)

    def probabilities(self, scene: Any, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        derive = self._by_position if self.view is None else self._along_edges
        return without_own(partial(derive, scene), rows, known)

    def _along_edges(self, scene: Any, known: np.ndarray, rows: np.ndarray) -> np.ndarray:
        everywhere = spread(scene.view(self.view), one_hot(known, self.n_classes), 2 * STEPS)
        arrived = everywhere[rows] + (FAINT * everywhere.mean(axis=0) + 1e-20)
        return arrived / arrived.sum(axis=1, keepdims=True)

    def _by_position(self, scene: Any, known: np.ndarray, rows: np.ndarray) -> np.ndarray:
        is_known = known != UNKNOWN
        inputs = scene.position[is_known].astype(np.float64)
        gram = inputs.T @ inputs + RIDGE * np.eye(inputs.shape[1])
        slopes = np.linalg.solve(gram, inputs.T @ one_hot(known[is_known], self.n_classes))
        return softmax(scene.position[rows] @ (RIDGE_BOLDNESS * slopes).astype(np.float32), axis=1)
