"""Amounts and distances as edge weights for propagation."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components


def log_scaled(weights: np.ndarray) -> np.ndarray:
    """Rescale amounts logarithmically to weights of mean 1, in any unit; 0 stays an edge."""
    if not (weights > 0).any():
        return np.ones_like(weights)
    scaled = 1 + np.log1p(weights / np.median(weights[weights > 0]))
    return scaled / scaled.mean()


def log_scaled_by_component(matrix: sparse.csr_array) -> np.ndarray:
    """Return a symmetric matrix's entries as `log_scaled` gives them in each component alone."""
    owners = connected_components(matrix, directed=False)[1][matrix.indices]
    return pd.Series(matrix.data, dtype=float).groupby(owners).transform(log_scaled).to_numpy()


def inverse_softmax(distances: sparse.csr_array) -> sparse.csr_array:
    """Each row's softmax of 1 / distance, over its stored entries."""
    rows = np.repeat(np.arange(distances.shape[0]), np.diff(distances.indptr))
    closeness = 1 / np.maximum(distances.data, 1e-300)
    highest = np.zeros(distances.shape[0])
    np.maximum.at(highest, rows, closeness)
    weights = np.exp(closeness - highest[rows])
    weights /= np.bincount(rows, weights)[rows]
    matrix = sparse.csr_array(
        (weights, distances.indices, distances.indptr), distances.shape, copy=True
    )
    matrix.eliminate_zeros()
    return matrix
