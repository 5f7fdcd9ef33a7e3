"""Stacking weights. `logits` are (learners, rows, classes) centred log probabilities."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import log_softmax, softmax

TEMPERATURE_PRIOR, SHRINKAGE, BIAS_SHRINKAGE = 1.0, 8.0, 3.0
EVIDENCE = 0.5  # a learner's summed log loss counts this much towards the weight it is shrunk to
MOST_COUNTED_ROWS = 100  # beyond this, the data can outweigh a prior that is merely even
MOST_CELLS = 200_000


def log_losses(logits: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Return each row's loss, from (rows, classes) logits and (rows,) class numbers."""
    return -log_softmax(logits, axis=1)[np.arange(len(truth)), truth]


@dataclass(frozen=True)
class Weights:
    """The blend's logits are `bias` plus the sum of weight x inverse temperature x logits.

    A learner's inverse temperature calibrates it when it stands alone.
    """

    inverse_temperatures: np.ndarray
    weights: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(
        cls,
        logits: np.ndarray,
        truth: np.ndarray,
        allowed: np.ndarray | None = None,
        counts: np.ndarray | None = None,
    ) -> Self:
        """Minimise the log loss, shrinking towards sharing 1 among the learners that do best alone.

        Weights are 0 or more, and 0 for a learner that the mask `allowed` leaves out. `counts` says
        how much each row counts.
        """
        n_learners, n_rows, n_classes = logits.shape
        allowed = np.ones(n_learners, dtype=bool) if allowed is None else allowed
        every = -(-n_rows * n_classes // MOST_CELLS)
        logits, truth = logits[:, ::every].astype(np.float64), truth[::every]
        counts = np.ones(len(truth)) if counts is None else counts[::every]
        factors = np.array([_inverse_temperature(each, truth) for each in logits])
        calibrated = factors[:, None, None] * logits
        alone = np.array([log_losses(each, truth).mean() for each in calibrated])
        evidence = -EVIDENCE * min(len(truth), MOST_COUNTED_ROWS) * alone
        prior = np.append(softmax(np.where(allowed, evidence, -np.inf)), np.zeros(n_classes))
        pull = np.repeat([SHRINKAGE, BIAS_SHRINKAGE], [n_learners, n_classes])
        flat, places = calibrated.reshape(n_learners, -1), (np.arange(len(truth)), truth)

        def objective(x: np.ndarray) -> tuple[float, np.ndarray]:
            logs = log_softmax((x[:n_learners] @ flat).reshape(-1, n_classes) + x[n_learners:], 1)
            errors = np.exp(logs)
            errors[places] -= 1
            errors *= counts[:, None]
            slope = np.append(flat @ errors.ravel(), errors.sum(axis=0)) + 2 * pull * (x - prior)
            return pull @ (x - prior) ** 2 - counts @ logs[places], slope

        bounds = [(0, None if free else 0) for free in allowed] + [(None, None)] * n_classes
        best = minimize(objective, prior, jac=True, bounds=bounds, options={"ftol": 1e-7}).x
        return cls(factors, best[:n_learners], best[n_learners:])

    @property
    def factors(self) -> np.ndarray:
        """What each learner's logits are multiplied by."""
        return self.weights * self.inverse_temperatures

    @property
    def shares(self) -> np.ndarray:
        """The weights, scaled to sum to 1."""
        return self.weights / max(self.weights.sum(), 1e-12)

    def combine(self, logits: np.ndarray) -> np.ndarray:
        """Return the blend's (rows, classes) logits."""
        return np.tensordot(self.factors, logits, 1) + self.bias


def _inverse_temperature(logits: np.ndarray, truth: np.ndarray) -> float:
    """Return the factor on (rows, classes) logits with the least log loss, held near 1."""

    def objective(log: float) -> float:
        return log_losses(np.exp(log) * logits, truth).sum() + TEMPERATURE_PRIOR * log**2

    return float(np.exp(minimize_scalar(objective, bounds=(-3, 3), options={"xatol": 0.02}).x))
