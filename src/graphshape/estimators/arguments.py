"""The arguments that all estimators take about their rows and classes."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from graphshape.graph.ids import as_index, locate_labels
from graphshape.graph.tables import as_floats
from graphshape.runtime.errors import InputError, check_prevalence, listed, quoted


def about_rows(
    ids: pd.Index,
    labels: pd.Series,
    has_validation: bool,
    groups: Any,
    times: Any,
    sample_weight: Any,
) -> tuple[pd.Series, np.ndarray | None, pd.Series | None, np.ndarray | None]:
    """Return the labels that count, each row's group, the labels' times, and each row's weight.

    `labels` and the times are by position. The last three arguments are by id, or in row order.
    """
    if (groups is not None) + (times is not None) + has_validation > 1:
        raise InputError("Choose only one of --group-by, --time-by and a validation part.")
    weights = None
    if sample_weight is not None:
        weights = np.ones(len(ids))
        given = values_by_position(sample_weight, ids, "sample_weight")
        weights[given.index] = as_floats(given)
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise InputError("sample_weight must hold finite numbers of 0 or more.")
        labels = labels[weights[labels.index] > 0]
        weights /= weights[labels.index].mean() if len(labels) else 1
    if groups is not None:
        given, groups = values_by_position(groups, ids, "groups"), np.arange(len(ids))
        groups[given.index] = len(ids) + pd.factorize(given)[0]
    if times is not None:
        times = values_by_position(times, ids, "times").reindex(labels.index)
        if times.hasnans:
            raise InputError(
                f"The labels of {listed(ids[times.index[times.isna()]])} have no time. Fill it in."
            )
        times = pd.Series(as_floats(times.infer_objects().rename("times")), times.index)
    return labels, groups, times, weights


def values_by_position(values: Any, ids: pd.Index, name: str) -> pd.Series:
    if isinstance(values, Mapping | pd.Series):
        return locate_labels(values, ids)
    if np.shape(values) != (len(ids),):
        raise InputError(
            f"{name} must be by id, or have a value for each of the {len(ids):,} rows."
        )
    return pd.Series(values).dropna()


def log_class_weights(class_weight: Any, classes: np.ndarray, codes: pd.Series) -> np.ndarray:
    """Return the (classes,) logarithms of weights by class, or of "balanced" ones."""
    weights = np.ones(len(classes))
    if isinstance(class_weight, str) and class_weight == "balanced":
        weights = len(codes) / np.maximum(np.bincount(codes, minlength=len(classes)), 1)
    elif isinstance(class_weight, Mapping) and all(
        isinstance(w, Real) and 0 < float(w) < np.inf for w in class_weight.values()
    ):
        weights[class_numbers(class_weight, classes, "Correct class_weight.")] = list(
            class_weight.values()
        )
    elif class_weight is not None:
        raise InputError(
            f"class_weight must be 'balanced' or positive by class, not {quoted(class_weight)}."
        )
    return np.log(weights)


def given_prevalence(prevalence: Any, classes: np.ndarray, rarest: Any) -> tuple[int, float] | None:
    """Return the number of the class whose share the user knows, and that share."""
    if prevalence is None or prevalence == "labels":
        return None
    if isinstance(prevalence, Mapping) and len(prevalence) == 1:
        rarest = class_numbers(prevalence, classes, "Correct prevalence.")[0]
        (prevalence,) = prevalence.values()
    check_prevalence(prevalence)
    return int(rarest), float(prevalence)


def class_numbers(names: Any, classes: np.ndarray, advice: str) -> np.ndarray:
    """Return the places of these names among the classes. `advice` ends any error."""
    if ((codes := as_index(classes).get_indexer(names := as_index(names))) < 0).any():
        raise InputError(
            f"The model knows the classes {listed(classes)}, and not "
            f"{listed(names[codes < 0].unique())}. {advice}"
        )
    return codes
