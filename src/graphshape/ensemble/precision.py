"""The precision of a ranking of unlabelled rows, however the labels were sampled.

Three samples of scores are at hand: held-out positives, held-out negatives and the unlabelled rows.
The unlabelled are a mixture of positives and negatives, and so, if some were wrongly cleared, are
the negatives. The chance of a positive is modelled as a falling curve in the rank. Its posterior
comes from which sample the rows of each range of ranks belong to, as in a case-control study, by
importance sampling.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import betaincinv, expit, logit

DRAWS, KEPT_DRAWS, FIRST_BIN, BIN_GROWTH = 12_000, 400, 8, 1.5
CLUSTERING = 0.35  # rows of one ring rise and fall together, so each counts as this much of one
MISFIT = 0.02  # the standard deviation of precision around the curve, besides that of counting
MOST_COUNTED = 150  # positives; with more, the misfit of the curve would outweigh the noise
WEAK_SHARE = 0.3  # the prior chance that the ranking is hardly better than none
LEAST_DRIFT = 0.4  # in log odds, from one period to the next
LEVELS = 0.05, 0.95


class Prior(NamedTuple):
    """A share and the spread of its log odds; with the weight `vague`, any from it to `limit`."""

    share: float
    spread: float
    vague: float = 0.0
    limit: float = 0.5

    def draw(self, random: np.random.Generator, count: int) -> np.ndarray:
        centre = logit(self.share)
        others = centre + random.random(count) * (logit(self.limit) - centre)
        near = centre + self.spread * random.standard_t(8, count)
        return expit(np.where(random.random(count) < self.vague, others, near))


@dataclass(frozen=True)
class PrecisionCurve:
    """Posterior draws of the chance that an unlabelled row is positive, by its rank.

    Attributes:
        edges: (bins + 1,) ranks at which the bins begin and end, from 0.
        chances: (draws, bins).
        n_negatives: how many held-out negatives the estimate rests on.
    """

    edges: np.ndarray
    chances: np.ndarray
    n_negatives: int

    @classmethod
    def fit(
        cls,
        positives: np.ndarray,
        negatives: np.ndarray,
        unlabelled: np.ndarray,
        prevalence: Prior,
        are_clean: bool = False,
        clustering: float = CLUSTERING,
    ) -> Self:
        """Fit to the three samples of scores.

        Args:
            prevalence: what is known of the positives' share among the unlabelled, beforehand.
            are_clean: whether no negative is a positive in truth, as when the labels are all there
                is to know.
            clustering: what each positive counts for.
        """
        random, total = np.random.default_rng(0), len(unlabelled)
        limits, edges = _bins(np.sort(-unlabelled))
        sizes, ranks = np.diff(edges), (edges[1:] + edges[:-1]) / 2 / total
        counts = [
            np.bincount(limits.searchsorted(-s), minlength=len(sizes))
            for s in (positives, negatives)
        ]

        share = prevalence.draw(random, DRAWS)
        chances = _curves(random, share, ranks, sizes / total)
        share = (chances @ sizes / total)[:, None]
        # Reviewed negatives hide no positives, and negatives drawn blindly as many as the rest.
        hidden = share * np.clip(random.uniform(-2, 2, (DRAWS, 1)), 0, 1) * (not are_clean)
        ratios = chances / share, (1 - chances) / (1 - share)
        mixed = (1 - hidden) * ratios[1] + hidden * ratios[0]
        log_likelihood = _log_likelihood(ratios[0], counts[0], sizes, clustering, MOST_COUNTED)
        if len(negatives):
            log_likelihood += _log_likelihood(mixed, counts[1], sizes, 1, 20 * MOST_COUNTED)
        weights = np.exp(log_likelihood - log_likelihood.max())
        kept = random.choice(DRAWS, KEPT_DRAWS, p=weights / weights.sum())
        return cls(edges, chances[kept], len(negatives))

    @classmethod
    def from_periods(cls, offsets: np.ndarray, unlabelled: np.ndarray) -> Self:
        """For log odds that erred by these `period_offsets` before, and may err so again."""
        ordered, random = np.sort(-unlabelled), np.random.default_rng(0)
        edges, count = _bins(ordered)[1], len(offsets)
        spreads = (
            np.maximum(offsets[:, :2].std(axis=0, ddof=1), LEAST_DRIFT) * (1 + 1 / count) ** 0.5
        )
        drawn = offsets[:, :2].mean(axis=0) + spreads * random.standard_t(
            count - 1, (KEPT_DRAWS, 1)
        )
        samples = (-ordered[a : b : 1 + (b - a) // 200] for a, b in pairwise(edges))
        least = np.median(offsets[:, 2])
        chances = np.column_stack(
            [expit(each + drawn[:, (each < least).astype(int)]).mean(axis=1) for each in samples]
        )
        return cls(edges, chances.clip(1e-9), 0)

    @property
    def prevalence(self) -> float:
        return float(np.median(self.chances @ np.diff(self.edges)) / self.edges[-1])

    @property
    def average_precision(self) -> float:
        hits = self.chances * np.diff(self.edges)
        precision = (hits.cumsum(axis=1) - hits / 2) / ((self.edges[1:] + self.edges[:-1]) / 2)
        return float(np.mean((hits * precision).sum(axis=1) / hits.sum(axis=1)))

    def negatives_to_halve(self, depth: int) -> int:
        """Return how many more negatives would halve the interval; 0 if too few are left.

        Its width falls with the square root of their number, while they are few.
        """
        more = int(float(f"{3 * self.n_negatives:.2g}"))
        return more if depth + more < self.edges[-1] else 0

    def at(self, depths: ArrayLike) -> pd.DataFrame:
        """Return `expected_precision`, `precision_low`, `precision_high` and `recall` by depth."""
        depths = np.asarray(depths)
        hits = np.pad((self.chances * np.diff(self.edges)).cumsum(axis=1), ((0, 0), (1, 0)))
        # The quantiles are smooth in the depth, so a long list reads them off a few.
        grid = (
            depths if len(depths) <= 200 else np.unique(np.geomspace(1, depths.max(), 200).round())
        )
        precision = np.array([np.interp(grid, self.edges, row) for row in hits]) / grid
        spread = np.sqrt(precision * (1 - precision) / (CLUSTERING * grid + 1) + MISFIT**2)
        drawn = precision + spread * np.random.default_rng(0).normal(size=(len(hits), 1))
        low, high = np.quantile(drawn, LEVELS, axis=0).clip(0, 1)
        low, high = np.floor(low * grid) / grid, np.ceil(high * grid) / grid  # whole alerts
        columns = {"expected_precision": np.median(precision, axis=0), "precision_low": low}
        columns |= {
            "precision_high": high,
            "recall": np.mean(precision * grid / hits[:, -1:], axis=0),
        }
        return pd.DataFrame(
            {name: np.interp(depths, grid, values) for name, values in columns.items()}
        )


def _bins(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the values that end ever wider bins of these ascending ones, and the bins' edges."""
    steps = np.round(FIRST_BIN * BIN_GROWTH ** np.arange(60))
    # Equal scores share a bin, which ends where they do.
    limits = np.unique(ordered[steps[steps < len(ordered) / 1.2].astype(int) - 1])
    limits = limits[limits < ordered[-1]]
    return limits, np.concatenate([[0], ordered.searchsorted(limits, "right"), [len(ordered)]])


