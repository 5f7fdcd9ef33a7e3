"""The files that `classify` writes, for either job."""

import json
import platform
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphshape.features import FeatureStore
from graphshape.io.exports import csv_bytes
from graphshape.persist.files import model_files
from graphshape.report.findings import Findings
from graphshape.report.page import page
from graphshape.runtime.progress import step
from graphshape.runtime.version import __version__
from graphshape.workflow.alerts import alerts_of
from graphshape.workflow.estimate import Estimate
from graphshape.workflow.names import ALERTS, METRICS, PREDICTIONS, REPORT
from graphshape.workflow.predictions import predictions_table
from graphshape.workflow.reporting import after_classifying

LIBRARIES = ("lightgbm", "numba", "numpy", "pandas", "scikit-learn", "scipy", "torch")


@dataclass(frozen=True)
class Result:
    """`summary` is the verdict, and what to expect of the alerts, as sentences."""

    folder: Path
    predictions: pd.DataFrame
    metrics: dict[str, Any]
    summary: list[str]
    others: dict[str, bytes]

    def files(self) -> dict[str, bytes]:
        metrics = json.dumps(self.metrics, indent=2, ensure_ascii=False, default=str) + "\n"
        tables = {PREDICTIONS: csv_bytes(self.predictions, "%.6g")}
        return tables | {METRICS: metrics.encode()} | self.others


def result_of(
    folder: Path,
    store: FeatureStore,
    model: Any,
    wanted: Any,
    top: int | None,
    details: dict[str, Any],
) -> Result:
    """`wanted` is the class that the report and any `top` alerts rank for."""
    step("Looking for unfamiliar rows and shortcuts, and explaining the top cases")
    data, unfamiliar = store.task.data, model.unfamiliar(store)
    codes = model.labels_.set_axis(data.ids.get_indexer(model.labels_.index))
    estimate = Estimate.of(model, store.task.key, codes, wanted, top)
    findings = after_classifying(model, store, unfamiliar, wanted, estimate)
    store.clear()
    # A label of the first period is never held out, and so gets the final model's prediction.
    is_held_out = data.ids.isin(data.labels.index)[:, None] & ~np.isnan(model.out_of_fold_)
    shown = np.where(is_held_out, model.out_of_fold_, model.probabilities_)
    predictions = predictions_table(model, data.ids, shown, data.labels, unfamiliar)
    metrics, summary = (
        _metrics(predictions, model.classes_, estimate, findings) | details,
        findings.verdict(),
    )
    step("Writing the report")
    others = {f"model/{name}": content for name, content in model_files(model.state()).items()}
    others[REPORT] = page(findings)
    if top is not None:
        alerts = alerts_of(model, predictions, wanted, top, estimate.curve)
        others[ALERTS] = csv_bytes(alerts.table, "%.6g")
        summary += [alerts.promise] * (not estimate.states_alerts) + alerts.cautions
        metrics["alerts"] = {"class": wanted} | alerts.figures()
    versions = {"graphshape": __version__, "python": platform.python_version()}
    metrics["versions"] = versions | {name: version(name) for name in LIBRARIES}
    return Result(folder, predictions, metrics, summary, others)


def _metrics(
    predictions: pd.DataFrame, classes: np.ndarray, estimate: Estimate, findings: Findings
) -> dict[str, Any]:
    is_given = predictions["given"].notna()
    counts = np.bincount(
        pd.Index(classes).get_indexer(predictions.loc[is_given, "given"]), minlength=len(classes)
    )
    guessed = predictions.loc[~is_given, "predicted"].value_counts()
    return {
        "rows": len(predictions),
        "classes": classes.tolist(),
        "given": {name: int(n) for name, n in zip(classes.tolist(), counts, strict=True) if n},
        "predicted": {
            name: int(guessed.get(name, 0))
            for name in classes
            if predictions["predicted"].notna().any()
        },
        "estimate": estimate.figures | {"covered": 1 - findings.unfamiliar / len(predictions)},
        "baselines": {"majority": {"accuracy": estimate.majority}}
        if estimate.recall is None
        else {},
        "shortcuts": list(map(asdict, findings.shortcuts)),
        "drift": json.loads(findings.drift.to_json(orient="records")),
    }
