"""Amounts as edge weights for propagation."""

import numpy as np


def log_scaled(weights: np.ndarray) -> np.ndarray:
    """Rescale amounts logarithmically to weights of mean 1, in any unit; 0 stays an edge."""
    if not (weights > 0).any():
        return np.ones_like(weights)
    scaled = 1 + np.log1p(weights / np.median(weights[weights > 0]))
    return scaled / scaled.mean()
