"""Making probabilities describe the unlabelled rows, where the labels are no random sample."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from graphshape.ensemble.precision import CLUSTERING, PrecisionCurve, Prior, recall_at

MOST_KEPT, FEWEST_UNLABELLED, FEWEST_PER_SIDE = 5000, 50, 5
STANDARD_ERRORS, NOTABLE_SHIFT = 3.0, 0.7  # the second in log odds
GIVEN_SPREAD, LEAST_SLOPE = 0.1, 0.1
# The prior on how many cases are unlabelled for each known one, which is mostly from 0.4 to 10.
HIDDEN_PER_KNOWN, HIDDEN_SPREAD, VAGUE_SHARE = 2.0, 0.9, 0.15
UNSURE_SHARE, MOST_PREVALENT = (
    0.4,
    0.95,
)  # the weight of a vague prior under a weak model; its limit
COMMON = 0.1  # a class with this share of the labels may have been sought out
MOST_MAPPED = 0.4  # where the sought classes are commoner, the others are no background


@dataclass(frozen=True)
class OtherPeriod:
    """Predictions for rows of the background, in a ledger on which the model may do worse.

    Attributes:
        are_cleared: whether the rows are known to be of the background, and not just any.
        length: the ledger's, as a multiple of the fitted one's.
    """

    probabilities: np.ndarray
    are_cleared: bool
    length: float


@dataclass(frozen=True)
class OneClass:
    """The number of the only labelled class, and how many independent cases were held out."""

    code: int
    n_independent: float

    @classmethod
    def of(cls, codes: np.ndarray, rows: np.ndarray, groups: np.ndarray | None) -> Self:
        """`rows` are the positions of the held-out cases. `codes` and `groups` are of all rows."""
        count = len(rows if groups is None else np.unique(groups[rows]))
        return cls(int(codes[rows[0]]), min(count, CLUSTERING * len(rows)))


@dataclass(frozen=True)
class Calibration:
    """Held-out predictions, and a map of the log odds of some classes against the others.

    Attributes:
        held_out: (2, rows, classes) unmapped predictions for a sample of held-out rows: where
            labels are known, and where none is. `uses_labels` says which resemble the rows at hand.
        codes: their class numbers. Each class is sampled apart, and `counts` has its whole size.
        classes: the numbers of the classes that the map is for; none if there is no map.
        knots: (2, k) ascending log odds before the map, and after it.
        log_weights: (classes,) added to the logits last, for `class_weight`.
        other_period: what is known of the rows at hand, if they are of a period of another length.
        only: the one class that had labels, if so. The other's were drawn, and say nothing.
        offsets: by class number, its `period_offsets`, if all rows up to some time had a label.
    """

    held_out: np.ndarray
    codes: np.ndarray
    counts: np.ndarray
    classes: list[int]
    knots: np.ndarray
    log_weights: np.ndarray
    uses_labels: bool = True
    other_period: OtherPeriod | None = None
    only: OneClass | None = None
    offsets: dict[int, np.ndarray] = field(default_factory=dict)

    @classmethod
    def of(cls, held_out: np.ndarray, codes: np.ndarray, log_weights: np.ndarray) -> Self:
        """Return a calibration that has no map yet."""
        counts = np.bincount(codes, minlength=len(log_weights))
        kept = np.random.default_rng(0).random(len(codes)) < MOST_KEPT / len(counts) / counts[codes]
        return cls(
            held_out[:, kept].astype("f4"), codes[kept], counts, [], np.empty((2, 0)), log_weights
        )

    @property
    def probabilities(self) -> np.ndarray:
        """The held-out predictions, with the background's at least as suspect as `other_period`."""
        sample, code = self.held_out[int(not self.uses_labels)].astype(float), self.background
        if self.other_period is not None:
            rows, fresh = np.flatnonzero(self.codes == code), self.other_period.probabilities
            places = ((np.arange(len(rows)) + 0.5) * len(fresh) / len(rows)).astype(int)
            rows, fresh = (
                rows[np.argsort(sample[rows, code])],
                fresh[np.argsort(fresh[:, code])[places]],
            )
            is_worse = fresh[:, code] < sample[rows, code]
            sample[rows[is_worse]] = fresh[is_worse]
        return sample

    def __call__(self, probabilities: np.ndarray) -> np.ndarray:
        """Return (rows, classes) probabilities after the map and the classes' weights."""
        shifts = np.zeros(probabilities.shape) + self.log_weights
        if self.classes:
            before = _log_odds(probabilities, self.classes)
            beyond = before - before.clip(*self.knots[0, [0, -1]])
            after = np.interp(before, *self.knots) + LEAST_SLOPE * beyond
            shifts[:, self.classes] += (after - before)[:, None]
        if not shifts.any():
            return probabilities
        shifted = (probabilities + 1e-300) * np.exp(shifts - shifts.max(axis=1, keepdims=True))
        return shifted / shifted.sum(axis=1, keepdims=True)

    def fitted_to(self, unlabelled: np.ndarray, given: tuple[int, float] | None) -> Self:
        """Return it with a map for rows with these predictions, if their classes' shares differ.

        `given` is a class's number and its share among them, where the user knows that.
        """
        plain = replace(self, classes=[], knots=np.empty((2, 0)))
        if len(unlabelled) < FEWEST_UNLABELLED or not len(self.codes):
            return self
        classes = self._sought(unlabelled) if given is None else [given[0]]
        scores = _log_odds(unlabelled, classes)
        is_optional = given is None and self.other_period is None
        if is_optional and not self._shift(self.probabilities, scores, classes)[0]:
            return plain
        if (curve := self._curve(self.probabilities, scores, classes, given and given[1])) is None:
            return plain
        shift = logit(self.counts[classes].sum() / self.counts.sum()) - logit(curve.prevalence)
        if (is_optional and shift < NOTABLE_SHIFT) or (
            not given and curve.prevalence > MOST_MAPPED
        ):
            return plain
        return replace(plain, classes=classes, knots=_knots(curve, scores))

    def _sought(self, unlabelled: np.ndarray) -> list[int]:
        """Return all classes but the background, which is the most under-sampled."""
        gains = unlabelled.mean(axis=0) - self._labelled_mean(self.probabilities)
        background = np.argmax(gains) if self.other_period is None else self.background
        return [code for code in range(unlabelled.shape[1]) if code != background]

    @property
    def background(self) -> int:
        """The number of the commonest class that the map is not for."""
        return int(
            np.argmax(np.where(np.isin(np.arange(len(self.counts)), self.classes), -1, self.counts))
        )

    def curve(
        self, unlabelled: np.ndarray, code: int, prevalence: float | None
    ) -> PrecisionCurve | None:
        """Return the precision of ranking rows for a class, given their calibrated probabilities.

        It is `None` if there are too few held-out rows to tell.
        """
        if code in self.offsets and prevalence is None and len(unlabelled):
            unweighted = unlabelled * np.exp(-self.log_weights)
            return PrecisionCurve.from_periods(self.offsets[code], _log_odds(unweighted, [code]))
        held_out = self(self.probabilities)
        return self._curve(held_out, _log_odds(unlabelled, [code]), [code], prevalence)

    def recall(self, unlabelled: np.ndarray, depths: ArrayLike) -> pd.DataFrame:
        """Return `precision.recall_at` for rows with these calibrated probabilities, if `only`."""
        assert self.only is not None
        held_out = self(self.probabilities)[self.codes == self.only.code]
        scores = (_log_odds(rows, [self.only.code]) for rows in (held_out, unlabelled))
        return recall_at(next(scores), next(scores), depths, self.only.n_independent)

    def _curve(
        self, held_out: np.ndarray, scores: np.ndarray, classes: list[int], prevalence: float | None
    ) -> PrecisionCurve | None:
        is_positive, labelled = np.isin(self.codes, classes), _log_odds(held_out, classes)
        if min(is_positive.sum(), (~is_positive).sum()) < FEWEST_PER_SIDE or not len(scores):
            return None
        if self.only is not None and prevalence is None:
            return None
        prior, is_random = self._prior(held_out, scores, classes)
        return PrecisionCurve.fit(
            labelled[is_positive],
            labelled[~is_positive & (self.only is None)],
            scores,
            prior if prevalence is None else Prior(prevalence, GIVEN_SPREAD),
            is_random or bool(self.other_period and self.other_period.are_cleared),
            self.only.n_independent / self.counts[self.only.code] if self.only else CLUSTERING,
        )

    def _prior(
        self, held_out: np.ndarray, scores: np.ndarray, classes: list[int]
    ) -> tuple[Prior, bool]:
        """Return the prior on the classes' share of the unlabelled, and if labels seem random."""
        count, period = self.counts[classes].sum(), self.other_period
        share, spread = (
            count / self.counts.sum(),
            (1 / count + 1 / (self.counts.sum() - count)) ** 0.5,
        )
        length = min(1, period.length) if period else 1
        hidden = min(share, HIDDEN_PER_KNOWN * count * length / len(scores))
        is_shifted, can_tell = self._shift(held_out, scores, classes)
        if self.classes or period or is_shifted:
            return Prior(hidden, HIDDEN_SPREAD, VAGUE_SHARE, MOST_PREVALENT), False
        if can_tell or share < COMMON:
            return Prior(share, spread), True
        return Prior(share, spread, UNSURE_SHARE, hidden), False  # how they were drawn is unknown

    def _labelled_mean(self, values: np.ndarray) -> Any:
        weights = (
            self.counts / np.maximum(np.bincount(self.codes, minlength=len(self.counts)), 1)
        )[self.codes]
        return np.average(values, axis=0, weights=weights)

    def _shift(
        self, held_out: np.ndarray, scores: np.ndarray, classes: list[int]
    ) -> tuple[bool, bool]:
        """Return whether the classes' mean probability differs from that among the labelled rows.

        Also returns whether it would, were there none of these classes among the others.
        """
        labelled, others = expit(_log_odds(held_out, classes)), expit(scores)
        mean, is_negative = self._labelled_mean(labelled), ~np.isin(self.codes, classes)
        variance = self._labelled_mean((labelled - mean) ** 2) / self.counts.sum()
        margin = STANDARD_ERRORS * (variance + others.var() / len(others)) ** 0.5
        can_tell = is_negative.any() and mean - labelled[is_negative].mean() > margin
        return bool(abs(others.mean() - mean) > margin), bool(can_tell)


def _knots(curve: PrecisionCurve, scores: np.ndarray) -> np.ndarray:
    """Return the map from these log odds to the curve's chances."""
    middles, chances = (curve.edges[1:] + curve.edges[:-1] - 1) // 2, curve.chances.mean(axis=0)
    before, after = -np.sort(-scores)[middles][::-1], logit(chances)[::-1]
    # A least slope keeps the order of the rows, which a flat stretch would lose.
    raised = np.append(0, np.maximum(np.diff(after), LEAST_SLOPE * np.diff(before)).cumsum())
    anchor = -1 - np.argmax(np.diff(curve.edges) * chances)
    return np.array([before, raised + after[anchor] - raised[anchor]])


def _log_odds(probabilities: np.ndarray, classes: list[int]) -> np.ndarray:
    is_chosen = np.isin(np.arange(probabilities.shape[1]), classes)
    parts = (
        probabilities[:, side].sum(axis=1, dtype=float) + 1e-30 for side in (is_chosen, ~is_chosen)
    )
    return np.log(next(parts) / next(parts))
