"""Diagrams as vectors of fixed length, for models."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from graphshape.runtime.errors import InputError
from graphshape.topology.diagrams import Diagrams


def betti_curves(diagrams: Iterable[Any], thresholds: Any) -> np.ndarray:
    """(n, thresholds) numbers of classes alive at each threshold: birth <= threshold < death.

    >>> betti_curves([[(0, 2), (1, np.inf)]], [0, 1, 2]).tolist()
    [[1.0, 2.0, 1.0]]
    """
    stored, thresholds = Diagrams.of(diagrams), np.asarray(thresholds, dtype=np.float64)
    if thresholds.ndim != 1 or not (np.diff(thresholds) >= 0).all():
        raise InputError("thresholds must be a list of numbers in ascending order.")
    births, deaths, counts = stored.points.T
    width = len(thresholds) + 1
    rows, cells = stored.owners * width, stored.n_shapes * width
    changes = np.bincount(rows + np.searchsorted(thresholds, births), counts, cells)
    changes -= np.bincount(rows + np.searchsorted(thresholds, deaths), counts, cells)
    return changes.reshape(-1, width)[:, :-1].cumsum(axis=1, dtype=np.float64)[stored.shapes]


def persistence_summaries(diagrams: Iterable[Any]) -> pd.DataFrame:
    """Named statistics of each diagram, 0 where there is nothing to describe.

    `essential` counts the classes that never die, and `essential_birth` is their mean birth. The
    other columns describe the finite points; `entropy` is that of their shares of persistence.

    >>> persistence_summaries([[(0, 2), (1, 5)]])[["count", "total_persistence"]]
       count  total_persistence
    0    2.0                6.0
    """
    stored = Diagrams.of(diagrams)
    owners, (births, deaths, counts) = stored.owners, stored.points.T
    finite = np.isfinite(deaths)
    lives = np.where(finite, deaths - births, 0.0)

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(owners, counts * values, stored.n_shapes)

    number, essential, persistence = total(finite), total(~finite), total(lives)
    longest = np.zeros(stored.n_shapes)
    np.maximum.at(longest, owners, lives)
    shares = np.divide(lives, persistence[owners], out=np.ones_like(lives), where=finite)
    columns = {
        "count": number,
        "total_persistence": persistence,
        "max_persistence": longest,
        "mean_persistence": persistence / np.maximum(number, 1),
        "mean_birth": total(births * finite) / np.maximum(number, 1),
        "entropy": total(-shares * np.log(shares)),
        "essential": essential,
        "essential_birth": total(births * ~finite) / np.maximum(essential, 1),
    }
    return pd.DataFrame({name: values[stored.shapes] for name, values in columns.items()})
