"""A table of text, from whatever source, and the rows of it that are no data."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from graphshape.errors import InputError, listed, quoted
from graphshape.graph.columns import is_unnamed, plain_name
from graphshape.progress import note

FilePath = str | PathLike[str]
FORMULA = r"'*[=+\-@\t\r]"  # what a spreadsheet would run, behind any guarding apostrophes
TOTAL = re.compile(r"(grand |sub)?(totals?|sum):?( \(.*\))?", re.IGNORECASE)
MOST_COLUMNS, LONGEST_CELL = 20_000, 100_000
# From a column and a cell's text, or "" for an empty cell, to the first place that holds it.
Finder = Callable[[str, str], str | None]


@dataclass(frozen=True)
class Table:
    """Trimmed text cells, missing where empty, in no particular order of rows.

    `originals` are columns of whole numbers or truth values that came from Python, and that keep
    their type as ids and labels.
    """

    name: str
    cells: pd.DataFrame
    finders: list[Finder]
    has_header: bool = True
    has_semicolons: bool = False
    originals: dict[str, pd.Series] = field(default_factory=dict)

    def error_at(self, column: str, value: Any, problem: str) -> InputError:
        """An error that names the first line where a column holds this value."""
        for find in self.finders:
            if place := find(column, "" if pd.isna(value) else value):
                return InputError(f"{place}, column {quoted(column)}: {problem}")
        return InputError(f"Column {quoted(column)}: {problem}")


@contextmanager
def about(name: Any) -> Iterator[None]:
    """Put a file's name before the message of any error about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def check_width(count: int) -> None:
    if count > MOST_COLUMNS:
        raise InputError(
            f"There are {count:,} columns; the limit is {MOST_COLUMNS:,}. Keep fewer, or pass a "
            "sparse matrix from Python."
        )


def too_long() -> InputError:
    return InputError(f"A cell has over {LONGEST_CELL:,} characters. Shorten or remove it.")


def without_decoration(name: str, cells: pd.DataFrame) -> pd.DataFrame:
    """Without empty rows, a last row of totals, and empty unnamed columns."""
    if cells.shape[1] and cells.iloc[:, 0].hasnans:
        cells = cells.dropna(how="all")
    if len(cells) > 1 and _ends_with_total(cells):
        note(f"{name}: Skipped the totals row {listed(cells.iloc[-1].dropna())}.")
        cells = cells.iloc[:-1]
    if cells.empty:
        header = f": no rows follow the header {listed(cells.columns)}" if cells.shape[1] else ""
        raise InputError(f"The table is empty{header}.")
    return cells.drop(columns=[c for c in cells if is_unnamed(c) and cells[c].isna().all()])


def _ends_with_total(cells: pd.DataFrame) -> bool:
    """Whether the last row is a word such as Total, which is no id above, and then only figures."""
    label, *rest = cells.iloc[-1].dropna()
    if not TOTAL.fullmatch(label) or any(re.search(r"[^\W\d]{4}", cell) for cell in rest):
        return False
    are_figures = all(re.search(r"\d|^-$", cell) for cell in rest)
    is_id = (cells.iloc[:-1, :2] == label).any(axis=None)
    return bool(cells.iloc[-1].hasnans or (are_figures and not is_id))


def stacked(name: str, tables: list[Table]) -> tuple[Table, np.ndarray]:
    """All tables as one, and each one's number of rows. Columns match in any order and case."""
    spellings: dict[str, str] = {}
    frames, finders = [], list[Finder]()
    for table in tables:
        columns = [c for c in table.cells if not is_unnamed(c)]
        spellings = spellings or {plain_name(column): column for column in columns}
        if {plain_name(column) for column in columns} != spellings.keys():
            raise InputError(
                f"{table.name}: Its columns are {listed(columns, 20)}, but those of "
                f"{quoted(tables[0].name)} are {listed(spellings.values(), 20)}. Give all files "
                "the same columns."
            )
        usual = {c: spellings[plain_name(c)] for c in columns if len(spellings) == len(columns)}
        frames.append(table.cells[columns].rename(columns=usual))
        own = {new: old for old, new in usual.items()}
        finders += [partial(_find_within, table.name, own, find) for find in table.finders]
    whole = replace(
        tables[0],
        name=name,
        cells=pd.concat(frames, ignore_index=True),
        finders=finders,
        originals={},
    )
    semicolons = any(table.has_semicolons for table in tables)
    return replace(whole, has_semicolons=semicolons), np.array(list(map(len, frames)))


def _find_within(
    name: str, own: dict[str, str], find: Finder, column: str, text: str
) -> str | None:
    place = find(own.get(column, column), text)
    return place and f"{name}: {place}"
