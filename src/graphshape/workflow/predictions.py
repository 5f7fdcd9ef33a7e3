"""The tables of predictions and of alerts."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from graphshape.runtime.errors import InputError, check_count, listed, quoted

if TYPE_CHECKING:
    from graphshape.ensemble.precision import PrecisionCurve

PRECISION = ["expected_precision", "precision_low", "precision_high"]
WIDE = 0.3


def predictions_table(
    ids: pd.Index,
    classes: np.ndarray,
    probabilities: np.ndarray,
    labels: pd.Series | None,
    unfamiliar: np.ndarray,
) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "id": ids,
            "predicted": classes[probabilities.argmax(axis=1)],
            "confidence": probabilities.max(axis=1),
            "given": None if labels is None else labels.reindex(ids).to_numpy(),
            "unfamiliar": unfamiliar,
        }
        | {f"p_{name}": column for name, column in zip(classes, probabilities.T, strict=True)}
    )


def class_named(name: str, classes: Any) -> Any:
    """The class that the user means, in any letter case."""
    matches = [c for c in classes if str(c) == name] or [
        c for c in classes if str(c).lower() == name.strip().lower()
    ]
    if len(matches) != 1:
        raise InputError(
            f"There is no class {quoted(name)} (--class). They are {listed(classes, 20)}."
        )
    return matches[0]


def check_prevalence(share: float | None) -> None:
    if share is not None and not 0 < share < 1:
        raise InputError(
            f"--prevalence must be a share between 0 and 1, such as 0.02, not {share:g}."
        )


def wanted_class(name: str | None, top: int | None, counts: pd.Series) -> Any:
    """The class to rank for: as named, else the rarest by `counts`."""
    if top is not None:
        check_count("--top", top, 1)
    return (
        counts.sort_index(key=lambda names: names.astype(str)).idxmin()
        if name is None
        else class_named(name, counts.index)
    )


def alerts_table(
    predictions: pd.DataFrame, wanted: Any, top: int, curve: PrecisionCurve | None
) -> pd.DataFrame:
    """The unlabelled rows likeliest to be of a class, with the precision down to each.

    Without a `curve`, that is the mean probability so far, and its interval is 0 to 1.
    """
    rows = predictions[predictions["given"].isna()].nlargest(top, f"p_{wanted}")
    chances, ranks = rows[f"p_{wanted}"].to_numpy(), np.arange(len(rows)) + 1
    precision = dict(zip(PRECISION, (chances.cumsum() / ranks, 0.0, 1.0), strict=True))
    if curve is not None and len(rows):
        precision = dict(zip(PRECISION, curve.at(ranks)[PRECISION].to_numpy().T, strict=True))
    table = pd.DataFrame({"rank": ranks, "id": rows["id"], "probability": chances} | precision)
    table.insert(4, "unfamiliar", rows["unfamiliar"])
    return table


def promise(alerts: pd.DataFrame, wanted: Any, curve: PrecisionCurve | None) -> str:
    if alerts.empty:
        return "There is no unlabelled row to raise an alert for."
    expected, low, high = alerts[PRECISION].iloc[-1]
    text = f"Of the top {len(alerts):,} for {quoted(wanted)}, expect {expected:.0%} to be right"
    if curve is None:
        return f"{text}, if the labels were a random sample; the model cannot check that."
    return f"{text} (90% interval {low:.0%} to {high:.0%})."


def cautions(alerts: pd.DataFrame, curve: PrecisionCurve | None) -> list[str]:
    """Sentences on what would narrow a wide interval, and on the alerts that it does not cover."""
    sentences, widths = [], alerts["precision_high"] - alerts["precision_low"]
    is_wide = len(alerts) and widths.iloc[-1] > WIDE
    if curve is not None and is_wide and (more := curve.negatives_to_halve(len(alerts))):
        sentences.append(
            f"About {more:,} more labels of the other classes, drawn at random, would halve the "
            "alerts' interval."
        )
    if strange := int(alerts["unfamiliar"].sum()):
        sentences.append(f"{strange:,} of the alerts are unfamiliar, and no figure covers those.")
    return sentences
