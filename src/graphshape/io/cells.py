"""What the text in a column means: numbers, dates, truth values, ids and labels."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from graphshape.errors import InputError, check_choice, listed, quoted
from graphshape.graph.columns import plain_name
from graphshape.io.table import Table
from graphshape.progress import note

GAPS = ["na", "n/a", "#n/a", "nan", "null", "none", "-", "?"]
GAPS += ["#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"]
SERIAL_DAYS = 25_569, 73_051  # how spreadsheets number the days from 1970 to 2100
TRUTHS = {"true": True, "false": False, "yes": True, "no": False}
_CODES = "USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|BRL|BTC|ETH"
_CURRENCY = f"[$€£¥₹₩₽₿]|{_CODES}"
_SPACE = " \u00a0\u202f"
_WITH_POINT = r"[-+]?(([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d+)(\.\d*)?|\.\d+)([eE][-+]?\d+)?"
_WITH_COMMA = r"[-+]?(([1-9]\d{0,2}(\.\d{3})+|\d+)(,\d*)?|,\d+)([eE][-+]?\d+)?"
_DAY_AND_MONTH = r"^(\d{1,2})[./-](\d{1,2})[./-](\d{4}|\d{2})\b,?(.*)$"
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_DATE = (
    r"(?i)^(\d{4}[./-]\d\d?[./-]\d|\d\d?[./-]\d\d?[./-]\d\d"
    rf"|.*\d[ .-]*\b({_MONTH}).*\d\d|.*\b({_MONTH})[a-z.]* \d.*\d\d)"
)


@dataclass(frozen=True)
class Spelling:
    """The user's answers to what a file may leave ambiguous.

    `categories` holds, by column name, values that a model knows: such a column is text, and takes
    that spelling.
    """

    encoding: str = "utf-8"
    decimal: str | None = None
    date_order: str | None = None
    id_case: str | None = None
    categories: Mapping[str, list[str]] | None = None

    def __post_init__(self) -> None:
        for option, choices in (
            ("decimal", ("point", "comma")),
            ("date_order", ("day-first", "month-first")),
            ("id_case", ("keep", "fold")),
        ):
            if (value := getattr(self, option)) is not None:
                check_choice("--" + option.replace("_", "-"), value, choices)


def numbers(table: Table, column: str, spelling: Spelling) -> pd.Series:
    """NaN wherever a cell is not a number. The whole column decides the decimal mark."""
    cells = table.cells[column]
    point_is_usual = spelling.decimal == "point" or (
        spelling.decimal is None and not table.has_semicolons
    )
    if point_is_usual:
        try:
            return _as_floats(cells)
        except pa.ArrowInvalid:
            pass
    bare = _bare_numbers(cells)
    with_point = bare.str.fullmatch(_WITH_POINT, na=False)
    with_comma = bare.str.fullmatch(_WITH_COMMA, na=False)
    points, commas = cells[with_point & ~with_comma], cells[with_comma & ~with_point]
    decimal = spelling.decimal or ("comma" if len(commas) else "point")
    if spelling.decimal is None and len(points) and len(commas):
        problem = (
            f"{quoted(commas.iloc[0])} has a decimal comma, but {quoted(points.iloc[0])} a point."
        )
        raise table.error_at(column, commas.iloc[0], f"{problem} Write all numbers one way.")
    if spelling.decimal is None and not len(points) and not len(commas):
        unclear = cells[with_point & bare.str.contains("," if point_is_usual else "[.,]", na=False)]
        if len(unclear):
            problem = f"{quoted(unclear.iloc[0])} may hold a decimal mark or a thousands separator."
            raise table.error_at(
                column, unclear.iloc[0], f"{problem} Pass --decimal point or --decimal comma."
            )
    _check_one_currency(table, column, cells[with_point | with_comma])
    if decimal == "comma":
        plain = bare.where(with_comma).str.replace(".", "").str.replace(",", ".")
    else:
        plain = bare.where(with_point).str.replace(",", "")
    return _as_floats(plain) / np.where(cells.str.endswith("%", na=False), 100, 1)


def _check_one_currency(table: Table, column: str, cells: pd.Series) -> None:
    symbols = cells.str.replace(f".*?({_CURRENCY}|$).*", r"\1", regex=True)
    examples = cells[symbols[symbols != ""].drop_duplicates().index]
    if len(examples) > 1:
        problem = f"{listed(examples, 2)} are in different currencies. Convert them to one."
        raise table.error_at(column, examples.iloc[1], problem)


def _as_floats(cells: pd.Series) -> pd.Series:
    values = pa.array(cells).cast(pa.float64()).to_numpy(zero_copy_only=False)
    return pd.Series(values, cells.index, name=cells.name)


def _bare_numbers(cells: pd.Series) -> pd.Series:
    """Without currencies and spaced groups, and with the sign in front."""
    for pattern, replacement in (
        (f"[{_SPACE}]*({_CURRENCY}|%$)[{_SPACE}]*", ""),
        (f"[{_SPACE}'\u2019](\\d{{3}})", r"\1"),
        ("\u2212", "-"),
        (r"^\((.*)\)$", r"-\1"),
        (r"^(.+)-$", r"-\1"),
    ):
        cells = cells.str.replace(pattern, replacement, regex=True)
    return cells


def amounts(table: Table, column: str, spelling: Spelling) -> pd.Series:
    values = numbers(table, column, spelling)
    if len(bad := table.cells[column][~np.isfinite(values)]):
        problem = (
            "The cell is empty" if bad.isna().iloc[0] else f"{quoted(bad.iloc[0])} is not a number"
        )
        raise table.error_at(
            column,
            bad.iloc[0],
            f"{problem}. Correct it, or choose another column with --weight ('' for none).",
        )
    return values


def dates(table: Table, column: str, spelling: Spelling) -> pd.Series:
    """NaT wherever a cell is not a date. The whole column decides between day and month."""
    cells = table.cells[column]
    text = cells.where(cells.str.match(_DATE, na=False))
    if len(written := text[text.str.match(_DAY_AND_MONTH, na=False)]):
        first, second, year, clock = (p for _, p in written.str.extract(_DAY_AND_MONTH).items())
        order = spelling.date_order
        if order is None:
            day_first, month_first = (first.astype(int) > 12).any(), (second.astype(int) > 12).any()
            if day_first == month_first and len(
                unclear := written[first.astype(int) != second.astype(int)]
            ):
                raise table.error_at(
                    column,
                    unclear.iloc[0],
                    f"{quoted(unclear.iloc[0])} may start with the day or the month. "
                    "Pass --date-order day-first or --date-order month-first.",
                )
            order = "day-first" if day_first else "month-first"
        day, month = (first, second) if order == "day-first" else (second, first)
        short_year = year.str.len() == 2
        year = year.mask(short_year, np.where(year < "69", "20", "19") + year)
        text[written.index] = year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + clock
    values = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    # A free-form parser would swap an impossible month with the day.
    rest = text.notna() & values.isna() & ~text.str.match(r"\d{4}\D(1[3-9]|[2-9]\d)\D", na=False)
    if rest.any():
        values = values.dt.as_unit("us").fillna(
            pd.to_datetime(text[rest], format="mixed", utc=True, errors="coerce").dt.as_unit("us")
        )
    return values


def times(table: Table, column: str, spelling: Spelling) -> pd.Series:
    """Dates, or numbers such as Unix times and steps; gaps are allowed."""
    cells = table.cells[column]
    given = _is_given(cells)
    looks_dated = cells[given].head(100).str.match(_DATE).any()
    values = dates(table, column, spelling) if looks_dated else numbers(table, column, spelling)
    if not looks_dated and cells[given].str.fullmatch(r"(19|20)\d\d(0[1-9]|1[0-2])[0-3]\d").all():
        values = pd.to_datetime(cells, format="%Y%m%d", utc=True, errors="coerce")
    elif (
        not looks_dated
        and "date" in plain_name(column)
        and values[given].between(*SERIAL_DAYS).all()
    ):
        values = (values - SERIAL_DAYS[0]) * 86_400
    if len(bad := cells[given & values.isna()]):
        raise table.error_at(
            column,
            bad.iloc[0],
            f"{quoted(bad.iloc[0])} is not a date or a time. "
            "Correct it, or choose another column with --time ('' for none).",
        )
    return values


def attribute(table: Table, column: str, spelling: Spelling, use_dates: bool) -> pd.Series:
    """Numbers, truth values or dates if all cells are; else the text, as categories."""
    cells = table.cells[column]
    for name, known in (spelling.categories or {}).items():
        if plain_name(name) == plain_name(column):
            return respelled(cells, known)
    given = _is_given(cells)
    if not given.any():
        return pd.Series(np.nan, cells.index, name=column)
    if cells.str.match(r"0\d+$", na=False).any():  # codes, such as 007
        return cells
    if cells[given].str.lower().isin(TRUTHS).all():
        return cells.str.lower().map(TRUTHS).astype("boolean")
    if cells[given].str.match(_DATE).all():
        # Dates that will be left out need no question about their order.
        values = dates(table, column, spelling if use_dates else Spelling(date_order="day-first"))
        if not use_dates or values[given].notna().all():
            return values if use_dates else values.fillna(pd.Timestamp(0, tz="UTC"))
    values = numbers(table, column, spelling)
    words = cells[given & values.isna()]
    if not len(words):
        return values
    are_quantities = values.nunique() > 20 or (values.dropna() % 1 != 0).any()
    if are_quantities and len(words) <= given.sum() / 3:
        raise table.error_at(
            column,
            words.iloc[0],
            f"{quoted(words.iloc[0])} is not a number, as the other cells are. "
            "Correct or empty it, or leave the column out with --ignore.",
        )
    return _one_spelling(cells)[0]


def respelled(cells: pd.Series, known: list[str]) -> pd.Series:
    """Text that differs from a known value only in letter case becomes that value."""
    usual = cells.str.lower().map({value.lower(): value for value in known})
    return cells.where(cells.isin(known) | usual.isna(), usual)


def _is_given(cells: pd.Series) -> pd.Series:
    return cells.notna() & ~cells.str.lower().isin(GAPS)


def _one_spelling(cells: pd.Series) -> tuple[pd.Series, list[str]]:
    """Text that differs only in letter case takes its commonest spelling; and what was changed."""
    spellings = cells.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    keys = spellings.str.lower().str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
    if keys.is_unique:
        return cells, []
    usual = pd.Series(spellings, spellings).groupby(keys).transform("first")
    return cells.map(usual), usual.index[usual != usual.index].tolist()


def labels(table: Table, column: str) -> pd.Series:
    if column in table.originals:
        return table.originals[column]
    values, changed = _one_spelling(table.cells[column])
    if changed:
        note(f"{table.name}: Counted with the same label spelled otherwise: {listed(changed)}.")
    return values


def ids(table: Table, column: str, spelling: Spelling) -> pd.Series:
    cells = table.cells[column]
    if cells.hasnans:
        raise table.error_at(column, None, "The id is missing. Fill it in or remove the row.")
    if _may_hold(cells, "+") and len(
        damaged := cells[cells.str.fullmatch(r"\d([.,]\d+)?[eE]\+\d+")]
    ):
        raise table.error_at(
            column,
            damaged.iloc[0],
            f"A spreadsheet has rounded the id {quoted(damaged.iloc[0])}. "
            "Export the column again as text.",
        )
    if column in table.originals:
        return table.originals[column].astype(object).infer_objects()
    return cells.str.lower() if spelling.id_case == "fold" else cells


def _may_hold(cells: pd.Series, character: str) -> bool:
    """A look at the raw bytes, which is many times faster than a look at each cell."""
    buffers = (chunk.buffers()[2] for chunk in pa.table({"cells": cells})[0].chunks)
    return any(own and (np.frombuffer(own, np.uint8) == ord(character)).any() for own in buffers)


def check_id_case(names: pd.Index, spelling: Spelling) -> None:
    """`names` are distinct."""
    if spelling.id_case is not None or not pd.api.types.is_string_dtype(names):
        return
    folded = names.str.lower()
    is_one_case = (names == folded).all() or (names == names.str.upper()).all()
    if not is_one_case and folded.nunique() < len(names):
        alike = names[folded == folded[folded.duplicated()][0]]
        raise InputError(
            f"The ids {listed(alike)} differ only in letter case. Pass --id-case fold if they "
            "are the same, or --id-case keep if they are not."
        )
