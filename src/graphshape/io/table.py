"""A table from whatever source, and the places in its files that messages name."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, Self

import numpy as np
import pandas as pd

from graphshape.graph.headers import is_unnamed, plain_name
from graphshape.runtime.errors import InputError, listed, quoted

FilePath = str | PathLike[str]
FORMULA = r"'*[=+\-@\t\r]"  # what a spreadsheet would run, behind any guarding apostrophes
MOST_COLUMNS, LONGEST_CELL = 20_000, 100_000
# From a row's number in its file, a column and that cell, to a place such as "Line 3".
Locator = Callable[[int, str, Any], str | None]


@dataclass(frozen=True)
class Origin:
    """The file that a table's rows come from, from row `start` on.

    `headers` gives the file's own name for each column that the table spells otherwise.
    """

    name: str
    locate: Locator
    has_semicolons: bool = False
    start: int = 0
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    """The cells of a table, and the files that they come from.

    A column holds trimmed text, or has an Arrow type, or holds Python values of several types.
    Empty cells are missing. The index ascends, and tells each row's origin.

    Attributes:
        keeps_types: whole numbers and truth values stay so as ids and labels, and are no text.
        conventions: by column, the decimal mark or date order that parsing it has shown.
    """

    name: str
    cells: pd.DataFrame
    origins: list[Origin]
    has_header: bool = True
    keeps_types: bool = False
    conventions: dict[str, str] = field(default_factory=dict)

    def without(self, rows: pd.Index) -> Self:
        return replace(self, cells=self.cells.drop(rows)) if len(rows) else self

    def origin_of(self, rows: Any) -> np.ndarray:
        """The number of each row's origin."""
        return np.searchsorted([origin.start for origin in self.origins], rows, side="right") - 1

    def error_at(self, column: str, row: int, problem: str) -> InputError:
        """An error that names a cell's place."""
        origin = self.origins[int(self.origin_of(row))]
        header = origin.headers.get(column, column)
        place = origin.locate(row - origin.start, header, self.cells[column][row])
        place = f"{place}, column" if place else "Column"
        file = f"{origin.name}: " * (origin.name != self.name)
        return InputError(f"{file}{place} {quoted(column)}: {problem}")

    def check_filled(self) -> Self:
        if self.cells.empty:
            names = self.cells.columns
            header = f": no rows follow the header {listed(names)}" if len(names) else ""
            raise InputError(f"The table is empty{header}.")
        return self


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


def without_blanks(cells: pd.DataFrame) -> pd.DataFrame:
    """Drop empty rows, and empty unnamed columns."""
    if cells.shape[1] and cells.iloc[:, 0].hasnans:
        cells = cells.dropna(how="all")
    return cells.drop(columns=[c for c in cells if is_unnamed(c) and cells[c].isna().all()])


def stacked(name: str, tables: list[Table]) -> Table:
    """Concatenate tables, keeping each one's origin. Columns match in any order and letter case."""
    spellings: dict[str, str] = {}
    frames, origins, start = [], [], 0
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
        frames[-1].index += start
        headers = {new: old for old, new in usual.items()}
        origins.append(replace(table.origins[0], start=start, headers=headers))
        start = frames[-1].index[-1] + 1 if len(frames[-1]) else start
    frames = [frame for frame in frames if len(frame)] or frames
    # Joining whole numbers to floats would round long ids.
    types = pd.DataFrame([dict(zip(f.columns, f.dtypes, strict=True)) for f in frames])
    if mixed := {column: object for column in types if types[column].nunique() > 1}:
        frames = [frame.astype({c: object for c in mixed if c in frame}) for frame in frames]
    return Table(name, pd.concat(frames), origins, tables[0].has_header)
