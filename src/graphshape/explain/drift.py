"""Drift: summary features whose distributions differ between two sets of rows."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from graphshape.features.summary import describe_summary

MOST_SAMPLED = 20_000
LEVELS = np.linspace(0.05, 0.95, 19)
NOTABLE_SHIFT, KOLMOGOROV_999 = 0.15, 1.95
# One hub sets these for all its neighbours at once, so they swing by chance.
SET_BY_HUBS = ("least_neighbour_degree", "greatest_neighbour_degree")


@dataclass(frozen=True)
class Distribution:
    """An empirical CDF: the shares of `count` values under, and not over, each of `cuts`."""

    cuts: np.ndarray
    shares: np.ndarray
    count: int
    median: float

    @classmethod
    def of(cls, values: pd.Series, cuts: np.ndarray | None = None) -> Self:
        """Summarise a sample of the values. Gaps count as the least of all."""
        sample = values.iloc[:: 1 + len(values) // MOST_SAMPLED]
        ordered = np.sort(sample.fillna(-np.inf).to_numpy())
        cuts = np.quantile(ordered, LEVELS, method="inverted_cdf") if cuts is None else cuts
        counts = [np.searchsorted(ordered, cuts), np.searchsorted(ordered, cuts, side="right")]
        return cls(cuts, np.array(counts) / len(ordered), len(ordered), float(sample.median()))


def distributions_of(summary: pd.DataFrame) -> dict[str, Distribution]:
    return {name: Distribution.of(values) for name, values in summary.items()}


def drifted(earlier: dict[str, Distribution], summary: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that have moved. `shift` is the Kolmogorov-Smirnov distance."""
    rows = []
    for name, values in summary.items():
        if (before := earlier.get(name)) is None or name in SET_BY_HUBS:
            continue
        now = Distribution.of(values, before.cuts)
        shift = float(np.abs(now.shares - before.shares).max())
        if shift > max(NOTABLE_SHIFT, KOLMOGOROV_999 * (1 / now.count + 1 / before.count) ** 0.5):
            rows.append([describe_summary(name), shift, before.median, now.median])
    table = pd.DataFrame(rows, columns=["column", "shift", "median_before", "median_now"])
    return table.sort_values("shift", ascending=False, kind="stable", ignore_index=True)
