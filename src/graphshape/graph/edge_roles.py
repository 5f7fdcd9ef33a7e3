"""Which columns of an edge table are its ends, amounts, times, currency, memo and reference."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from graphshape.graph import headers
from graphshape.graph.columns import (
    find_column,
    find_columns,
    is_counter,
    named_columns,
    usual_columns,
)
from graphshape.graph.currencies import currency_in
from graphshape.graph.headers import is_unnamed, plain_name, words_of
from graphshape.graph.ids import Columns, column_list
from graphshape.graph.text import is_memo
from graphshape.runtime.errors import InputError, listed, quoted
from graphshape.runtime.progress import note

SAMPLED_ROWS = 1000
_NUMBER = r"[-+(]?[^\w\s]?\s?[-+]?\d[\d.,'\s]*([eE][-+]?\d+)?\s?([^\w\s]|[A-Z]{3,4})?\)?"


@dataclass(frozen=True)
class EdgeOptions:
    """The columns that the user names. `None` leaves a role to be found, and "" leaves it empty."""

    source: Columns | None = None
    target: Columns | None = None
    weight: Columns | None = None
    time: str | None = None
    edge_features: Columns | None = None
    debit: str | None = None
    credit: str | None = None
    currency: str | None = None


@dataclass(frozen=True)
class EdgeColumns:
    """The resolved columns of an edge table, by role.

    Several `weight` columns add up. With `debit` or `credit`, `source` is the statement's account.
    """

    source: list[Any]
    target: list[Any]
    weight: list[Any]
    debit: Any
    credit: Any
    currency: Any
    time: Any
    features: list[Any]
    reference: Any = None

    @property
    def used(self) -> list[Any]:
        return [column for names in vars(self).values() for column in column_list(names)]

    @property
    def amounts(self) -> list[Any]:
        return [*self.weight, *column_list(self.debit), *column_list(self.credit)]

    def __str__(self) -> str:
        roles = {role: column_list(names) for role, names in vars(self).items()}
        return "; ".join(f"{role} {listed(names)}" for role, names in roles.items() if names)


def edge_columns(
    table: pd.DataFrame, asked: EdgeOptions, taken: Iterable[Any] = (), has_header: bool = True
) -> EdgeColumns:
    """Each role's columns: as named, else by their usual names. Any doubt is an `InputError`."""
    keys = list(taken)
    listing = None if asked.edge_features == "" else asked.edge_features
    features = named_columns(table, listing, "edge-features")
    asked = _with_known_export(table, asked)
    named = {
        role: named_columns(table, getattr(asked, role), role) if getattr(asked, role) != "" else []
        for role in ("source", "target", "weight", "time", "debit", "credit", "currency")
    }
    taken = [*keys, *features, *(column for columns in named.values() for column in columns)]
    time = find_column(table, "time", asked.time, taken)
    debit, credit = _statement_amounts(table, asked, taken)
    is_statement = debit is not None or credit is not None
    weight = [] if is_statement else find_columns(table, "weight", asked.weight, taken)
    currencies = [c for c in table if words_of(c) & headers.CURRENCY_WORDS]
    taken += [time, debit, credit, *weight, *currencies]

    roles = ("account", "counterparty") if is_statement else ("source", "target")
    source = named["source"] or _one_end(table, roles[0], "source", taken)
    target = named["target"] or _one_end(table, roles[1], "target", taken + source)
    free = [c for c in table if c not in taken + source + target and not is_unnamed(c)]
    may_weigh = asked.weight is None and not weight and not is_statement
    if not has_header:  # by custom, such a list has its ends first and its weights next
        _check_enough(table, free, source, target)
        source, target = source or [free.pop(0)], target or [free.pop(0)]
    elif not source or not target:
        if is_statement:
            raise _ask_for_ends(table, "the own account with --source and the other with --target")
        source, target = _unnamed_ends(table, source, target, free, weight, asked)
        free = [column for column in free if column not in source + target]
    else:
        may_weigh = False
    if may_weigh and free and holds_numbers(table[free[0]]):
        weight = [free.pop(0)]
    if source == target:
        raise InputError(f"--source and --target both name {listed(source)}. Name two columns.")
    if len(source) != len(target):
        raise InputError("--source and --target must name equally many columns.")
    if asked.weight is None and not is_statement:
        _check_no_amount_is_left(table, free, weight)
    resolved = EdgeColumns(source, target, weight, debit, credit, None, time, features)
    resolved = replace(resolved, currency=_currency(table, asked, resolved.amounts, currencies))
    if asked.edge_features is None:
        memos = _filled_columns(table, "memo", keys + resolved.used)
        resolved = replace(resolved, features=[c for c in memos if is_memo(table[c])][:1])
    references = _filled_columns(table, "reference", keys + resolved.used)
    return replace(resolved, reference=next(references, None))


def holds_numbers(values: pd.Series) -> bool:
    """Whether a column is numeric: by its dtype, or else by most of its first cells as text."""
    if values.dtype.kind in "biufmM":
        return values.dtype.kind in "iuf"
    sample = [str(cell) for cell in values.dropna()[:SAMPLED_ROWS]]
    return 2 * sum(re.fullmatch(_NUMBER, cell) is not None for cell in sample) > len(sample)


def _filled_columns(table: pd.DataFrame, role: str, taken: list[Any]) -> Iterator[Any]:
    """The columns with a usual name for the role that are not empty, the preferred one first."""
    repeated = table.columns[table.columns.duplicated()]
    return (c for c in usual_columns(table, role, [*taken, *repeated]) if table[c].notna().any())


