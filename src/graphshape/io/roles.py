"""Tables of cells as tables of edges and of nodes."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from graphshape.graph.columns import has_columns, usual_columns
from graphshape.graph.currencies import currency_in
from graphshape.graph.edge_roles import EdgeColumns, edge_columns
from graphshape.graph.edge_table import EdgeTable, edge_table, with_both_ends
from graphshape.graph.headers import is_unnamed, plain_name
from graphshape.graph.tables import NodeColumns
from graphshape.graph.text import is_memo
from graphshape.io import cells
from graphshape.io.dates import times
from graphshape.io.gaps import MAYBE_PLACEHOLDERS, PLACEHOLDERS, is_given
from graphshape.io.numbers import amounts
from graphshape.io.options import ReadOptions
from graphshape.io.table import Table
from graphshape.io.totals import without_totals
from graphshape.io.typed import text_of
from graphshape.runtime.errors import InputError, listed
from graphshape.runtime.progress import note


def typed_edges(
    table: Table, options: ReadOptions, keys: Sequence[str] = (), is_declared: bool = False
) -> tuple[EdgeTable, ReadOptions]:
    """Parse an edge table; return it, and the options with all that concerns edges resolved.

    `keys` are the columns of graph ids. A graph file `is_declared`: all its rows are edges.
    """
    options = with_fitted_columns(table, options)
    columns = edge_columns(table.cells, options, keys, table.has_header)
    _note_roles(table, columns, keys, "id" if options.transfer_id else "graph")
    if not is_declared:
        table = _with_counterparties(without_totals(table, columns, options), columns)
        options = replace(options, undirected=_is_undirected(table, options))
    ends = [*keys, *columns.source, *columns.target]
    typed: dict[Any, pd.Series] = {name: cells.ids(table, name, options) for name in ends}
    typed |= {name: _edge_feature(table, name, options) for name in columns.features}
    signs = []
    for name in columns.amounts:
        typed[name], cell_currencies = amounts(table, name, options, len(columns.amounts) > 1)
        signs += [] if cell_currencies is None else [cell_currencies]
    if columns.time is not None:
        typed[columns.time] = times(table, columns.time, options)
    if columns.reference is not None:
        typed[columns.reference] = cells.free_text(table, columns.reference)
    rows = pd.DataFrame(typed)
    if len(columns.amounts) > 1 and (empty := rows[columns.amounts].isna().all(axis=1)).any():
        problem = f"There is no amount in {listed(columns.amounts)}. Fill it in or remove the row."
        raise table.error_at(columns.amounts[0], empty.idxmax(), problem)
    ignores_currency = options.currency == "" and not signs
    currencies = None if ignores_currency else _currencies(table, columns, signs)
    rates = None if ignores_currency else options.rates
    edges = edge_table(rows, columns, keys, bool(options.bipartite), rates, currencies)
    return edges, _resolved(options, columns, edges, table)


def _edge_feature(table: Table, name: str, options: ReadOptions) -> pd.Series:
    # A model's categories say what it took for text, whatever these cells look like.
    if options.categories is None and is_memo(table.cells[name]):
        return cells.free_text(table, name)
    return cells.attribute(table, name, options, True)


def with_fitted_columns(table: Table, options: ReadOptions) -> ReadOptions:
    """Fill unset roles with the fit's columns, unless the table has neither of the fit's ends."""
    fitted = options.fitted
    if fitted is None:
        return options
    ends = [names for names in (fitted.source, fitted.target) if names is not None]
    if ends and not any(has_columns(table.cells, names) for names in ends):
        return options
    roles = ["source", "target", "time"]
    if fitted.currency == "" or has_columns(table.cells, fitted.currency):
        roles.append("currency")
    if not (options.weight or options.debit or options.credit):
        roles += ["weight", "debit", "credit"]
    unset = {role: getattr(fitted, role) for role in roles if getattr(options, role) is None}
    return replace(options, **unset)


def _resolved(
    options: ReadOptions, columns: EdgeColumns, edges: EdgeTable, table: Table
) -> ReadOptions:
    return replace(
        options,
        source=columns.source,
        target=columns.target,
        weight=columns.weight or "",
        debit=columns.debit or "",
        credit=columns.credit or "",
        time=columns.time or "",
        currency=columns.currency or options.currency,
        rates=edges.rates,
        conventions={**options.conventions, **table.conventions},
    )


def _note_roles(table: Table, columns: EdgeColumns, keys: Sequence[str], key_role: str) -> None:
    used = [*keys, *columns.used]
    unused = [name for name in table.cells if name not in used]
    unused = unused[1:] if unused and is_unnamed(table.cells.columns[0]) else unused
    named_keys = [key for key in keys if not key.startswith("\0")]  # not a file's name
    roles = f"{key_role} {listed(named_keys)}; " * bool(named_keys) + str(columns)
    roles += "" if columns.amounts else "; every edge weighs 1"
    note(f"{table.name}: {roles}" + (f"; not used {listed(unused)}." if unused else "."))


def _with_counterparties(table: Table, columns: EdgeColumns) -> Table:
    """Drop the rows where an end is empty, or holds a placeholder such as NULL."""
    ends = table.cells[columns.source + columns.target]
    for name, values in ends.items():
        if isinstance(values.dtype, pd.ArrowDtype):
            continue
        words = values[values.isin(PLACEHOLDERS + MAYBE_PLACEHOLDERS)]
        if len(kept := words[words.isin(MAYBE_PLACEHOLDERS)]):
            note(
                f"{table.name}: {listed(kept.unique())} is an id in {len(kept):,} rows. If it "
                "means that there is no counterparty, empty those cells."
            )
        if len(gaps := words.drop(kept.index)):
            note(f"{table.name}: {listed(gaps.unique())} count as empty in {listed([name])}.")
            ends[name] = values.mask(values.isin(PLACEHOLDERS))
    rows = with_both_ends(ends, columns, table.name).index
    return table if len(rows) == len(ends) else replace(table, cells=table.cells.loc[rows])


def _is_undirected(table: Table, options: ReadOptions) -> bool:
    """Whether edges are undirected: as asked, else as the column Type says, which Gephi writes."""
    names = [name for name in table.cells if plain_name(name) == "type"]
    if options.undirected is not None or not names or not usual_columns(table.cells, "source"):
        return bool(options.undirected)
    kinds = {kind.lower() for kind in text_of(table.cells[names[0]].dropna().drop_duplicates())}
    if kinds == {"directed", "undirected"}:
        raise InputError(
            f"Column {listed(names)} has directed and undirected edges. Pass --undirected, or "
            "write each undirected edge as two directed ones."
        )
    if kinds == {"undirected"}:
        note(f"{table.name}: The edges are undirected, as column {listed(names)} says.")
    return kinds == {"undirected"}


def _currencies(table: Table, columns: EdgeColumns, signs: list[pd.Series]) -> pd.Series | None:
    """Each row's currency: from its column, else the amount's cell, else that file's header."""
    index, stated = table.cells.index, list(signs)
    if columns.currency is not None:
        codes = table.cells[columns.currency]
        stated.insert(0, text_of(codes).where(is_given(codes)))
    for name in columns.amounts[:1]:
        in_headers = [currency_in(origin.headers.get(name, name)) for origin in table.origins]
        if any(in_headers):
            stated.append(pd.Series(np.array(in_headers, object)[table.origin_of(index)], index))
    currencies = None
    for source in stated:
        currencies = source.reindex(index) if currencies is None else currencies.fillna(source)
    return currencies


def typed_nodes(
    table: Table, columns: NodeColumns, options: ReadOptions, keys: Iterable[str] = ()
) -> pd.DataFrame:
    typed = {name: cells.ids(table, name, options) for name in [*keys, *columns.id]}
    for name in columns.features:
        typed[name] = cells.attribute(table, name, options, columns.features_were_named)
    if columns.label is not None:
        typed[columns.label] = cells.labels(table, columns.label)
    return pd.DataFrame(typed)


def fitted_name(table: Table, options: ReadOptions, role: str) -> Any:
    """The columns named for a role; else those of the fit, if the table has them."""
    if (named := getattr(options, role)) is not None or options.fitted is None:
        return named
    fitted = getattr(options.fitted, role)
    return fitted if has_columns(table.cells, fitted) else None
