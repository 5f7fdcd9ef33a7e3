"""Which column of a table is which."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pandas.api import types

from graphshape.errors import InputError, listed, quoted
from graphshape.graph.ids import Columns, column_list
from graphshape.progress import note

_SENDERS = ["source", "from", "src", "sender", "payer", "origin", "originator"]
_RECEIVERS = [
    "target",
    "to",
    "dst",
    "dest",
    "receiver",
    "recipient",
    "payee",
    "destination",
    "beneficiary",
]
_SUFFIXES = ("", "id", "node", "nodeid", "account", "accountid", "address", "bus")

# In order of preference, as `plain_name` spells them.
USUAL_NAMES = {
    "source": [stem + suffix for suffix in _SUFFIXES for stem in _SENDERS] + ["fbus", "node1"],
    "target": [stem + suffix for suffix in _SUFFIXES for stem in _RECEIVERS] + ["tbus", "node2"],
    "weight": ["weight", "amount", "value", "amt"],
    "time": ["timestamp", "datetime", "date", "time"],
    "id": ["id", "node", "nodeid", "account", "accountid", "address", "bus", "busi"],
    "graph": ["graph", "graphid", "case", "caseid", "group"],
    "label": ["label", "class"],
}
FEWEST_ROWS_TO_JUDGE = 10  # below this, distinct values are no sign of an id


def plain_name(name: Any) -> str:
    """A column's name without letter case, punctuation, or a unit in brackets."""
    return re.sub(r"\s*[(\[].*[)\]]\s*$|[\W_]", "", str(name)).casefold()


def is_unnamed(name: Any) -> bool:
    """True for the headers that are left above row numbers."""
    return re.fullmatch(r"Unnamed: \d+|#", str(name)) is not None


def named_columns(table: pd.DataFrame, names: Columns | None, option: str) -> list[Any]:
    """The columns that the user asked for, in any letter case; text may list several."""
    wanted = column_list(names)
    if isinstance(names, str) and names not in table.columns:
        wanted = [name.strip() for name in names.split(",")]
    found = []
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
        found.append(matches[0])
    return found


def has_columns(table: pd.DataFrame, names: Columns | None) -> bool:
    try:
        return bool(named_columns(table, names, ""))
    except InputError:
        return False


def find_columns(
    table: pd.DataFrame, role: str, names: Columns | None, taken: Iterable[Any] = ()
) -> list[Any]:
    """The columns asked for, else the one with a usual name for the role, else none."""
    if names is not None:
        return named_columns(table, names, role)
    free = [column for column in table.columns if column not in list(taken)]
    for usual in USUAL_NAMES[role]:
        matches = [column for column in free if plain_name(column) == usual]
        if len(matches) > 1:
            raise InputError(f"{listed(matches)} could each be the {role}. Name one with --{role}.")
        if matches:
            return matches
    return []


def find_column(table: pd.DataFrame, role: str, name: str | None, taken: Iterable[Any] = ()) -> Any:
    """As `find_columns`, for a role that one column fills; `None` if there is none."""
    found = find_columns(table, role, name, taken)
    if len(found) > 1:
        raise InputError(f"--{role} takes one column, not {listed(found)}.")
    return found[0] if found else None


def first_free(table: pd.DataFrame, role: str, taken: Iterable[Any]) -> list[Any]:
    for column in table.columns:
        if column not in list(taken) and not is_unnamed(column):
            return [column]
    raise InputError(
        f"No column is left for the {role} among {listed(table.columns, 20)}. "
        f"Add one, or name it with --{role}."
    )


@dataclass(frozen=True)
class EdgeColumns:
    source: list[Any]
    target: list[Any]
    weight: Any
    time: Any
    features: list[Any]

    def __str__(self) -> str:
        roles = {role: column_list(found) for role, found in vars(self).items()}
        return "; ".join(f"{role} {listed(found)}" for role, found in roles.items() if found)


def edge_columns(
    table: pd.DataFrame,
    source: Columns | None = None,
    target: Columns | None = None,
    weight: str | None = None,
    time: str | None = None,
    features: Columns | None = None,
    taken: Iterable[Any] = (),
) -> EdgeColumns:
    """Each role's columns: as named, else by their usual names; the ends, else the first two.

    An empty name for `weight` or `time` leaves that role unfilled.
    """
    extras = named_columns(table, features, "edge-features")
    taken = [*taken, *extras]
    sources = find_columns(table, "source", source, taken)
    targets = find_columns(table, "target", target, taken + sources)
    taken += sources + targets
    amounts = None if weight == "" else find_column(table, "weight", weight, taken)
    times = None if time == "" else find_column(table, "time", time, [*taken, amounts])
    taken += [amounts, times]
    sources = sources or first_free(table, "source", taken)
    targets = targets or first_free(table, "target", taken + sources)
    if sources == targets:
        raise InputError(f"--source and --target both name {listed(sources)}. Name two columns.")
    if len(sources) != len(targets):
        raise InputError("--source and --target must name equally many columns.")
    return EdgeColumns(sources, targets, amounts, times, extras)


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
    if types.is_datetime64_any_dtype(values):
        return "dates (name them in --features to use them)"
    if is_unnamed(name):
        return "row numbers"
    if len(values) < FEWEST_ROWS_TO_JUDGE or not values.is_unique:
        return None
    if not types.is_numeric_dtype(values):
        return "unique text"
    if (values % 1 != 0).any():
        return None
    if values.max() - values.min() == len(values) - 1:
        return "row numbers"
    named_as_id = re.search(r"(?i:(^|[\W_])(id|no|number|index|row)$)|[a-z]I[Dd]$", str(name))
    return "ids" if named_as_id else None
