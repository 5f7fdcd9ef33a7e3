"""The tables of predictions and of alerts."""

from typing import Any

import numpy as np
import pandas as pd

from graphshape.runtime.errors import InputError, check_count, listed, quoted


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


def wanted_class(name: str | None, top: int | None, counts: pd.Series) -> Any:
    """The class to rank for: as named, else the rarest by `counts`."""
    if top is not None:
        check_count("--top", top, 1)
    return (
        counts.sort_index(key=lambda names: names.astype(str)).idxmin()
        if name is None
        else class_named(name, counts.index)
    )


def alerts_table(predictions: pd.DataFrame, wanted: Any, top: int) -> pd.DataFrame:
    """The unlabelled rows likeliest to be of a class. Precision is the mean probability so far."""
    rows = predictions[predictions["given"].isna()].nlargest(top, f"p_{wanted}")
    chances, ranks = rows[f"p_{wanted}"], np.arange(len(rows)) + 1
    columns = {"rank": ranks, "id": rows["id"], "probability": chances}
    return pd.DataFrame(
        columns | {"expected_precision": chances.cumsum() / ranks, "unfamiliar": rows["unfamiliar"]}
    )


def about_alerts(alerts: pd.DataFrame, wanted: Any) -> str:
    if alerts.empty:
        return "There is no unlabelled row to raise an alert for."
    text = (
        f"Of the top {len(alerts):,} for {quoted(wanted)}, expect "
        f"{alerts['expected_precision'].iloc[-1]:.0%} to be right."
    )
    strange = int(alerts["unfamiliar"].sum())
    return (
        text
        + f" But {strange:,} of them are unfamiliar, and that figure does not cover those."
        * bool(strange)
    )
