"""Cells that come with a type: from Parquet, JSON, sheets, databases and data frames."""

import datetime
import unicodedata
from collections import Counter
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute, types

from graphshape.graph.tables import NESTED
from graphshape.graph.times import seconds_of
from graphshape.io.table import (
    LONGEST_CELL,
    Locator,
    Origin,
    Table,
    check_width,
    too_long,
    without_blanks,
)
from graphshape.runtime.errors import InputError, listed
from graphshape.runtime.progress import note

EXACT = 10**15  # from here on, a float may have lost digits
MOMENT = pa.timestamp("us")  # in UTC
Columns = list[tuple[Any, Any]]


class ByType(NamedTuple):
    """A column's text cells, its stored numbers, and its stored dates as Unix seconds."""

    text: pd.Series
    numbers: pd.Series
    seconds: pd.Series


def typed_table(
    name: str, columns: Iterable[tuple[Any, Any]], trims: bool = True, locate: Locator | None = None
) -> Table:
    """Build a table from pairs of a name and an Arrow array or a sequence of Python values."""
    pairs = [
        (str(title).strip() or f"Unnamed: {n}", values) for n, (title, values) in enumerate(columns)
    ]
    check_width(len(pairs))
    if repeated := [title for title, count in Counter(t for t, _ in pairs).items() if count > 1]:
        raise InputError(f"Several columns are named {listed(repeated)}. Rename all but one.")
    series = {title: _column(values, trims) for title, values in pairs}
    if nested := [title for title, column in series.items() if column is None]:
        note(f"{name}: Not read, since their cells hold lists or records: {listed(nested)}.")
    cells = pd.DataFrame({title: column for title, column in series.items() if column is not None})
    origin = Origin(name, locate or (lambda row, *_: f"Row {row + 1:,}"))
    return Table(name, without_blanks(cells) if trims else cells, [origin])


def record_columns(records: list[dict[Any, Any]]) -> Columns:
    names = list({key: None for record in records for key in record})
    check_width(len(names))
    return [(name, [record.get(name) for record in records]) for name in names]


def frame_columns(frame: pd.DataFrame) -> Iterable[tuple[Any, Any]]:
    for title, values in frame.items():
        try:
            yield title, values.tolist() if values.dtype == object else pa.array(values)
        except pa.ArrowException:  # sparse, or categories of several types
            yield title, values.tolist()


