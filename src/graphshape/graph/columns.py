"""Finding a table's columns by name or by role."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from graphshape.graph.headers import USUAL_NAMES, is_unnamed, plain_name
from graphshape.graph.ids import Columns, column_list
from graphshape.graph.text import is_free_text
from graphshape.graph.times import holds_dates
from graphshape.runtime.errors import InputError, listed, quoted
from graphshape.runtime.progress import note

_RANKS = {
    role: {name: rank for rank, name in enumerate(dict.fromkeys(names))}
    for role, names in USUAL_NAMES.items()
}
FEWEST_ROWS_TO_JUDGE = 10  # below this, distinct values are no sign of an id


def named_columns(table: pd.DataFrame, names: Columns | None, option: str) -> list[Any]:
    """The columns that the user asked for, in any letter case; text may list several."""
    wanted = column_list(names)
    if isinstance(names, str) and names not in table.columns:
        wanted = [name.strip() for name in names.split(",")]
    columns = []
    for name in wanted:
        matches = (
            [column for column in table.columns if column == name]
            or [c for c in table.columns if str(c).casefold() == str(name).casefold()]
            or [c for c in table.columns if plain_name(c) == plain_name(name) != ""]
        )
        if len(matches) != 1:
            problem = "Several columns are named" if matches else "There is no column"
            raise InputError(
                f"{problem} {quoted(name)} (--{option}). "
                f"The columns are {listed(table.columns, 20)}."
            )
        columns.append(matches[0])
    return columns


def has_columns(table: pd.DataFrame, names: Columns | None) -> bool:
    try:
        return bool(named_columns(table, names, ""))
    except InputError:
        return False


def usual_columns(table: pd.DataFrame, role: str, taken: Iterable[Any] = ()) -> list[Any]:
    """The columns not yet `taken` that have a usual name for the role, the preferred name first."""
    usual, taken = _RANKS[role], list(taken)
    columns = [c for c in table.columns if plain_name(c) in usual and c not in taken]
    return sorted(columns, key=lambda column: usual[plain_name(column)])


def find_columns(
    table: pd.DataFrame, role: str, names: Columns | None, taken: Iterable[Any] = ()
) -> list[Any]:
    """The columns asked for, else the one with a usual name for the role, else none.

    An empty name asks for none.
    """
    if names is not None:
        return [] if names == "" else named_columns(table, names, role)
    columns = usual_columns(table, role, taken)
    if role in ("time", "id", "graph"):  # a row may state these in several ways
        columns = [c for c in columns if plain_name(c) == plain_name(columns[0])]
    if len(columns) > 1:
        raise InputError(f"{listed(columns)} could each be the {role}. Name one with --{role}.")
    return columns


def find_column(table: pd.DataFrame, role: str, name: str | None, taken: Iterable[Any] = ()) -> Any:
    """As `find_columns`, for a role that one column fills; `None` if there is none."""
    columns = find_columns(table, role, name, taken)
    if len(columns) > 1:
        raise InputError(f"--{role} takes one column, not {listed(columns)}.")
    return columns[0] if columns else None


def id_columns(table: pd.DataFrame, names: Columns | None, taken: Iterable[Any]) -> list[Any]:
    """The id columns: those asked for, else the one with a usual name, else the first."""
    taken = list(taken)
    columns = find_columns(table, "id", names, taken)
    if columns and names is None and is_counter(table[columns[0]]):
        for candidate in usual_columns(table, "id", taken + columns):
            ids = table[candidate].astype("str")
            if ids.is_unique and not ids.str.contains(" ").any():
                problem = f"{listed([*columns, candidate])} could each be the id."
                raise InputError(f"{problem} Name one with --id.")
    if columns:
        return columns
    for column in table.columns:
        # pandas leaves no name above an index, which holds row numbers or else ids.
        if column not in taken and not (is_unnamed(column) and _are_whole(table[column])):
            return [column]
    raise InputError(
        f"No column is left for the id among {listed(table.columns, 20)}. "
        "Add one, or name it with --id."
    )


def _are_whole(values: pd.Series) -> bool:
    return bool(values.dropna().astype("str").str.fullmatch(r"\d+(\.0)?").all())


def is_counter(values: pd.Series) -> bool:
    """Whether a column numbers its rows, from 0 or from 1."""
    first = values.iloc[:1000].astype("str").tolist()
    counts = ([str(n + start) for n in range(len(first))] for start in (0, 1))
    return len(first) >= FEWEST_ROWS_TO_JUDGE and first in counts


def feature_columns(table: pd.DataFrame) -> list[Any]:
    """The columns that describe their rows, rather than name, number or date them."""
    reasons = {name: _reason_to_skip(name, values.dropna()) for name, values in table.items()}
    for reason in sorted({reason for reason in reasons.values() if reason}):
        skipped = [name for name in reasons if reasons[name] == reason]
        note(f"Not used as features, being {reason}: {listed(skipped)}.")
    return [name for name, reason in reasons.items() if reason is None]


def _reason_to_skip(name: Any, values: pd.Series) -> str | None:
    if values.empty:
        return "empty"
    if holds_dates(name, values):
        return "dates (name them in --features to use them)"
    if is_unnamed(name):
        return "row numbers"
    if len(values) < FEWEST_ROWS_TO_JUDGE or not values.is_unique:
        return None
    if not types.is_numeric_dtype(values):
        return None if is_free_text(values) else "unique text"
    if np.modf(values.to_numpy(np.float64))[0].any():
        return None
    if values.max() - values.min() == len(values) - 1:
        return "row numbers"
    named_as_id = re.search(r"(?i:(^|[\W_])(id|no|number|index|row)$)|[a-z]I[Dd]$", str(name))
    return "ids" if named_as_id else None
