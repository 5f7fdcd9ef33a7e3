"""A delimited text file as a table of text. No row is dropped unreported."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from graphshape.errors import InputError, listed, quoted
from graphshape.graph.columns import is_unnamed
from graphshape.io.layout import COMMENT, Layout, find_layout, split_line
from graphshape.progress import note

FilePath = str | PathLike[str]
LINES_FOR_LAYOUT = 1000
FORMULA = r"'*[=+\-@\t\r]"  # what a spreadsheet would run, behind any guarding apostrophes
_TOTAL = re.compile(r"(grand |sub)?(totals?|sum):?( \(.*\))?", re.IGNORECASE)


@dataclass(frozen=True)
class Part:
    """The text of one file. `member` is its name among several, or empty."""

    member: str
    layout: Layout
    text: bytes


@dataclass(frozen=True)
class Table:
    """Trimmed text cells, missing where empty, in no particular order of rows."""

    name: str
    cells: pd.DataFrame
    parts: list[Part]

    @property
    def has_header(self) -> bool:
        return self.parts[0].layout.has_header

    @property
    def has_semicolons(self) -> bool:
        return any(part.layout.separator == ";" for part in self.parts)

    def error_at(self, column: str, value: Any, problem: str) -> InputError:
        """An error that names the first line where a column holds this value."""
        wanted = "" if pd.isna(value) else value.lstrip("'")
        for part in self.parts:
            if column not in part.layout.names:
                continue
            place, member = part.layout.names.index(column), part.member and f"{part.member}: "
            for line, cells in _records(part.text, part.layout):
                if any(cells) and [*cells[place:], ""][0].lstrip("'") == wanted:
                    return InputError(f"{member}Line {line:,}, column {quoted(column)}: {problem}")
        return InputError(f"Column {quoted(column)}: {problem}")


@contextmanager
def about(name: Any) -> Iterator[None]:
    """Put a file's name before the message of any error about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def unpacked(file: IO[bytes], name: FilePath) -> bytes:
    """A file's content, unpacked if its name ends in .gz."""
    packed = str(name).lower().endswith(".gz")
    return pa.input_stream(file, compression="gzip").read() if packed else file.read()


def read_bytes(path: FilePath) -> bytes:
    try:
        with Path(path).open("rb") as file:
            return unpacked(file, path)
    except FileNotFoundError:
        raise InputError(f"{path}: There is no such file. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path}: The file cannot be read ({error.strerror or error}).") from None


def read_table(
    path: FilePath, wanted: Collection[str], encoding: str, ids: Container[str] = ()
) -> Table:
    return parse_table(str(path), read_bytes(path), wanted, encoding, ids)


def parse_table(
    name: str, data: bytes, wanted: Collection[str], encoding: str, ids: Container[str] = ()
) -> Table:
    """The column names that the user asked for, and any known `ids`, help to find the header."""
    with about(name):
        text = _decoded(data, encoding)
        lines = [line.rstrip("\r\n") for line in islice(_lines(text), LINES_FOR_LAYOUT)]
        try:
            layout = find_layout(lines, wanted, ids)
            cells = _read_cells(text, layout, lines)
        except (csv.Error, pa.ArrowInvalid) as error:
            raise InputError(
                f"This is not a readable table ({quoted(error)}). Save it as CSV."
            ) from None
        if layout.titles:
            note(f"{name}: Skipped above the table: {listed(layout.titles, 3)}.")
        cells = _without_decoration(name, cells, layout)
        if cells.empty:
            raise InputError(
                f"The table is empty: no rows follow the header {listed(layout.names)}."
            )
    return Table(name, cells, [Part("", layout, text)])


def _decoded(data: bytes, encoding: str) -> bytes:
    """As UTF-8, without a byte-order mark, and with one spelling of each accented letter."""
    try:
        text = data.decode(encoding).removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"{quoted(encoding)} is not an encoding. Correct --encoding.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(
            f"This is not {encoding} text. Save it as CSV in UTF-8, or name its encoding with "
            "--encoding, such as cp1252 or utf-16."
        )
    return unicodedata.normalize("NFC", text).encode()


