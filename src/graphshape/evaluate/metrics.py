"""Scores of predicted probabilities against true classes."""

from typing import Any

import numpy as np
from sklearn import metrics

Z_95 = 1.959964


def wilson_interval(share: float, count: int) -> list[float]:
    """The 95% interval of a share observed in `count` trials."""
    pull = Z_95**2 / count
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return [float(max(0.0, centre - half)), float(min(1.0, centre + half))]


def scores(truth: np.ndarray, probabilities: np.ndarray) -> dict[str, Any]:
    """`truth` holds columns of the (n, classes) `probabilities`, each of them at least once.

    ROC AUC and average precision are means over classes, each against the rest. With two
    classes, average precision is that of the rarer one.
    """
    classes, predicted = np.arange(probabilities.shape[1]), probabilities.argmax(axis=1)
    accuracy = float(np.mean(predicted == truth))
    judged = classes if len(classes) > 2 else [np.bincount(truth).argmin()]
    against_rest = [(truth == code, probabilities[:, code]) for code in judged]
    return {
        "accuracy": accuracy,
        "interval": wilson_interval(accuracy, len(truth)),
        "balanced_accuracy": float(metrics.balanced_accuracy_score(truth, predicted)),
        "macro_f1": float(metrics.f1_score(truth, predicted, average="macro")),
        "roc_auc": float(np.mean([metrics.roc_auc_score(*pair) for pair in against_rest])),
        "average_precision": float(
            np.mean([metrics.average_precision_score(*pair) for pair in against_rest])
        ),
        "confusion": metrics.confusion_matrix(truth, predicted, labels=classes).tolist(),
    }
