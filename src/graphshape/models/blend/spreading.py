"""Members that only pass known labels on. They learn nothing, so they work on any graph."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import softmax

from graphshape.models.blend.members import UNKNOWN, Lesson

HANDS = 5
DECAY, STEPS = 0.9, 10
FAINT = 1e-3  # of the usual amount of label that reaches a node
RIDGE, RIDGE_BOLDNESS = 1.0, 5.0


def one_hot(known: np.ndarray, n_classes: int) -> np.ndarray:
    return (known[:, None] == np.arange(n_classes)).astype(np.float32)


def spread(matrix: sparse.csr_array, values: np.ndarray, steps: int = STEPS) -> np.ndarray:
    total = values
    for _ in range(steps):
        total = values + DECAY * (matrix @ total)
    return total


def without_own(
    derive: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, known: np.ndarray
) -> np.ndarray:
    """`derive(known)[rows]`, but a known row is served with its own fifth of the labels hidden.

    Leaving out just the one label would give it away, as the difference from its neighbours' view.
    """
    hands = np.random.default_rng(0).integers(HANDS, size=len(known))
    hands[known == UNKNOWN] = HANDS
    parts = [
        derive(np.where(hands == h, UNKNOWN, known))[rows[hands[rows] == h]]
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
        return without_own(lambda shown: derive(scene, one_hot(shown, self.n_classes)), rows, known)

    def _along_edges(self, scene: Any, labels: np.ndarray) -> np.ndarray:
        arrived = spread(scene.view(self.view), labels, 2 * STEPS)
        arrived += FAINT * arrived.mean(axis=0) + 1e-20
        return arrived / arrived.sum(axis=1, keepdims=True)

    def _by_position(self, scene: Any, labels: np.ndarray) -> np.ndarray:
        is_known = labels.any(axis=1)
        inputs = scene.position[is_known].astype(np.float64)
        gram = inputs.T @ inputs + RIDGE * np.eye(inputs.shape[1])
        slopes = np.linalg.solve(gram, inputs.T @ labels[is_known]).astype(np.float32)
        return softmax(RIDGE_BOLDNESS * scene.position @ slopes, axis=1)