def period_offsets(chances: np.ndarray, is_positive: np.ndarray, n_periods: int) -> np.ndarray:
    """Return for each period how much too low the log odds were: of its top rows, and of the rest.

    A third column has the least log odds in the top, which is as deep as the period has positives.
    The held-out rows are in order of time.
    """
    offsets, log_odds = [], logit(chances.clip(1e-12, 1 - 1e-12))

    def offset(rows: np.ndarray) -> float:
        hits = (is_positive[rows].sum() + 0.5) / (len(rows) + 1)
        return brentq(lambda shift: expit(log_odds[rows] + shift).mean() - hits, -50, 50, xtol=1e-3)

    for period in np.array_split(np.arange(len(chances)), n_periods):
        ranked = period[np.argsort(-log_odds[period], kind="stable")]
        depth = min(max(is_positive[period].sum(), 20), len(period) - 1)
        offsets.append(
            (offset(ranked[:depth]), offset(ranked[depth:]), log_odds[ranked[depth - 1]])
        )
    return np.array(offsets)


def recall_at(
    positives: np.ndarray, unlabelled: np.ndarray, depths: ArrayLike, n_independent: float
) -> pd.DataFrame:
    """Return by depth the share of held-out positives that score as high as those unlabelled rows.

    The columns are `expected_recall`, `recall_low` and `recall_high`. The interval is Jeffreys',
    for as many positives as are independent.
    """
    limits = -np.sort(-unlabelled)[np.asarray(depths) - 1]
    ordered = np.sort(positives)
    missed = ordered.searchsorted(limits) + ordered.searchsorted(limits, "right")
    recall = 1 - missed / 2 / len(ordered)  # of equal scores, half come first
    shapes = recall * n_independent + 0.5, (1 - recall) * n_independent + 0.5
    low, high = (betaincinv(*shapes, level) for level in LEVELS)
    bounds = {"recall_low": np.minimum(low, recall), "recall_high": np.maximum(high, recall)}
    return pd.DataFrame({"expected_recall": recall} | bounds)


def _log_likelihood(
    ratios: np.ndarray, counts: np.ndarray, sizes: np.ndarray, weight: float, most: int
) -> np.ndarray:
    """Return, per draw, the log likelihood that each bin's rows divide as they do.

    `counts` are of a labelled sample, `sizes` of the unlabelled and `ratios` of their densities.
    """
    odds = ratios * counts.sum() / sizes.sum()
    return min(weight, most / counts.sum()) * (
        np.log(odds) @ counts - np.log1p(odds) @ (counts + sizes)
    )


def _curves(
    random: np.random.Generator, share: np.ndarray, ranks: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Draw (draws, bins) falling chances with these means. `ranks` and `sizes` are shares of all.

    Each is a logistic curve in the log odds of the rank, between a floor and a ceiling.
    """
    share, shape = share[:, None], (len(share), 1)
    is_weak, place = random.random(shape) < WEAK_SHARE, random.random(shape)
    slope = 0.6 * np.where(is_weak, 1 / 60, 8 / 0.6) ** place  # from 0.01 to 0.6, or on to 8
    floor = share * random.beta(0.7, 3, shape)
    # Mostly the very top is pure, but some honest rows may look just like positives.
    ceiling = share + (1 - share) * (1 - random.beta(0.3, 5, shape))
    low, high = -16 * slope - 14, 8 * slope + 8
    for _ in range(16):
        middle = (low + high) / 2
        chances = floor + (ceiling - floor) * expit(middle - slope * logit(ranks))
        is_over = chances @ sizes[:, None] > share
        low, high = np.where(is_over, low, middle), np.where(is_over, middle, high)
    return chances.clip(1e-9, 1 - 1e-9)