def _column(values: Any, trims: bool) -> pd.Series | None:
    """Convert values to a column of cells; `None` if they hold lists or records."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return _arrow_column(values, trims)
    kinds = set(map(type, values)) - {type(None)}
    if any(issubclass(kind, NESTED) for kind in kinds):
        return None
    if len(kinds) <= 1 and kinds <= {str, float, bool}:
        return _arrow_column(pa.array(values), trims)
    values = [_cell(value, trims) for value in values]
    if len(kinds := set(map(type, values)) - {type(None)}) <= 1 and Decimal not in kinds:
        try:
            return _arrow_column(pa.array(values), trims)
        except OverflowError:  # beyond 64 bits
            pass
    return pd.Series(values, dtype=object)


def _cell(value: Any, trims: bool) -> Any:
    """Normalise a value to text, a number, a boolean, a naive datetime in UTC, or `None`."""
    if isinstance(value, str):
        if len(value) > LONGEST_CELL:
            raise too_long()
        return unicodedata.normalize("NFC", value.strip() if trims else value) or None
    if value is None or pd.isna(value):
        return None
    if isinstance(value, np.number | np.bool_):
        return value.item()
    if isinstance(value, int | float | Decimal):
        return value
    if isinstance(value, datetime.date | np.datetime64):
        moment = pd.Timestamp(value).as_unit("us")
        return (moment.tz_convert(None) if moment.tz else moment).to_pydatetime()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return "0x" + value.hex() if isinstance(value, bytes) else str(value)


def _arrow_column(values: Any, trims: bool) -> pd.Series | None:
    if types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    kind = values.type
    if types.is_nested(kind):
        return None
    if kind in (pa.string(), pa.large_string(), pa.string_view(), pa.null()):
        return _cleaned(values.cast(pa.large_string()), trims)
    if types.is_floating(kind):
        values = values.cast(pa.float64())
        values = compute.if_else(compute.is_nan(values), None, values)
    elif types.is_timestamp(kind) or types.is_date(kind):
        values = values.cast(MOMENT, safe=False)
    elif not (types.is_integer(kind) or types.is_boolean(kind) or types.is_decimal(kind)):
        return _column(values.to_pylist(), trims)
    return pd.Series(pd.arrays.ArrowExtensionArray(values))


def _cleaned(text: pa.Array, trims: bool) -> pd.Series:
    if (compute.max(compute.binary_length(text)).as_py() or 0) > LONGEST_CELL:
        raise too_long()
    text = compute.utf8_trim_whitespace(text) if trims else text
    cells = compute.if_else(compute.equal(text, ""), None, text).to_pandas().astype("str")
    is_ascii = compute.all(compute.string_is_ascii(text)).as_py() is not False
    return cells if is_ascii else cells.str.normalize("NFC")


def by_type(cells: pd.Series) -> ByType:
    """Split a column into its text, numbers and dates. Gaps may go with any of the three."""
    text, nothing = cells.iloc[:0].astype("str"), pd.Series(index=cells.index[:0], dtype=float)
    if cells.dtype == object:
        filled = cells.dropna()
        kinds = filled.map(type)
        distinct = set(kinds)
        is_number = kinds.isin([k for k in distinct - {bool} if issubclass(k, Real | Decimal)])
        is_date = kinds.isin([k for k in distinct if issubclass(k, datetime.date)])
        numbers = filled[is_number].map(lambda n: float(Decimal(n))).astype(float)
        return ByType(text_of(filled[~is_number & ~is_date]), numbers, seconds_of(filled[is_date]))
    if not isinstance(cells.dtype, pd.ArrowDtype) or cells.dtype.kind == "b":
        return ByType(text_of(cells), nothing, nothing)
    values = pa.array(cells)
    if values.type == MOMENT:
        return ByType(text, nothing, floats_of(values.cast(pa.int64()), cells.index) / 1e6)
    # By way of its digits, a decimal becomes the nearest float.
    values = values.cast(pa.string()) if types.is_decimal(values.type) else values
    return ByType(text, floats_of(values, cells.index), nothing)


def floats_of(values: Any, index: pd.Index) -> pd.Series:
    return pd.Series(values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False), index)


def text_of(cells: pd.Series) -> pd.Series:
    """Cells as text, for ids, labels or categories. A whole number never has decimals."""
    if cells.dtype == "str":
        return cells
    if not isinstance(cells.dtype, pd.ArrowDtype):
        return pd.Series(list(map(as_text, cells)), cells.index, "str", cells.name)
    values = pa.array(cells)
    if types.is_decimal(values.type) or values.type == MOMENT:
        codes, distinct = pd.factorize(cells)
        text = pa.array([*map(as_text, distinct), None], pa.large_string())
        text = text.take(codes % len(text))
    else:
        text = values.cast(pa.large_string())
    if types.is_floating(values.type):
        # Arrow writes long whole numbers with an exponent, which would mark an id as damaged.
        is_whole = compute.and_(
            compute.equal(compute.floor(values), values), compute.less(compute.abs(values), EXACT)
        )
        whole = values.cast(pa.int64(), safe=False).cast(pa.large_string())
        text = compute.if_else(is_whole, whole, text)
    return pd.Series(text.to_pandas().array, cells.index, "str", cells.name)


def as_text(value: Any) -> str | None:
    if isinstance(value, str):
        return value
    if value is None or pd.isna(value):
        return None
    if isinstance(value, Decimal):
        text = format(value, "f")
        return text.rstrip("0").removesuffix(".") if "." in text else text
    if isinstance(value, float):
        is_exact = abs(value) < EXACT
        return str(value).removesuffix(".0") if is_exact else f"{value:.15e}"
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value)
