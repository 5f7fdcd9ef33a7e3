"""Scores of predicted probabilities against true classes.

`truth` holds, for each row of the (n, classes) `probabilities`, the column that is right.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import metrics

Z_95 = 1.959964
CALIBRATION_BINS = 10
LOPSIDED = 0.85  # the commonest class's share from which accuracy says little


def is_lopsided(counts: np.ndarray) -> bool:
    """Whether one class is so common that the others are better judged by their ranking."""
    return bool(counts.max() >= LOPSIDED * counts.sum())


def resampled(truth: np.ndarray, shares: np.ndarray) -> tuple[np.ndarray, float]:
    """Return repeated rows in which the classes have these shares, and their effective number."""
    weights = (shares / np.maximum(np.bincount(truth, minlength=len(shares)), 1))[truth]
    order, size = np.argsort(truth, kind="stable"), max(100_000, len(truth))
    points = (np.arange(size) + 0.5) / size * weights.sum()
    return order[weights[order].cumsum().searchsorted(points)], weights.sum() ** 2 / (
        weights**2
    ).sum()


def wilson_interval(share: float, count: float) -> list[float]:
    """The 95% interval of a share observed in `count` trials."""
    pull = Z_95**2 / count
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return [float(max(0.0, centre - half)), float(min(1.0, centre + half))]


def cross_validated_interval(accuracy: float, count: float) -> list[float]:
    """The 95% interval of an accuracy on `count` held-out rows.

    Folds share their training rows, so their errors are not independent, and the final model is
    none of theirs. Each row therefore counts as half a trial.
    """
    return wilson_interval(accuracy, count / 2)


def scores(
    truth: np.ndarray, probabilities: np.ndarray, rarest: int, top: int | None = None
) -> dict[str, float]:
    """Means run over the classes that occur in `truth`; NaN marks what cannot be judged.

    ROC AUC and average precision set each class against the rest; with two classes, only the
    `rarest`. Precision in the top is always that class's, among `top` rows or as many as it has.
    """
    predicted, present = probabilities.argmax(axis=1), np.unique(truth)
    judged = present if probabilities.shape[1] > 2 else [rarest]
    against_rest = [(truth == code, probabilities[:, code]) for code in judged]
    ranked = {
        "roc_auc": metrics.roc_auc_score,
        "average_precision": average_precision,
    }
    bins = calibration(truth, probabilities)
    return {
        "accuracy": float(np.mean(predicted == truth)),
        "balanced_accuracy": balanced_accuracy(truth, predicted),
        "macro_f1": float(metrics.f1_score(truth, predicted, labels=present, average="macro")),
        **{
            name: float(np.mean([score(*pair) for pair in against_rest]))
            if len(present) > 1
            else np.nan
            for name, score in ranked.items()
        },
        "precision_at_top": precision_at_top(truth == rarest, probabilities[:, rarest], top),
        "calibration_error": float(
            np.average((bins["accuracy"] - bins["confidence"]).abs(), weights=bins["rows"])
        ),
    }


def average_precision(is_wanted: np.ndarray, ranks: np.ndarray) -> float:
    return float(metrics.average_precision_score(is_wanted, ranks)) if is_wanted.any() else 0.0


def balanced_accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    return float(np.mean([np.mean(predicted[truth == code] == code) for code in np.unique(truth)]))


def precision_at_top(is_wanted: np.ndarray, ranks: np.ndarray, top: int | None) -> float:
    """Rows that tie at the cut share its last places, so their order plays no part."""
    count = min(top or int(is_wanted.sum()), len(ranks))
    if count == 0:
        return np.nan
    cut = np.sort(ranks)[-count]
    above = ranks > cut
    return float(
        (is_wanted[above].sum() + (count - above.sum()) * is_wanted[ranks == cut].mean()) / count
    )


def confusion(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Rows are true classes, columns predicted ones."""
    size = probabilities.shape[1]
    return np.bincount(truth * size + probabilities.argmax(axis=1), minlength=size**2).reshape(
        size, size
    )


def confusion_table(truth: np.ndarray, probabilities: np.ndarray, classes: Any) -> pd.DataFrame:
    """The number of `rows` for each pair of `given` and `predicted` class."""
    pairs = pd.MultiIndex.from_product([classes] * 2, names=["given", "predicted"])
    return pairs.to_frame(index=False).assign(rows=confusion(truth, probabilities).ravel())


def calibration(truth: np.ndarray, probabilities: np.ndarray) -> pd.DataFrame:
    """For each tenth of confidence that occurs: its rows, mean confidence, and accuracy."""
    rows = pd.DataFrame(
        {"confidence": probabilities.max(axis=1), "accuracy": probabilities.argmax(axis=1) == truth}
    )
    bins = rows.groupby(
        np.minimum(
            (rows["confidence"].to_numpy() * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1
        )
    )
    return bins.mean().assign(rows=bins.size()).reset_index(drop=True)


def paired_p_value(differences: np.ndarray, overlap: float) -> float:
    """A two-sided paired t-test, corrected as by Nadeau and Bengio for shared training rows.

    `overlap` is the ratio of test rows to training rows; 0 where only the seed varies.
    """
    if len(differences) < 2:
        return np.nan
    variance = differences.var(ddof=1) * (1 / len(differences) + overlap)
    if variance < 1e-24:
        return float(abs(differences.mean()) < 1e-12)
    return float(2 * stats.t.sf(abs(differences.mean()) / np.sqrt(variance), len(differences) - 1))
