"""Typed values as a table of text, so that one set of rules decides what any table means."""

import datetime
from collections import Counter
from collections.abc import Callable, Iterable
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from graphshape.errors import InputError, listed
from graphshape.graph.tables import NESTED
from graphshape.io.table import LONGEST_CELL, Table, check_width, too_long, without_decoration
from graphshape.progress import note

EXACT = 10**15  # from here on, a float may have lost digits


def as_text(value: Any, decimal: str | None) -> str | None:
    """One cell, with the decimal mark that the reader expects."""
    if isinstance(value, str):
        return value
    if value is None or pd.isna(value):
        return None
    if isinstance(value, float | np.floating | Decimal):
        if isinstance(value, Decimal):
            text = str(value)
        elif abs(float(value)) >= EXACT:
            text = np.format_float_scientific(value, trim="-")
        else:
            text = str(value).removesuffix(".0")
        return text.replace(".", ",") if decimal == "comma" else text
    if isinstance(value, bytes):
        return "0x" + value.hex()
    if isinstance(value, datetime.timedelta):
        return as_text(value.total_seconds(), decimal)
    return str(value)


def typed_table(
    name: str, columns: Iterable[tuple[Any, Any]], decimal: str | None, trims: bool = True
) -> Table:
    """From pairs of a name and an Arrow array or a sequence of Python values."""
    pairs = [(str(title).strip() or f"Unnamed: {n}", own) for n, (title, own) in enumerate(columns)]
    check_width(len(pairs))
    if repeated := [title for title, count in Counter(t for t, _ in pairs).items() if count > 1]:
        raise InputError(f"Several columns are named {listed(repeated)}. Rename all but one.")
    texts = {title: _text_column(values, decimal) for title, values in pairs}
    if nested := [title for title, own in texts.items() if own is None]:
        note(f"{name}: Not read, since their cells hold lists or records: {listed(nested)}.")
    cells = pd.DataFrame({t: _cleaned(own, trims) for t, own in texts.items() if own is not None})
    cells = without_decoration(name, cells) if trims else cells
    return Table(name, cells, [partial(_find, cells)])


def record_columns(records: list[dict[Any, Any]]) -> list[tuple[Any, list[Any]]]:
    names = list({key: None for record in records for key in record})
    check_width(len(names))
    return [(name, [record.get(name) for record in records]) for name in names]


def frame_columns(frame: pd.DataFrame) -> Iterable[tuple[Any, Any]]:
    for title, values in frame.items():
        try:
            yield title, pa.array(values)
        except pa.ArrowException, OverflowError:  # of mixed types, or beyond 64 bits
            yield title, values.tolist()


def _text_column(values: Any, decimal: str | None) -> pa.Array | None:
    if isinstance(values, pa.Array | pa.ChunkedArray):
        if pa.types.is_dictionary(values.type):
            values = values.cast(values.type.value_type)
        kind = values.type

        def is_any(*names: str) -> bool:
            tests: Iterable[Callable[[Any], bool]] = (getattr(pa.types, f"is_{n}") for n in names)
            return any(test(kind) for test in tests)

        if is_any("nested"):
            return None
        if is_any("string", "large_string", "string_view", "integer", "boolean", "date", "null"):
            return values.cast(pa.large_string())
        if is_any("timestamp"):  # as UTC
            return values.cast(pa.timestamp(kind.unit)).cast(pa.large_string())
        if is_any("float64", "decimal"):
            return _numbers(values, decimal)
        values = values.to_pylist()
    if any(isinstance(value, NESTED) for value in values):
        return None
    return pa.array([as_text(value, decimal) for value in values], pa.large_string())


def _numbers(values: Any, decimal: str | None) -> pa.Array:
    text = values.cast(pa.large_string())
    if pa.types.is_floating(values.type):
        # Arrow writes long whole numbers with an exponent, which would mark an id as damaged.
        is_whole = compute.and_(
            compute.equal(compute.floor(values), values), compute.less(compute.abs(values), EXACT)
        )
        whole = values.cast(pa.int64(), safe=False).cast(pa.large_string())
        text = compute.if_else(compute.is_nan(values), None, compute.if_else(is_whole, whole, text))
    return compute.replace_substring(text, ".", ",") if decimal == "comma" else text


def _cleaned(text: pa.Array, trims: bool) -> pd.Series:
    if (compute.max(compute.binary_length(text)).as_py() or 0) > LONGEST_CELL:
        raise too_long()
    text = compute.utf8_trim_whitespace(text) if trims else text
    cells = compute.if_else(compute.equal(text, ""), None, text).to_pandas().astype("str")
    is_ascii = compute.all(compute.string_is_ascii(text)).as_py() is not False
    return cells if is_ascii else cells.str.normalize("NFC")


def _find(cells: pd.DataFrame, column: str, wanted: str) -> str | None:
    rows = cells.index[cells[column].fillna("") == wanted] if column in cells else []
    return f"Row {rows[0] + 1:,}" if len(rows) else None
