"""Cells as numbers, and as amounts of money."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from graphshape.graph.currencies import CODES, SIGNS, currency_code
from graphshape.graph.headers import plain_name
from graphshape.io.conventions import convention
from graphshape.io.gaps import is_given
from graphshape.io.options import ReadOptions
from graphshape.io.table import Table
from graphshape.io.typed import by_type, floats_of
from graphshape.runtime.errors import listed, quoted

_CURRENCY = "|".join([f"[{''.join(SIGNS)}]", *CODES])
_ONLY_IN_DATES = "[0-9][-:/][0-9]"
_SPACE = " \u00a0\u202f"
# With \d, pandas would take other scripts' digits too, and leave Arrow's fast expressions.
_WITH_POINT = (
    r"[-+]?(([1-9][0-9]{0,2}(,[0-9]{2,3})*,[0-9]{3}|[0-9]+)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?"
)
_WITH_COMMA = r"[-+]?(([1-9][0-9]{0,2}(\.[0-9]{3})+|[0-9]+)(,[0-9]*)?|,[0-9]+)([eE][-+]?[0-9]+)?"


def numbers(table: Table, column: str, options: ReadOptions) -> pd.Series:
    """Parse a column as numbers, NaN where a cell is none. The cells may name one currency."""
    values, currencies = _with_currencies(table, column, options)
    if currencies is not None and len(rows := currencies.drop_duplicates().index) > 1:
        problem = f"{listed(table.cells[column][rows], 2)} are in different currencies."
        raise table.error_at(column, rows[1], f"{problem} Convert them to one.")
    return values


def amounts(
    table: Table, column: str, options: ReadOptions, may_be_empty: bool
) -> tuple[pd.Series, pd.Series | None]:
    """The numbers, and the currency of each cell that names one. Any other cell is an error."""
    values, currencies = _with_currencies(table, column, options)
    bad = table.cells[column][~np.isfinite(values)]
    if len(bad := bad[is_given(bad)] if may_be_empty else bad):
        cell = bad.iloc[0]
        problem = "The cell is empty" if pd.isna(cell) else f"{quoted(cell)} is not a number"
        remedy = "Correct it, or choose another column with --weight ('' for none)."
        raise table.error_at(column, bad.index[0], f"{problem}. {remedy}")
    return values, currencies


def _with_currencies(
    table: Table, column: str, options: ReadOptions
) -> tuple[pd.Series, pd.Series | None]:
    cells = table.cells[column]
    text, values, _ = by_type(cells)
    currencies = None
    if len(text):
        parsed, currencies = _parsed(table, column, options, text)
        values = pd.concat([values, parsed]) if len(values) else parsed
    return values.reindex(cells.index).rename(column), currencies


def _parsed(
    table: Table, column: str, options: ReadOptions, text: pd.Series
) -> tuple[pd.Series, pd.Series | None]:
    # Semicolons separate cells where commas are decimal marks, so there 1.250 may be either.
    usual = [None if origin.has_semicolons else "point" for origin in table.origins]
    answer = options.decimal or options.conventions.get(plain_name(column))
    if answer == "point" or (answer is None and all(usual)):
        try:
            return floats_of(pa.array(text), text.index), None
        except pa.ArrowInvalid:
            pass
    text = text[~text.str.contains(_ONLY_IN_DATES, na=True)]
    # Cells differ in little but their digits, so currencies are sought in the few distinct forms.
    form_of, forms = pd.factorize(text.str.replace("[0-9.,]+", "0", regex=True))
    signs = pd.Series(forms.str.replace(f".*?({_CURRENCY}|$).*", r"\1", regex=True)[form_of])
    signs, all_forms = signs.set_axis(text.index), " ".join(forms.tolist())
    bare = _bare_numbers(text, [name for name in (*SIGNS, *CODES) if name in all_forms])
    patterns = {"point": _WITH_POINT, "comma": _WITH_COMMA}
    fits = pd.DataFrame(
        {name: bare.str.fullmatch(regex, na=False) for name, regex in patterns.items()}
    )
    fits = fits[fits.any(axis=1)]
    bare, text = bare[fits.index], text[fits.index]
    is_unclear = fits.all(axis=1) & bare.str.contains("[.,]")
    for origin in np.unique(table.origin_of(bare.index[is_unclear & bare.str.contains(",")])):
        usual[origin] = None
    has_comma = convention(table, column, options, "decimal", fits, is_unclear, usual) == "comma"
    plain = bare.str.replace(",", "")
    if has_comma.any():
        plain = plain.mask(has_comma, bare.str.replace(".", "").str.replace(",", "."))
    values = floats_of(pa.array(plain), plain.index) / np.where(text.str.endswith("%"), 100, 1)
    signs = signs[fits.index].loc[lambda sign: sign != ""]
    return values, signs.map({s: currency_code(s) for s in signs.unique()}) if len(signs) else None


def _bare_numbers(cells: pd.Series, currencies: list[str]) -> pd.Series:
    """Strip these currencies and the spaces between digit groups, and put the sign in front."""
    units = "|".join([*map(re.escape, currencies), "%$"])
    for pattern, replacement in (
        (f"[{_SPACE}]*({units})[{_SPACE}]*", ""),
        (f"[{_SPACE}'\u2019]([0-9]{{3}})", r"\1"),
        ("\u2212", "-"),
        (r"^\((.*)\)$", r"-\1"),
        (r"^(.+)-$", r"-\1"),
    ):
        cells = cells.str.replace(pattern, replacement, regex=True)
    return cells
