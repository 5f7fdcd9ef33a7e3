"""Cells as ids, labels and attributes."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from graphshape.graph.headers import plain_name
from graphshape.graph.text import is_free_text
from graphshape.io.dates import DATE, dates, without_sentinels
from graphshape.io.gaps import GAPS, PLACEHOLDERS, is_given
from graphshape.io.numbers import numbers
from graphshape.io.options import ReadOptions
from graphshape.io.table import Table
from graphshape.io.typed import EXACT, by_type, text_of
from graphshape.runtime.errors import InputError, listed, quoted
from graphshape.runtime.progress import note

TRUTHS = {"true": True, "false": False, "yes": True, "no": False}
_WHOLE_FLOAT = r"^(-?\d+)\.0+$"


def attribute(table: Table, column: str, options: ReadOptions, use_dates: bool) -> pd.Series:
    """Parse a feature column: as numbers, booleans or dates if all cells are, else as text."""
    cells = table.cells[column]
    for name, known in (options.categories or {}).items():
        if plain_name(name) == plain_name(column):
            return respelled(text_of(cells), known) if known else free_text(table, column)
    if is_free_text(cells):
        return free_text(table, column)
    given = is_given(cells)
    if not given.any():
        return pd.Series(np.nan, cells.index, name=column)
    text, stored_numbers, _ = by_type(cells[given])
    if text.str.match(r"0\d+$").any():  # codes, such as 007
        return text_of(cells)
    if len(text) == given.sum() and text.str.lower().isin(TRUTHS).all():
        return text_of(cells).str.lower().map(TRUTHS).astype("boolean")
    if stored_numbers.empty and text.str.match(DATE).all():
        if not use_dates:  # they will be left out, and so need no question about their order
            return pd.Series(pd.Timestamp(0, tz="UTC"), cells.index, name=column)
        if (seconds := dates(table, column, options))[given].notna().all():
            micros = (without_sentinels(seconds) * 1e6).round()
            return pd.to_datetime(micros, unit="us", utc=True)
    values = numbers(table, column, options)
    words = cells[given & values.isna()]
    if not len(words):
        return values
    are_quantities = values.nunique() > 20 or (values.dropna() % 1 != 0).any()
    if are_quantities and len(words) <= given.sum() / 3:
        raise table.error_at(
            column,
            words.index[0],
            f"{quoted(words.iloc[0])} is not a number, as the other cells are. "
            "Correct or empty it, or leave the column out with --ignore.",
        )
    return _one_spelling(text_of(cells))[0]


def free_text(table: Table, column: str) -> pd.Series:
    """A column as it is written, in which only a placeholder such as NULL is a gap."""
    cells = text_of(table.cells[column])
    return cells.mask(cells.isin(PLACEHOLDERS))


def respelled(cells: pd.Series, known: list[str]) -> pd.Series:
    """Replace text that differs from a `known` value only in letter case by that value."""
    usual = cells.str.lower().map({value.lower(): value for value in known})
    return cells.where(cells.isin(known) | usual.isna(), usual)


def _one_spelling(cells: pd.Series) -> tuple[pd.Series, list[str]]:
    """Unify letter case to the commonest spelling; return the cells and the spellings replaced."""
    spellings = cells.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
    keys = spellings.str.lower().str.replace(_WHOLE_FLOAT, r"\1", regex=True)
    if keys.is_unique:
        return cells, []
    usual = pd.Series(spellings, spellings).groupby(keys).transform("first")
    return cells.map(usual), usual.index[usual != usual.index].tolist()


def _with_own_type(table: Table, column: str) -> pd.Series | None:
    """The column as integers or booleans if it holds those and the table keeps types, or `None`."""
    cells = table.cells[column]
    if not table.keeps_types or cells.dtype.kind not in "biuf":
        return None
    if cells.dtype.kind == "f":
        values = cells.dropna().to_numpy(np.float64)  # a gap may have made floats of integers
        is_whole = (np.abs(values) < EXACT).all() and not (values % 1).any()
        return cells.astype("Int64") if is_whole else None
    return cells.astype({"b": "boolean", "i": "Int64", "u": "UInt64"}[cells.dtype.kind])


def labels(table: Table, column: str) -> pd.Series:
    """Parse a label column. A cell that is empty or holds a word such as NA is missing."""
    if (typed := _with_own_type(table, column)) is not None:
        return typed
    cells = text_of(table.cells[column])
    distinct = cells.dropna().unique().tolist()
    # "None" is a common class, as in a column of kinds of fraud, and so is "-" beside "+".
    classes = {"none", "-"} if "+" in distinct else {"none"}
    gaps = [word for word in distinct if word.lower() in GAPS and word.lower() not in classes]
    others = [word for word in distinct if word not in gaps]
    if "NA" in gaps and others and all(re.fullmatch("[A-Z]{2}", word) for word in others):
        problem = f"'NA' may be a class like {listed(others, 2)}, or mean that there is no label."
        raise table.error_at(column, (cells == "NA").idxmax(), f"{problem} Rename it, or empty it.")
    if gaps:
        is_gap = cells.isin(gaps)
        count = f"{is_gap.sum():,} cells of {quoted(column)}"
        note(f"{table.name}: {count} count as empty: {listed(gaps)}.")
        cells = cells.mask(is_gap)
    values, changed = _one_spelling(cells)
    if changed:
        note(f"{table.name}: Counted with the same label spelled otherwise: {listed(changed)}.")
    return values


def ids(table: Table, column: str, options: ReadOptions) -> pd.Series:
    cells = table.cells[column]
    if cells.hasnans:
        problem = "The id is missing. Fill it in or remove the row."
        raise table.error_at(column, cells.isna().idxmax(), problem)
    if (typed := _with_own_type(table, column)) is not None:
        return typed.astype(typed.dtype.numpy_dtype)
    cells = text_of(cells)
    if _may_hold(cells, "+") and (damaged := cells.str.fullmatch(r"\d([.,]\d+)?[eE]\+\d+")).any():
        raise table.error_at(
            column,
            row := damaged.idxmax(),
            f"A spreadsheet has rounded the id {quoted(cells[row])}. "
            "Export the column again as text.",
        )
    # One gap makes pandas write a whole column of whole numbers as 1.0, 2.0.
    may_be_floats = options.id_case != "keep" and _may_hold(cells, ".")
    if may_be_floats and cells.str.fullmatch(r"-?\d+(\.0+)?").all():
        cells = cells.str.replace(_WHOLE_FLOAT, r"\1", regex=True)
    return cells.str.lower() if options.id_case == "fold" else cells


def _may_hold(cells: pd.Series, character: str) -> bool:
    """Whether the raw bytes hold `character`, which is far faster to test than each cell."""
    buffers = (chunk.buffers()[2] for chunk in pa.table({"cells": cells})[0].chunks)
    return any(data and (np.frombuffer(data, np.uint8) == ord(character)).any() for data in buffers)


def check_id_spellings(names: pd.Index, options: ReadOptions) -> None:
    """Refuse distinct `names` that may be one id: Ann and ann, or 1 and 1.0."""
    if options.id_case == "keep" or not pd.api.types.is_string_dtype(names):
        return
    floats = names[names.str.endswith(".0")]
    if len(floats) and len(
        twins := floats[floats.str[:-2].isin(names) & floats.str.match(_WHOLE_FLOAT)]
    ):
        raise InputError(
            f"The ids {listed([twins[0][:-2], twins[0]])} are the same number. Write them alike, "
            "or pass --id-case keep if they are different ids."
        )
    folded = names.str.lower()
    is_one_case = (names == folded).all() or (names == names.str.upper()).all()
    if not is_one_case and folded.nunique() < len(names):
        alike = names[folded == folded[folded.duplicated()][0]]
        raise InputError(
            f"The ids {listed(alike)} differ only in letter case. Pass --id-case fold if they "
            "are the same, or --id-case keep if they are not."
        )
