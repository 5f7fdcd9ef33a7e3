"""From tables of typed values to the parts of a graph."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse

from graphshape.graph.columns import feature_columns, id_columns, named_columns
from graphshape.graph.ids import Columns, as_index, id_column, known_labels
from graphshape.graph.times import seconds_of
from graphshape.runtime.errors import InputError, listed, quoted

NESTED = (dict, list, tuple, set, np.ndarray)  # values that no cell can hold


@dataclass(frozen=True)
class NodeColumns:
    id: list[Any]
    label: Any
    features: list[Any]
    features_were_named: bool


@dataclass(frozen=True)
class NodeTable:
    """Features and known labels, both indexed by id; each id occurs once.

    Where a row describes a node within one graph of a set, `places` holds the graph's id and the
    node's for each row of `features`.
    """

    features: pd.DataFrame
    labels: pd.Series | None = None
    places: tuple[pd.Series, pd.Series] | None = None


def with_index_as_column(table: pd.DataFrame) -> pd.DataFrame:
    """Turn the index into a column if it has a name or holds text, and so holds ids."""
    if table.index.names == [None] and table.index.dtype.kind in "iu":
        return table
    return table.reset_index(drop=bool(set(table.index.names) & set(table)))


def node_columns(
    table: pd.DataFrame,
    id: Columns | None = None,
    label: str | None = None,
    features: Columns | None = None,
    ignore: Columns | None = None,
    taken: Iterable[Any] = (),
) -> NodeColumns:
    labels = [] if label == "" else named_columns(table, label, "label")
    if len(labels) > 1:
        raise InputError(f"--label takes one column, not {listed(labels)}.")
    taken = [*taken, *labels]
    ids = id_columns(table, id, taken)
    if labels and labels[0] in ids:
        raise InputError(f"--id and --label both name {listed(labels)}. Name two columns.")
    named = named_columns(table, features, "features")
    if misused := [column for column in named if column in taken + ids]:
        raise InputError(
            f"{listed(misused)} holds ids or labels, so it cannot be a feature. "
            "Remove it from --features."
        )
    left_out = taken + ids + named_columns(table, ignore, "ignore")
    offered = table.columns if features is None else named
    kept = [column for column in offered if column not in left_out]
    return NodeColumns(ids, labels[0] if labels else None, kept, features is not None)


def node_table(table: pd.DataFrame, columns: NodeColumns, graph: Sequence[Any] = ()) -> NodeTable:
    """Build a `NodeTable`. `graph` names any columns that say which graph a row is about."""
    rows = table.set_axis(as_index(id_column(table, [*graph, *columns.id])))
    labels = None if columns.label is None else known_labels(rows[columns.label])
    features = rows[columns.features]
    if not columns.features_were_named:
        features = features[feature_columns(features[~features.index.duplicated()])]
    if not features.index.is_unique:
        by_id = features.groupby(level=0, sort=False)
        clashes = by_id.nunique() > 1
        if clashes.any(axis=None):
            name, column = clashes.stack().idxmax()
            raise InputError(
                f"{quoted(name)} has several rows that differ in {quoted(column)}. "
                "Keep one row, or leave the column out with --ignore."
            )
        features = by_id.first()
    if not graph:
        return NodeTable(features, labels)
    firsts = rows[~rows.index.duplicated()]
    return NodeTable(features, labels, (id_column(firsts, graph), id_column(firsts, columns.id)))


def as_table(features: Any) -> pd.DataFrame:
    """Features in any storage as a table; sparse ones become dense."""
    return pd.DataFrame(features.toarray() if sparse.issparse(features) else features)


def as_floats(values: pd.Series) -> np.ndarray:
    """Numbers as they are, dates as Unix seconds, gaps as NaN."""
    if values.dtype.kind == "M":
        values = seconds_of(values)
    if values.dtype.kind == "m":
        values = values.dt.total_seconds()
    try:
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Column {quoted(values.name)} must hold numbers or datetimes: {error}."
        ) from None


def is_category(values: pd.Series) -> bool:
    """Whether a column is categorical: text, categories or booleans."""
    return types.is_bool_dtype(values) or values.dtype.kind not in "iufmM"


def as_numbers(table: pd.DataFrame) -> pd.DataFrame:
    """The table in numbers, with each categorical column one-hot encoded."""
    columns = [
        pd.get_dummies(values, prefix=name, prefix_sep="=")
        if is_category(values)
        else pd.Series(as_floats(values), values.index, name=name)
        for name, values in table.items()
    ]
    return pd.concat([table[[]], *columns], axis=1)


def as_frame(table: Any) -> pd.DataFrame:
    """A pandas, Polars or Arrow table as a pandas one."""
    if isinstance(table, pd.DataFrame):
        return table
    if not hasattr(table, "__arrow_c_stream__"):
        raise InputError(f"Expected a pandas, Polars or Arrow table, not {type(table).__name__}.")
    import pyarrow as pa

    # With a gap, whole numbers would else become floats, and long ids lose digits.
    return pa.table(table).to_pandas(integer_object_nulls=True, date_as_object=False)
