"""The files that `classify` writes, for either job."""

import json
import platform
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphshape import __version__
from graphshape.io.output import csv_bytes

FILES = ("predictions.csv", "metrics.json")
LIBRARIES = ("lightgbm", "numba", "numpy", "pandas", "scikit-learn", "scipy", "torch")


@dataclass(frozen=True)
class Result:
    folder: Path
    predictions: pd.DataFrame
    metrics: dict[str, Any]

    def files(self) -> dict[str, bytes]:
        metrics = json.dumps(self.metrics, indent=2, ensure_ascii=False, default=str) + "\n"
        return dict(
            zip(FILES, (csv_bytes(self.predictions, "%.6g"), metrics.encode()), strict=True)
        )


def result_of(
    folder: Path,
    ids: pd.Index,
    labels: pd.Series,
    classes: np.ndarray,
    probabilities: np.ndarray,
    details: dict[str, Any],
) -> Result:
    """`probabilities` are in the order of `ids`, and out of fold wherever there is a label."""
    predictions = pd.DataFrame(
        {
            "id": ids,
            "predicted": classes[probabilities.argmax(axis=1)],
            "confidence": probabilities.max(axis=1),
            "given": labels.reindex(ids).to_numpy(),
        }
        | {f"p_{name}": column for name, column in zip(classes, probabilities.T, strict=True)}
    )
    from graphshape.evaluate import metrics as measures  # loads torch, which bad input skips

    truth = pd.Index(classes).get_indexer(labels)
    held_out = probabilities[ids.get_indexer(labels.index)]
    estimate: dict[str, Any] = measures.scores(truth, held_out, int(np.bincount(truth).argmin()))
    estimate["interval"] = measures.wilson_interval(estimate["accuracy"], len(truth))
    estimate["confusion"] = measures.confusion(truth, held_out).tolist()
    unlabelled = predictions.loc[predictions["given"].isna(), "predicted"]
    versions = {"graphshape": __version__, "python": platform.python_version()}
    metrics = {
        "rows": len(ids),
        "classes": classes.tolist(),
        "given": {name: int((labels == name).sum()) for name in classes},
        "predicted": {name: int((unlabelled == name).sum()) for name in classes},
        "estimate": estimate,
        "baselines": {"majority": {"accuracy": float(np.bincount(truth).max() / len(truth))}},
        **details,
        "versions": versions | {name: version(name) for name in LIBRARIES},
    }
    return Result(folder, predictions, metrics)
