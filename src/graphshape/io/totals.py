"""Rows of totals and balances, which are no data."""

import re

import numpy as np
import pandas as pd

from graphshape.graph.edge_roles import EdgeColumns
from graphshape.io.numbers import numbers
from graphshape.io.options import ReadOptions
from graphshape.io.table import Table
from graphshape.io.typed import as_text, text_of
from graphshape.runtime.errors import listed, quoted
from graphshape.runtime.progress import note

_END = r":?( \(.*\))?:?"
_NEVER_A_NAME = (
    r"(grand|sub)[ -]?totals?|(opening|closing|starting|ending) balance|(zwischen|gesamt)summe"
    r"|(balance )?(brought|carried) forward|(anfangs|end)saldo|sous-total"
)
_MAYBE_A_NAME = r"totals?|totale|totaal|sum|summe|somme|suma|gesamt|saldo|balance"
TOTAL = re.compile(f"(?i)({_NEVER_A_NAME}|{_MAYBE_A_NAME}){_END}")
_STARTS_AS_TOTAL = rf"(?i)({_NEVER_A_NAME}|{_MAYBE_A_NAME})([^a-z]|$)"


def without_last_totals(table: Table) -> Table:
    """Drop the row of totals that may end each file of a node or label table."""
    cells, totals = table.cells, []
    is_last = np.diff(table.origin_of(cells.index), append=-1) != 0
    for row, values in cells[is_last].astype(object).iterrows() if len(cells) > 1 else ():
        label, *rest = [as_text(value) or "" for value in values.dropna()] or [""]
        if not TOTAL.fullmatch(label) or any(re.search(r"[^\W\d]{4}", cell) for cell in rest):
            continue
        if values.hasnans or all(re.search(r"\d|^-$", cell) for cell in rest):
            totals.append(row)
    return _without(table, pd.Index(totals))


def without_totals(table: Table, columns: EdgeColumns, options: ReadOptions) -> Table:
    """Drop an edge table's rows of totals, wherever they stand. An account may be called Total."""
    labels = _first_words(table.cells)
    labels = labels[labels.str.match(_STARTS_AS_TOTAL, na=False)]
    if labels.empty:
        return table
    ends = table.cells[columns.source + columns.target].apply(text_of)
    ordinary = ends.drop(labels.index)
    known = pd.unique(pd.concat([values for _, values in ordinary.items()]))
    ends, is_exact = ends.loc[labels.index], labels.str.fullmatch(TOTAL.pattern)
    is_known = ends.isin(known)
    is_account = labels.isin(known)
    has_gap = (ends.isna() | (ends == "-")).any(axis=1)
    # A last row may count the transfers or the accounts, where the ids stand.
    figures = ends.apply(lambda cells: cells.str.fullmatch(r"[\d.,]+")) & ~is_known
    has_count = figures.any(axis=1) & (labels.index == table.cells.index[-1])
    is_total = labels.str.match(rf"(?i)({_NEVER_A_NAME})\b") | (is_exact & (has_gap | has_count))
    if columns.amounts:
        is_total |= _add_up(table, columns, options, labels.index, is_known.any(axis=1))
    is_total &= ~is_account | has_gap
    if len(unclear := labels[is_exact & ~is_total & ~is_known.any(axis=1)]):
        problem = f"{quoted(unclear.iloc[0])} may be an account, or start a row of totals."
        remedy = "Remove the row, or rename the account."
        raise table.error_at(table.cells.columns[0], unclear.index[0], f"{problem} {remedy}")
    return _without(table, labels.index[is_total])


def _first_words(cells: pd.DataFrame) -> pd.Series:
    """Each row's first filled cell, where that is text."""
    words = [pd.Series(dtype="str")]
    for name in cells.columns:
        values = cells[name]
        if not isinstance(values.dtype, pd.ArrowDtype):
            words.append(text_of(values.dropna()))
        if not values.hasnans:
            break
        cells = cells[values.isna()]
    return words[-1] if len(words) <= 2 else pd.concat(words[1:]).sort_index()


def _add_up(
    table: Table, columns: EdgeColumns, options: ReadOptions, rows: pd.Index, has_id: pd.Series
) -> pd.Series:
    """Whether each row's amount is the sum of its file's rows, or of the run above or below it."""
    adds_up = pd.Series(False, rows)
    is_candidate = table.cells.index.isin(rows)
    files = table.origin_of(table.cells.index)
    runs = np.cumsum(is_candidate) + files * (len(rows) + 1)
    for column in columns.amounts:
        values = numbers(table, column, options)
        by_run, by_file = (
            values[~is_candidate].groupby(keys[~is_candidate]).agg(["sum", "count"])
            for keys in (runs, files)
        )
        candidate_runs = runs[is_candidate]
        for sums in (
            by_run.reindex(candidate_runs - 1),
            by_run.reindex(candidate_runs),
            by_file.reindex(files[is_candidate]),
        ):
            # An account that passes on a single payment equals that sum too.
            is_sum = np.isclose(sums["sum"], values[rows], rtol=1e-9, atol=0.005)
            adds_up |= is_sum & (sums["count"].to_numpy() > has_id.to_numpy())
    return adds_up


def _without(table: Table, rows: pd.Index) -> Table:
    if len(rows):
        first = [as_text(cell) for cell in table.cells.loc[rows[0]].dropna()]
        more = f", and {len(rows) - 1:,} more" * (len(rows) > 1)
        note(f"{table.name}: Skipped the totals row {listed(first)}{more}.")
    return table.without(rows)