def _with_known_export(table: pd.DataFrame, asked: EdgeOptions) -> EdgeOptions:
    roles: dict[str, Any] = dict(headers.known_export(table.columns))
    if asked.source is not None or asked.target is not None:
        roles.pop("source", None), roles.pop("target", None)
    if asked.weight is not None or asked.debit or asked.credit:
        roles.pop("weight", None), roles.pop("currency", None)
    return replace(asked, **{r: names for r, names in roles.items() if getattr(asked, r) is None})


def _statement_amounts(table: pd.DataFrame, asked: EdgeOptions, taken: list[Any]) -> list[Any]:
    """Find a statement's debit and credit columns; `None` stands for one that is absent."""
    names = {"debit": asked.debit, "credit": asked.credit}
    if any(names.values()):
        if asked.weight:
            raise InputError("Pass --weight, or --debit and --credit, but not both.")
        return [find_column(table, role, name or "") for role, name in names.items()]
    # Beside an amount, these names are accounts; beside a sender, they give no direction.
    if asked.weight is None and not any(usual_columns(table, r) for r in ("weight", "source")):
        columns = [find_column(table, role, name, taken) for role, name in names.items()]
        if None not in columns:
            return columns
    return [None, None]


def _one_end(table: pd.DataFrame, role: str, option: str, taken: list[Any]) -> list[Any]:
    if len(candidates := usual_columns(table, role, taken)) > 1:
        raise InputError(
            f"{listed(candidates)} could each be the {option}. Name one with --{option}."
        )
    return candidates


def _check_enough(table: pd.DataFrame, free: list[Any], source: Any, target: Any) -> None:
    if len(free) < (not source) + (not target):
        role = "source" if target else "target"
        raise InputError(
            f"No column is left for the {role} among {listed(table.columns, 20)}. "
            f"Add one, or name it with --{role}."
        )


def _unnamed_ends(
    table: pd.DataFrame,
    source: list[Any],
    target: list[Any],
    free: list[Any],
    weight: list[Any],
    asked: EdgeOptions,
) -> tuple[list[Any], list[Any]]:
    """Infer the source and target columns, where the table has at most one number besides."""
    needed = (not source) + (not target)
    _check_enough(table, free, source, target)
    ends, rest = free[:needed], free[needed:]
    has_number = len(rest) == 1 and not weight and holds_numbers(table[rest[0]])
    if (rest and not has_number) or any(plain_name(end) in headers.NO_ENDS for end in ends):
        raise _ask_for_ends(table)
    if rest and is_counter(table[ends[0]]):
        raise _ask_for_ends(table)
    first, second = (source or [ends.pop(0)]), (target or [ends.pop(0)])
    words = words_of(first[0]), words_of(second[0])
    if words[0] & headers.RECEIVER_WORDS or words[1] & headers.SENDER_WORDS:
        if needed == 1 or words[0] & headers.SENDER_WORDS or words[1] & headers.RECEIVER_WORDS:
            raise _ask_for_ends(table)
        return second, first
    if weight and usual_columns(table[second], "counterparty") and asked.target is None:
        _check_unsigned(table[weight[0]])
    if needed == 2 and not (words[0] & headers.SENDER_WORDS or words[1] & headers.RECEIVER_WORDS):
        note(
            f"{listed(first + second)} are taken as source and target, with one set of ids. "
            "If they are different kinds of thing, pass --bipartite."
        )
    return first, second


def _check_unsigned(amounts: pd.Series) -> None:
    """Refuse a statement's signed amounts: banks and card issuers differ in what a sign means."""
    if amounts.astype("str").str.contains("^\\D*[-(\u2212]|-$", na=False).any():
        name = quoted(amounts.name)
        raise InputError(
            f"This looks like a statement, on which the sign of {name} gives the direction. Pass "
            f"--credit {name} if positive amounts are received, or --debit {name} if they are "
            "paid. To keep the signs, name --source and --target."
        )


def _ask_for_ends(
    table: pd.DataFrame, what: str = "the two ends with --source and --target"
) -> InputError:
    return InputError(
        f"It is not clear which columns an edge runs between. Name {what}. "
        f"The columns are {listed(table.columns, 20)}."
    )


def _check_no_amount_is_left(table: pd.DataFrame, free: list[Any], weight: list[Any]) -> None:
    signs = headers.AMOUNT_WORDS if weight else headers.AMOUNT_WORDS | headers.MONEY_WORDS
    left = [
        column
        for column in free
        if words_of(column) & signs
        and not words_of(column) & {"date", "id"}
        and holds_numbers(table[column])
    ]
    if left:
        raise InputError(
            f"{listed(weight + left)} could be the amount. Name it with --weight ('' for none), "
            "or a statement's two amounts with --debit and --credit."
        )


def _currency(
    table: pd.DataFrame, asked: EdgeOptions, amounts: list[Any], candidates: list[Any]
) -> Any:
    if asked.currency is not None:
        return find_column(table, "currency", asked.currency)
    if not amounts or currency_in(amounts[0]):
        return None
    candidates = [c for c in candidates if c not in amounts and table[c].notna().any()]
    candidates = [c for c in candidates if "rate" not in words_of(c)]
    if any(not table[column].equals(table[candidates[0]]) for column in candidates[1:]):
        raise InputError(
            f"{listed(candidates)} could each be the currency of {listed(amounts)}. Name one with "
            "--currency ('' for none)."
        )
    return candidates[0] if candidates else None
