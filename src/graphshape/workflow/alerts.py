"""The rows to look at first, and what to expect of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphshape.ensemble.precision import PrecisionCurve
from graphshape.runtime.errors import quoted

PRECISION = ["expected_precision", "precision_low", "precision_high"]
RECALL = ["expected_recall", "recall_low", "recall_high"]
WIDE = 0.3


@dataclass(frozen=True)
class Alerts:
    """The table of alerts.csv, a sentence on what to expect of it, and any on its limits."""

    table: pd.DataFrame
    promise: str
    cautions: list[str]

    def figures(self) -> dict[str, Any]:
        """Return the count, and the estimates at the last alert; `None` where there is none."""
        last = self.table.filter(PRECISION + RECALL).iloc[-1]
        return {"top": len(self.table)} | {k: None if pd.isna(v) else v for k, v in last.items()}


def alerts_of(
    model: Any, predictions: pd.DataFrame, wanted: Any, top: int, curve: PrecisionCurve | None
) -> Alerts:
    """Rank the unlabelled rows for a class, or, if there are none, the labels by doubt.

    Without a `curve`, precision is the mean probability so far, within 0 to 1. After labels of
    one class it is left empty.
    """
    if (unlabelled := predictions[predictions["given"].isna()]).empty:
        return _doubted(model, predictions, top)
    rows = unlabelled.nlargest(top, f"p_{wanted}")
    table, count = _table(rows, rows[f"p_{wanted}"]), f"{len(rows):,}"
    recall = model.recall(_probabilities(model, unlabelled), table["rank"])
    if curve is not None:
        table[PRECISION] = curve.at(table["rank"])[PRECISION].to_numpy()
        limits = " (90% interval {:.0%} to {:.0%})".format(*table[PRECISION[1:]].iloc[-1])
        promise = _about_precision(table, wanted, limits)
    elif recall is None:
        table[PRECISION[0]] = table["probability"].cumsum() / table["rank"]
        table[PRECISION[1:]] = 0.0, 1.0
        limits = ", if the labels were a random sample; the model cannot check that"
        promise = _about_precision(table, wanted, limits)
    else:
        promise = about_recall(count, wanted, recall.iloc[-1], len(rows) / len(unlabelled))
    return Alerts(pd.concat([table, recall], axis=1), promise, _cautions(table, curve))


def _about_precision(table: pd.DataFrame, wanted: Any, limits: str) -> str:
    expected, count = table[PRECISION[0]].iloc[-1], f"{len(table):,}"
    return f"Of the top {count} for {quoted(wanted)}, expect {expected:.0%} to be right{limits}."


def about_recall(rows: str, wanted: Any, recall: pd.Series, by_chance: float) -> str:
    expected, low, high = recall[RECALL]
    return (
        f"The top {rows} should hold {expected:.0%} of the hidden cases that are like those "
        f"labelled {quoted(wanted)} (90% interval {low:.0%} to {high:.0%}), against "
        f"{by_chance:.1%} by chance. One class cannot tell how many are right, so without "
        "--prevalence the probabilities are only scores."
    )


def _doubted(model: Any, predictions: pd.DataFrame, top: int) -> Alerts:
    """A label of a class that the model does not know is doubted most."""
    is_given = predictions["given"].to_numpy(object)[:, None] == model.classes_.astype(object)
    doubts = pd.Series((_probabilities(model, predictions) * ~is_given).sum(axis=1)).nlargest(top)
    rows = predictions.iloc[doubts.index]
    table = _table(rows, doubts).assign(**{k: rows[k].to_numpy() for k in ("given", "predicted")})
    promise = (
        f"Every row has a label, so the alerts are the {len(rows):,} labels that the model doubts "
        f"most. It would change {(rows['given'] != rows['predicted']).sum():,} of them."
    )
    return Alerts(table, promise, [])


def _probabilities(model: Any, predictions: pd.DataFrame) -> np.ndarray:
    return predictions[[f"p_{name}" for name in model.classes_]].to_numpy()


def _table(rows: pd.DataFrame, probabilities: pd.Series) -> pd.DataFrame:
    columns = {
        "rank": np.arange(len(rows)) + 1,
        "id": rows["id"],
        "probability": probabilities.to_numpy(),
    }
    table = pd.DataFrame(columns | dict.fromkeys(PRECISION, np.nan))
    table.insert(4, "unfamiliar", rows["unfamiliar"])
    return table.reset_index(drop=True)


def _cautions(table: pd.DataFrame, curve: PrecisionCurve | None) -> list[str]:
    """Sentences on what would narrow a wide interval, and on the alerts that it does not cover."""
    sentences, width = [], (table["precision_high"] - table["precision_low"]).iloc[-1]
    if curve is not None and width > WIDE and (more := curve.negatives_to_halve(len(table))):
        sentences.append(
            f"About {more:,} more labels of the other classes, drawn at random, would halve the "
            "alerts' interval."
        )
    if strange := int(table["unfamiliar"].sum()):
        sentences.append(f"{strange:,} of the alerts are unfamiliar, and no figure covers those.")
    return sentences
