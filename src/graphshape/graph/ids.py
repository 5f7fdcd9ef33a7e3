"""Ids and labels as users give them, matched to positions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from graphshape.runtime.errors import InputError, listed, quoted

type Labels = Mapping[Any, Any] | pd.Series
Columns = str | Sequence[str]
MOST_CLASSES, MOST_NUMBERS_AS_CLASSES = 1000, 10
FEWEST_OF_ONE_CLASS = 5
FEWEST_FOR_KERNEL = 4_000_000  # rows; with fewer, loading numba costs more than it saves


def as_index(values: Any) -> pd.Index:
    """An index of plain values: tuples stay tuples, and categories become their values."""
    if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
        values = np.asarray(values)
    if not isinstance(values, pd.Index | pd.Series | np.ndarray) or isinstance(
        values, pd.MultiIndex
    ):
        values = list(values)
    return pd.Index(values, tupleize_cols=False).rename(None)


def sorted_unique(values: pd.Index) -> pd.Index:
    distinct = values.unique()
    return distinct[_order_of(distinct)]


def _order_of(values: pd.Index) -> np.ndarray:
    try:
        return values.argsort()
    except TypeError:  # numbers beside text
        keys = [(type(value).__name__, str(value)) for value in values]
        return np.array(sorted(range(len(keys)), key=keys.__getitem__))


def number_ids(*columns: Any) -> tuple[pd.Index, list[np.ndarray]]:
    """The sorted ids of all the columns, and each column as positions among them."""
    codes, ids = _factorize([as_index(column) for column in columns])
    order = _order_of(ids)
    ranks = np.empty(len(ids), dtype=np.int32)
    ranks[order] = np.arange(len(ids))
    return ids[order], [ranks[column_codes] for column_codes in codes]


def _factorize(columns: list[pd.Index]) -> tuple[list[np.ndarray], pd.Index]:
    filled = [column for column in columns if len(column)] or columns[:1]
    if sum(map(len, filled)) >= FEWEST_FOR_KERNEL and all(c.dtype == "str" for c in filled):
        from graphshape.graph.numbering import factorize_text  # loads numba

        if factorized := factorize_text([column.astype("str") for column in columns]):
            return factorized
    codes, ids = pd.factorize(filled[0].append(filled[1:]))
    return np.split(codes, np.cumsum([len(column) for column in columns]))[:-1], ids


def known_labels(labels: Labels) -> pd.Series:
    """Labels by id, without the unknown ones and with each id once."""
    if isinstance(labels, Mapping):
        labels = pd.Series(list(labels.values()), index=as_index(labels.keys()), dtype=object)
    if not isinstance(labels, pd.Series):
        raise InputError("Labels must be a mapping or a Series from id to label.")
    if labels.dtype == object:
        labels = pd.Series(list(map(_one_label, labels)), labels.index, object, labels.name)
    known = labels.dropna()
    if known.dtype != "str" and not (
        isinstance(known.dtype, np.dtype) and known.dtype.kind in "bi"
    ):
        known = known.astype(object).infer_objects()
    known = known.set_axis(as_index(known.index))
    if known.index.is_unique:
        return known
    first = known[~known.index.duplicated()]
    clashes = known[known.to_numpy() != first.reindex(known.index).to_numpy()]
    if len(clashes):
        name = clashes.index[0]
        raise InputError(
            f"{quoted(name)} has conflicting labels, {quoted(first[name])} and "
            f"{quoted(clashes.iloc[0])}. Keep one."
        )
    return first


def _one_label(value: Any) -> Any:
    """Unwrap a single label from a list, an array or a tensor."""
    if isinstance(value, list | set | dict | np.ndarray) or hasattr(value, "detach"):
        items = np.ravel(value.tolist() if hasattr(value, "tolist") else np.array([*value], object))
        if len(items) != 1:
            raise several_labels(quoted(value))
        return items.tolist()[0]
    return value


def several_labels(example: str) -> InputError:
    return InputError(
        f"Each row needs one label, not several, as in {example}. Give the class itself, or fit a "
        "model for each label."
    )


def locate_labels(labels: Labels, ids: pd.Index) -> pd.Series:
    """Known labels by position among `ids`, in ascending position."""
    known = known_labels(labels)
    positions = ids.get_indexer(known.index)
    if (positions < 0).any():
        strangers = known.index[positions < 0]
        raise InputError(
            f"Labels were given for ids that are not in the data: {listed(strangers)}. Its "
            f"ids look like {ids[:1].tolist()}; ids read from a file are text."
        )
    return known.set_axis(positions).sort_index()


def labels_by_id(labels: Labels | None, ids: pd.Index) -> pd.Series | None:
    """Known labels in the order of `ids`."""
    if labels is None:
        return None
    located = locate_labels(labels, ids)
    return located.set_axis(ids[located.index])


def has_one_class(labels: pd.Series, n_rows: int) -> bool:
    """Return whether the labels are all alike, and there are other rows to rank by them.

    Raise if they are alike, but too few.
    """
    if labels.nunique() != 1 or n_rows - len(labels) < FEWEST_OF_ONE_CLASS:
        return False
    if len(labels) < FEWEST_OF_ONE_CLASS:
        raise InputError(
            f"Every label is {listed(labels.unique())}, and there are only {len(labels)}. Give at "
            f"least {FEWEST_OF_ONE_CLASS}, or examples of at least two classes."
        )
    return True


def check_classes(labels: pd.Series) -> pd.Index:
    """Return the sorted classes. Raise if they are too few, too many, or look like measurements."""
    classes = sorted_unique(as_index(labels).infer_objects())
    if len(classes) < 2:
        problem = f"Every label is {listed(classes)}" if len(classes) else "There are no labels"
        raise InputError(f"{problem}. Give examples of at least two classes.")
    if _are_measurements(classes, len(labels)):
        raise InputError(
            f"The labels ({listed(classes, 3)}) look like measurements, and regression is not "
            "offered. Group them into a few named classes."
        )
    if len(classes) > MOST_CLASSES:
        raise InputError(
            f"There are {len(classes):,} different labels ({listed(classes, 3)}); the limit is "
            f"{MOST_CLASSES:,} classes. Check that the label column is the right one."
        )
    return classes


def _are_measurements(classes: pd.Index, n_labels: int) -> bool:
    """Whether labels are numbers that seldom recur. Whole ones may more easily be classes."""
    if len(classes) <= MOST_NUMBERS_AS_CLASSES:
        return False
    numbers = pd.to_numeric(classes.astype("str").str.replace(",", "."), errors="coerce")
    if numbers.hasnans:
        return False
    if (numbers % 1).any():
        return len(classes) > 0.2 * n_labels
    are_codes = numbers.max() - numbers.min() < 3 * len(classes)
    return not are_codes and len(classes) > 0.75 * n_labels


def checked_ids(ids: Any, count: int, things: str) -> pd.Index:
    if ids is None:
        return pd.RangeIndex.from_range(range(count))
    index = as_index(ids)
    if len(index) != count:
        raise InputError(f"There are {len(index):,} ids for {count:,} {things}.")
    if not index.is_unique:
        raise InputError(f"Ids must be distinct: {listed(index[index.duplicated()])}.")
    return index


def is_by_id(index: pd.Index, ids: pd.Index) -> bool:
    """Whether `index` holds ids. Row numbers, 0 to n - 1, count only if they are the ids too."""
    return not index.equals(pd.RangeIndex(len(ids))) or bool(ids.isin(index).all())


def column_list(columns: Columns | None) -> list[Any]:
    if columns is None:
        return []
    return list(columns) if isinstance(columns, list | tuple) else [columns]


def id_column(table: pd.DataFrame, columns: Columns) -> pd.Series:
    """The ids of a table's rows. Several columns join as `bank:account`."""
    parts = table[column_list(columns)]
    if (gaps := parts.isna().any(axis=1)).any():
        raise InputError(f"Row {quoted(gaps.idxmax())} has no id in {listed(parts.columns)}.")
    if parts.shape[1] == 1:
        return parts.iloc[:, 0]
    # Escaping keeps ("a:b", "c") apart from ("a", "b:c").
    texts = [
        part.astype(str).str.replace("\\", "\\\\").str.replace(":", "\\:")
        for _, part in parts.items()
    ]
    return sum((":" + text for text in texts[1:]), texts[0])


def position_of(id: Any, ids: pd.Index) -> int:
    if (position := ids.get_indexer(as_index([id]))[0]) < 0:
        raise InputError(f"There is no id {quoted(id)}. Ids look like {ids[:1].tolist()}.")
    return int(position)
