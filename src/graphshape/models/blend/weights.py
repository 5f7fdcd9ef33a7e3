"""How much each member counts. Opinions are (members, rows, classes) centred log probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, softmax

FLOOR = 0.002  # so that no member can rule a class out alone
BOLDNESS_PRIOR = 1.0
SHRINKAGE = 8.0
BIAS_SHRINKAGE = 3.0
EVIDENCE = 0.5  # a member's summed log loss counts this much towards the weight it is shrunk to
MOST_COUNTED_ROWS = 100  # beyond this, the data can outweigh a prior that is merely even
MOST_CELLS = 200_000


def opinion(probabilities: np.ndarray) -> np.ndarray:
    logs = np.log(probabilities + FLOOR / probabilities.shape[1], dtype=np.float32)
    return logs - logs.mean(axis=1, keepdims=True)


def losses(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return -log_softmax(scores, axis=1)[np.arange(len(truth)), truth]


@dataclass(frozen=True)
class Weights:
    """The blend's scores are `bias` plus the sum of weight x boldness x opinion.

    A member's `boldness` calibrates it when it stands alone.
    """

    boldness: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(cls, opinions: np.ndarray, truth: np.ndarray, allowed: np.ndarray) -> Self:
        """Weights are 0 or more, and shrunk towards sharing 1 among the members that do best."""
        n_members, n_rows, n_classes = opinions.shape
        every = -(-n_rows * n_classes // MOST_CELLS)
        opinions, truth = opinions[:, ::every].astype(np.float64), truth[::every]
        boldness = np.array([_boldness(own, truth) for own in opinions])
        bold = boldness[:, None, None] * opinions
        alone = np.array([losses(own, truth).mean() for own in bold])
        evidence = -EVIDENCE * min(len(truth), MOST_COUNTED_ROWS) * alone
        prior = np.append(softmax(np.where(allowed, evidence, -np.inf)), np.zeros(n_classes))
        pull = np.repeat([SHRINKAGE, BIAS_SHRINKAGE], [n_members, n_classes])
        flat, places = bold.reshape(n_members, -1), (np.arange(len(truth)), truth)

        def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
            logs = log_softmax((x[:n_members] @ flat).reshape(-1, n_classes) + x[n_members:], 1)
            errors = np.exp(logs)
            errors[places] -= 1
            slope = np.append(flat @ errors.ravel(), errors.sum(axis=0)) + 2 * pull * (x - prior)
            return pull @ (x - prior) ** 2 - logs[places].sum(), slope

        bounds = [(0, None if free else 0) for free in allowed] + [(None, None)] * n_classes
        found = minimize(objective, prior, jac=True, bounds=bounds, options={"ftol": 1e-7}).x
        return cls(boldness, found[:n_members], found[n_members:])

    @property
    def factors(self) -> np.ndarray:
        return self.weights * self.boldness

    @property
    def shares(self) -> np.ndarray:
        return self.weights / max(self.weights.sum(), 1e-12)

    def scores(self, opinions: np.ndarray) -> np.ndarray:
        return np.tensordot(self.factors, opinions, 1) + self.bias


def _boldness(opinions: np.ndarray, truth: np.ndarray) -> float:
    def objective(log: float) -> float:
        return losses(np.exp(log) * opinions, truth).sum() + BOLDNESS_PRIOR * log**2

    return float(np.exp(minimize_scalar(objective, bounds=(-3, 3), options={"xatol": 0.02}).x))
