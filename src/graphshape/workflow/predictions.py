"""The table of predictions, and the class to rank for."""

from typing import Any

import numpy as np
import pandas as pd

from graphshape.runtime.errors import InputError, check_count, listed, quoted


def only_ranks(model: Any) -> bool:
    """Return whether its probabilities are mere scores: it had one class, and has no prevalence."""
    return model.positive_class_ is not None and model.prevalence is None


def predictions_table(
    model: Any,
    ids: pd.Index,
    probabilities: np.ndarray,
    labels: pd.Series | None,
    unfamiliar: np.ndarray,
) -> pd.DataFrame:
    """Where the model `only_ranks`, rows have scores but no predicted class."""
    classes, is_ranking = model.classes_, only_ranks(model)
    return pd.DataFrame(
        {
            "id": ids,
            "predicted": None if is_ranking else classes[probabilities.argmax(axis=1)],
            "confidence": np.nan if is_ranking else probabilities.max(axis=1),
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
