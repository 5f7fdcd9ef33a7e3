"""Making probabilities describe the unlabelled rows, where the labels are no random sample."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import expit, logit

from graphshape.ensemble.precision import PrecisionCurve, Prior

MOST_KEPT, FEWEST_UNLABELLED, FEWEST_PER_SIDE = 5000, 50, 5
STANDARD_ERRORS, NOTABLE_SHIFT = 3.0, 0.7  # the second in log odds
GIVEN_SPREAD, LEAST_SLOPE = 0.1, 0.1
# The prior on how many cases are unlabelled for each known one, which is mostly from 0.4 to 10.
HIDDEN_PER_KNOWN, HIDDEN_SPREAD, DOUBT = 2.0, 0.9, 0.15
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
class Calibration:
    """Held-out predictions, and a map of the log odds of some classes against the others.

    Attributes:
        held_out: (2, rows, classes) unmapped predictions for a sample of held-out rows: where
            labels are known, and where none is. `uses_labels` says which resemble the rows at hand.
        codes: their class numbers. Each class is sampled apart, and `counts` has its whole size.
        classes: the numbers of the classes that the map is for; none if there is no map.
        knots: (2, k) ascending log odds before the map, and after it.
        log_weights: (classes,) added to the logits last, for `class_weight`.
        fresh: what is known of the rows at hand, if they are of a period of another length.
    """

    held_out: np.ndarray
    codes: np.ndarray
    counts: np.ndarray
    classes: list[int]
    knots: np.ndarray
    log_weights: np.ndarray
    uses_labels: bool = True
    fresh: OtherPeriod | None = None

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
        """The held-out predictions, with the background's at least as suspect as `fresh`."""
        sample, code = self.held_out[int(not self.uses_labels)].astype(float), self.background
        if self.fresh is not None:
            rows, fresh = np.flatnonzero(self.codes == code), self.fresh.probabilities
            places = ((np.arange(len(rows)) + 0.5) * len(fresh) / len(rows)).astype(int)
            rows, fresh = (
                rows[np.argsort(sample[rows, code])],
                fresh[np.argsort(fresh[:, code])[places]],
            )
            is_worse = fresh[:, code] < sample[rows, code]
            sample[rows[is_worse]] = fresh[is_worse]
        return sample

    def __call__(self, probabilities: np.ndarray, weighted: bool = True) -> np.ndarray:
        """Return (rows, classes) probabilities after the map and the classes' weights."""
        shifts = np.zeros(probabilities.shape) + self.log_weights * weighted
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
        if is_refit := given is None and self.fresh is not None:
            classes = [code for code in range(unlabelled.shape[1]) if code != self.background]
        elif given is None:
            # The class that is most under-sampled is the background, and the rest are sought.
            background = int(
                np.argmax(unlabelled.mean(axis=0) - self._labelled_mean(self.probabilities))
            )
            classes = [code for code in range(unlabelled.shape[1]) if code != background]
        else:
            classes = [given[0]]
        scores = _log_odds(unlabelled, classes)
        if (
            given is None
            and not is_refit
            and not self._shift(self.probabilities, scores, classes)[0]
        ):
            return plain
        if (curve := self._curve(self.probabilities, scores, classes, given and given[1])) is None:
            return plain
        labelled_share = self.counts[classes].sum() / self.counts.sum()
        is_notable = logit(labelled_share) - logit(curve.prevalence) >= NOTABLE_SHIFT or is_refit
        if given is None and (not is_notable or curve.prevalence > MOST_MAPPED):
            return plain
        middles = (curve.edges[1:] + curve.edges[:-1] - 1) // 2
        before, after = -np.sort(-scores)[middles][::-1], logit(curve.chances.mean(axis=0))[::-1]
        # A least slope keeps the order of the rows, which a flat stretch would lose.
        rises = np.maximum(np.diff(after), LEAST_SLOPE * np.diff(before))
        anchor = np.argmax(np.diff(curve.edges) * curve.chances.mean(axis=0))
        raised = np.append(0, rises.cumsum())
        raised += after[::-1][anchor] - raised[::-1][anchor]
        return replace(plain, classes=classes, knots=np.array([before, raised]))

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
        held_out = self(self.probabilities)
        return self._curve(held_out, _log_odds(unlabelled, [code]), [code], prevalence)

    def _curve(
        self, held_out: np.ndarray, scores: np.ndarray, classes: list[int], prevalence: float | None
    ) -> PrecisionCurve | None:
        is_positive, count = np.isin(self.codes, classes), self.counts[classes].sum()
        if min(is_positive.sum(), (~is_positive).sum()) < FEWEST_PER_SIDE or not len(scores):
            return None
        is_plain = not self.classes and self.fresh is None
        is_shifted, can_tell = self._shift(held_out, scores, classes)
        share, others = count / self.counts.sum(), self.counts.sum() - count
        is_random = is_plain and not is_shifted and (can_tell or share < COMMON)
        if prevalence is not None:
            prior = Prior(prevalence, GIVEN_SPREAD)
        elif is_random:
            prior = Prior(share, (1 / count + 1 / others) ** 0.5)
        elif is_plain and not is_shifted:  # a weak model cannot say how the labels were drawn
            prior = Prior(
                share,
                (1 / count + 1 / others) ** 0.5,
                0.4,
                min(share, HIDDEN_PER_KNOWN * count / len(scores)),
            )
        else:
            hidden = HIDDEN_PER_KNOWN * count * (min(1, self.fresh.length) if self.fresh else 1)
            prior = Prior(min(share, hidden / len(scores)), HIDDEN_SPREAD, DOUBT, 0.95)
        are_clean = is_random or bool(self.fresh and self.fresh.are_cleared)
        labelled = _log_odds(held_out, classes)
        return PrecisionCurve.fit(
            labelled[is_positive],
            labelled[~is_positive],
            scores,
            prior,
            are_clean,
        )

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


def _log_odds(probabilities: np.ndarray, classes: list[int]) -> np.ndarray:
    is_chosen = np.isin(np.arange(probabilities.shape[1]), classes)
    parts = (
        probabilities[:, side].sum(axis=1, dtype=float) + 1e-30 for side in (is_chosen, ~is_chosen)
    )
    return np.log(next(parts) / next(parts))
