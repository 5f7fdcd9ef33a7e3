"""Rows of typed values as transfers: who paid whom, and how much in one currency."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphshape.graph.currencies import checked_rates, conversion, currency_codes, currency_in
from graphshape.graph.edge_roles import EdgeColumns, EdgeOptions, edge_columns
from graphshape.graph.headers import plain_name, unit_of
from graphshape.graph.ids import as_index, id_column
from graphshape.graph.tables import NodeColumns, as_floats
from graphshape.graph.text import as_text, memo_columns
from graphshape.graph.transfers import Transfers
from graphshape.runtime.errors import InputError, listed, quoted
from graphshape.runtime.progress import note


@dataclass(frozen=True)
class EdgeTable:
    """An entry per transfer, with the user's ids. `graph` says which graph of a set it is in.

    `sides` are the two ends' columns if the graph is bipartite, and `rates` those that were used.
    """

    source: pd.Series
    target: pd.Series
    amount: np.ndarray
    time: np.ndarray | None
    features: pd.DataFrame | None
    details: pd.DataFrame | None
    graph: pd.Series | None
    sides: list[Any]
    rates: dict[str, float] | None

    def transfers(self, source: np.ndarray, target: np.ndarray) -> Transfers:
        """These rows as `Transfers`, with the given node positions as their ends."""
        return Transfers(source, target, self.amount, self.time, self.features, self.details)

    def with_sided_ids(self, nodes: pd.DataFrame, columns: NodeColumns) -> pd.DataFrame:
        """Prefix a node table's ids with their side, as in the edges, if the graph is bipartite."""
        if not self.sides:
            return nodes
        known = as_index(pd.concat([self.source, self.target]).unique())
        name = columns.id[0]
        nodes = nodes.copy()
        nodes[name] = sided_ids(as_index(nodes[name]), name, self.sides, known)
        return nodes


def with_both_ends(rows: pd.DataFrame, columns: EdgeColumns, name: str = "Edges") -> pd.DataFrame:
    """Drop the rows that have no counterparty, such as fees and new contracts."""
    ends = columns.source + columns.target
    if not (gaps := [column for column in ends if rows[column].hasnans]):
        return rows
    kept = rows.dropna(subset=gaps)
    if kept.empty:
        raise InputError(
            f"No row has an id in all of {listed(ends)}: each has an empty cell there, or a word "
            "such as NULL. Check --source and --target."
        )
    count = f"{len(rows) - len(kept):,} of {len(rows):,} rows"
    note(f"{name}: Left out {count}, which have no counterparty in {listed(gaps)}.")
    # A gap has made floats of whole numbers.
    whole = [c for c in gaps if kept[c].dtype == float and not (kept[c] % 1).any()]
    return kept.astype(dict.fromkeys(whole, np.int64))


def edge_table(
    rows: pd.DataFrame,
    columns: EdgeColumns,
    keys: Sequence[Any] = (),
    bipartite: bool = False,
    rates: Mapping[str, float] | None = None,
    currencies: pd.Series | None = None,
) -> EdgeTable:
    """Build an `EdgeTable`. `keys` are the columns of graph ids; `currencies` has one per row."""
    source, target = id_column(rows, columns.source), id_column(rows, columns.target)
    sides = columns.source + columns.target if bipartite else []
    if len(sides) > 2 or (sides and _side(sides[0]) == _side(sides[1])):
        raise InputError("--bipartite needs one column for each end, with different names.")
    if sides:
        source, target = (
            _side(name) + ids.astype("str")
            for name, ids in zip(sides, (source, target), strict=True)
        )
    else:
        _check_one_id_space(source, target)
    amount, is_received = _amounts(rows, columns)
    if is_received is not None:
        source, target = source.astype(object), target.astype(object)
        source, target = source.mask(is_received, target), target.mask(is_received, source)
        source, target = source.infer_objects(), target.infer_objects()
    codes = currency_codes(currencies) if columns.amounts else None
    factors, rates = conversion(codes, rates) if columns.amounts else (1.0, None)
    details = {
        "reference": None if columns.reference is None else as_text(rows[columns.reference]).array,
        "currency": codes,
        "amount": amount if np.any(factors != 1) else None,
    }
    details = {name: values for name, values in details.items() if values is not None}
    return EdgeTable(
        source,
        target,
        amount * factors,
        None if columns.time is None else as_floats(rows[columns.time]),
        _features(rows, columns),
        pd.DataFrame(details) if details else None,
        id_column(rows, keys) if keys else None,
        sides,
        rates,
    )