def _lines(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")


def _records(text: bytes, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    for number, line in islice(enumerate(_lines(text), 1), layout.skipped, None):
        yield number, split_line(line, layout.separator)


def _read_cells(text: bytes, layout: Layout, first_lines: list[str]) -> pd.DataFrame:
    separator, names = layout.separator, layout.names
    body = text[sum(len(line.encode()) for line in islice(_lines(text), layout.skipped)) :]
    if separator == " " and any(re.search(r"^\s|\s\s|\s$|\t", line) for line in first_lines):
        body = re.sub(rb"(?m)^ | (?=\r?$)", b"", re.sub(rb"[ \t]+", b" ", body))
    elif separator != " " and f'{separator} "'.encode() in body:
        body = re.sub(re.escape(separator.encode()) + rb' +"', f'{separator}"'.encode(), body)
    ragged: list[str] = []

    def set_aside(row: Any) -> str:
        ragged.append(row.text)
        return "skip"

    table = arrow_csv.read_csv(
        pa.BufferReader(body or b"\n"),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=1 << 24),
        arrow_csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, invalid_row_handler=set_aside
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )
    if body.count(b'"') % 2 and any(
        compute.any(compute.match_substring(c, "\n")).as_py() for c in table
    ):
        line = next(n for n, line in enumerate(_lines(text), 1) if line.count('"') % 2)
        raise InputError(f"Line {line:,}: A quotation mark is never closed. Close or remove it.")
    if mended := [row for line in ragged if (row := _mended(line, text, layout))]:
        columns = [list(column) for column in zip(*mended, strict=True)]
        table = pa.concat_tables([table, pa.table(columns, schema=table.schema)])
    return pa.table([_cleaned(column) for column in table], names=names).to_pandas()


def _mended(line: str, text: bytes, layout: Layout) -> list[str] | None:
    """A row with too few or too many cells, if what it means is plain; `None` to skip it."""
    cells, width = split_line(line, layout.separator), len(layout.names)
    if not any(cells):
        return None
    if line.lstrip().startswith(("#", "%")):
        note(f"Skipped as a comment: {quoted(line)}.")
        return None
    is_total = _TOTAL.fullmatch(next(filter(None, cells)))
    if not any(cells[width:]) and (is_total or all(map(is_unnamed, layout.names[len(cells) :]))):
        return [*cells, *[""] * width][:width]
    first = split_line(line.splitlines()[0], layout.separator)
    number = next((f"Line {n:,}" for n, row in _records(text, layout) if row == first), "A line")
    raise InputError(
        f"{number} has {len(cells)} cells where the table has {width}: {quoted(line)}. Complete "
        "or remove it, and put quotation marks around cells that hold the separator."
    )


def _cleaned(column: pa.ChunkedArray) -> pa.ChunkedArray:
    column = compute.utf8_trim_whitespace(column)
    if compute.any(compute.starts_with(column, "'")).as_py():
        column = compute.replace_substring_regex(column, f"^'({FORMULA})", r"\1")
    return compute.if_else(compute.equal(column, ""), None, column)


def _without_decoration(name: str, cells: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """Without empty rows, comments, repeated headers, totals and empty unnamed columns."""
    filled, first = cells.notna().to_numpy(), cells.iloc[:, 0]
    skip = ~filled.any(axis=1)
    if first.str.startswith(("#", "%")).any():
        is_comment = first.str.match(COMMENT.pattern, na=False).to_numpy()
        if comments := first[is_comment].tolist():
            note(f"{name}: Skipped as comments: {listed(comments, 3)}.")
        skip |= is_comment
    if layout.has_header and (first == layout.names[0]).any():
        skip |= (cells == layout.names).all(axis=1).to_numpy()
    cells = cells[~skip] if skip.any() else cells
    if len(cells) > 1 and _ends_with_total(cells):
        note(f"{name}: Skipped the totals row {listed(cells.iloc[-1].dropna())}.")
        cells = cells.iloc[:-1]
    used = zip(layout.names, filled.any(axis=0), strict=True)
    return cells.drop(columns=[column for column, any_ in used if is_unnamed(column) and not any_])


def _ends_with_total(cells: pd.DataFrame) -> bool:
    """Whether the last row is a word such as Total, which is no id above, and then only figures."""
    label, *rest = cells.iloc[-1].dropna()
    if not _TOTAL.fullmatch(label) or any(re.search(r"[^\W\d]{4}", cell) for cell in rest):
        return False
    are_figures = all(re.search(r"\d|^-$", cell) for cell in rest)
    is_id = (cells.iloc[:-1, :2] == label).any(axis=None)
    return bool(cells.iloc[-1].hasnans or (are_figures and not is_id))