def edges_of_frame(
    rows: pd.DataFrame, asked: EdgeOptions, keys: list[Any], bipartite: bool, rates: Any
) -> EdgeTable:
    """Build an `EdgeTable` from typed cells. Columns numbered from 0 count as no header."""
    has_header = not all(isinstance(name, int) for name in rows.columns)
    columns = edge_columns(rows, asked, keys, has_header)
    rows = with_both_ends(rows, columns)
    if asked.currency == "":
        return edge_table(rows, columns, keys, bipartite)
    rates = None if rates is None else checked_rates(rates)
    return edge_table(rows, columns, keys, bipartite, rates, stated_currencies(rows, columns))


def stated_currencies(rows: pd.DataFrame, columns: EdgeColumns) -> pd.Series | None:
    """Each row's currency, from its column or else from the name of the amounts' column."""
    if columns.currency is not None:
        return rows[columns.currency]
    if columns.amounts and (code := currency_in(columns.amounts[0])):
        return pd.Series(code, rows.index, dtype="category")
    return None


def _features(rows: pd.DataFrame, columns: EdgeColumns) -> pd.DataFrame | None:
    if not columns.features:
        return None
    features = rows[columns.features].reset_index(drop=True)
    for name in memo_columns(features):
        features[name] = as_text(features[name])
    return features


def _amounts(rows: pd.DataFrame, columns: EdgeColumns) -> tuple[np.ndarray, np.ndarray | None]:
    """Each row's amount; and for a statement, whether it runs from the target to the source."""
    if not columns.amounts:
        return np.ones(len(rows)), None
    if len(columns.weight) == 1:
        return as_floats(rows[columns.weight[0]]), None
    parts = np.array([as_floats(rows[name]) for name in columns.amounts])
    gaps = np.isnan(parts)
    parts[gaps & ~gaps.all(axis=0)] = 0
    if columns.weight:
        return parts.sum(axis=0), None
    if len(parts) == 1:
        return np.abs(parts[0]), parts[0] < 0 if columns.credit is None else parts[0] >= 0
    if count := int((np.abs(parts) > 0).all(axis=0).sum()):
        raise InputError(
            f"{count:,} rows have both a debit and a credit in {listed(columns.amounts)}, and so "
            "no direction. Give each amount a row of its own."
        )
    debit, credit = parts
    if (debit > 0).any() and (debit < 0).sum() > (debit > 0).sum():
        raise InputError(
            f"Most amounts in {quoted(columns.debit)} are negative and some are positive, so their "
            "direction is unclear. Write the debits as positive numbers."
        )
    paid = (debit if (debit > 0).any() else -debit) - credit  # some banks give debits a minus
    return np.abs(paid), (paid < 0) | ((paid == 0) & gaps[0])


def _is_neo4j(column: Any) -> bool:
    return plain_name(column) in ("startid", "endid", "id") and unit_of(column) is not None


def _side(column: Any) -> str:
    """The id prefix of one side of a bipartite graph: its column's name, or Neo4j's id space."""
    return f"{unit_of(column) if _is_neo4j(column) else column}:".lower()


def _check_one_id_space(source: pd.Series, target: pd.Series) -> None:
    names = source.name, target.name
    are_apart = all(map(_is_neo4j, names)) and _side(names[0]) != _side(names[1])
    if are_apart and len(shared := source[source.isin(target)].unique()):
        raise InputError(
            f"{listed(names)} are different kinds of thing, and both have the ids "
            f"{listed(shared, 3)}. Pass --bipartite."
        )


def sided_ids(ids: pd.Index, column: Any, sides: list[Any], known: pd.Index) -> pd.Index:
    """Prefix the ids of a table's `column` with their side, to match a graph's `known` ids."""
    ids, prefixes = ids.astype("str"), [_side(side) for side in sides]
    if _side(column) in prefixes:
        return _side(column) + ids
    first, second = ((prefix + ids).isin(known) for prefix in prefixes)
    if len(unclear := ids[first & second]):
        raise InputError(
            f"{listed(unclear, 3)} could be of either kind. Give the id column the name of one of "
            f"{listed(sides)}, or write ids as {quoted(prefixes[0] + unclear[0])}."
        )
    return ids.where(~first, prefixes[0] + ids).where(~second, prefixes[1] + ids)
