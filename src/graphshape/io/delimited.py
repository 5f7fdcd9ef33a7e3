"""Delimited text as a table. No row is dropped unreported."""

import csv
import io
import re
from collections.abc import Callable, Collection, Container, Iterator
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from graphshape.errors import InputError, listed, quoted
from graphshape.graph.columns import is_unnamed
from graphshape.io.files import as_utf8
from graphshape.io.layout import COMMENT, SEPARATORS, Layout, find_layout, split_line
from graphshape.io.table import (
    FORMULA,
    LONGEST_CELL,
    TOTAL,
    Table,
    check_width,
    too_long,
    without_decoration,
)
from graphshape.progress import note

LINES_FOR_LAYOUT, LONGEST_LINE = 1000, 1 << 22


def parse_table(
    name: str,
    data: bytes,
    wanted: Collection[str],
    encoding: str,
    ids: Container[str] = (),
    separators: Collection[str] = SEPARATORS,
    again: Callable[[], bytes] | None = None,
) -> Table:
    """The column names that the user asked for, and any known `ids`, help to find the header.

    If the data can be had `again`, it is not kept for the sake of error messages.
    """
    text = as_utf8(data, encoding)
    lines = [line.rstrip("\r\n") for line in islice(_lines(text), LINES_FOR_LAYOUT)]
    try:
        layout = find_layout(lines, wanted, ids, separators)
        check_width(len(layout.names))
        cells = _read_cells(text, layout, lines)
    except (csv.Error, pa.ArrowInvalid) as error:
        if "field limit" in str(error):
            raise too_long() from None
        raise InputError(
            f"This is not a readable table ({quoted(error)}). Save it as CSV."
        ) from None
    if layout.titles:
        note(f"{name}: Skipped above the table: {listed(layout.titles, 3)}.")
    cells = without_decoration(name, _without_remarks(name, cells, layout, text))
    find = partial(_find, again or partial(bytes, data), encoding, layout)
    return Table(name, cells, [find], layout.has_header, layout.separator == ";")


def _find(
    load: Callable[[], bytes], encoding: str, layout: Layout, column: str, wanted: str
) -> str | None:
    if column in layout.names:
        place = layout.names.index(column)
        for line, cells in _records(as_utf8(load(), encoding), layout):
            if any(cells) and [*cells[place:], ""][0].lstrip("'") == wanted.lstrip("'"):
                return f"Line {line:,}"
    return None


def _lines(text: bytes) -> Iterator[str]:
    stream = io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")
    while line := stream.readline(LONGEST_LINE):
        if len(line) == LONGEST_LINE:
            raise InputError(f"A line has over {LONGEST_LINE:,} characters. This is no table.")
        yield line


def _records(text: bytes, layout: Layout) -> Iterator[tuple[int, list[str]]]:
    for number, line in islice(enumerate(_lines(text), 1), layout.skipped, None):
        yield number, split_line(line, layout.separator)


def _read_cells(text: bytes, layout: Layout, first_lines: list[str]) -> pd.DataFrame:
    separator, names = layout.separator, layout.names
    start = sum(len(line.encode()) for line in islice(_lines(text), layout.skipped))
    body: Any = memoryview(text)[start:]

    def holds(*marks: str) -> bool:
        return any(text.find(mark.encode(), start) >= 0 for mark in marks)

    has_quotes = holds('"')
    if separator == " " and any(re.search(r"^\s|\s\s|\s$|\t", line) for line in first_lines):
        body = re.sub(rb"(?m)^ | (?=\r?$)", b"", re.sub(rb"[ \t]+", b" ", body))
    elif separator != " " and has_quotes and holds(f'{separator} "'):
        body = re.sub(re.escape(separator.encode()) + rb' +"', f'{separator}"'.encode(), body)
    ragged: list[str] = []

    def set_aside(row: Any) -> str:
        ragged.append(row.text)
        return "skip"

    def parse(handler: Any) -> pa.Table:
        return arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(body or b"\n")),
            arrow_csv.ReadOptions(
                column_names=names, use_threads=not handler, block_size=LONGEST_LINE
            ),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=has_quotes, invalid_row_handler=handler
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict.fromkeys(names, pa.large_string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    try:
        table = parse(None)
    except pa.ArrowInvalid:  # a handler in Python needs a single thread, so only now
        table = parse(set_aside)
    if (
        has_quotes
        and text.count(b'"', start) % 2
        and any(compute.any(compute.match_substring(c, "\n")).as_py() for c in table)
    ):
        line = next(n for n, line in enumerate(_lines(text), 1) if line.count('"') % 2)
        raise InputError(f"Line {line:,}: A quotation mark is never closed. Close or remove it.")
    if mended := [row for line in ragged if (row := _mended(line, text, layout))]:
        columns = [list(column) for column in zip(*mended, strict=True)]
        table = pa.concat_tables([table, pa.table(columns, schema=table.schema)])
    if any((compute.max(compute.binary_length(c)).as_py() or 0) > LONGEST_CELL for c in table):
        raise too_long()
    if mended or has_quotes or not text.isascii() or holds(*set(" \t\v\f'") - {separator}):
        table = pa.table([_cleaned(column) for column in table], names=names)
    return table.to_pandas()


def _mended(line: str, text: bytes, layout: Layout) -> list[str] | None:
    """A row with too few or too many cells, if what it means is plain; `None` to skip it."""
    cells, width = split_line(line, layout.separator), len(layout.names)
    if not any(cells):
        return None
    if line.lstrip().startswith(("#", "%")):
        note(f"Skipped as a comment: {quoted(line)}.")
        return None
    is_total = TOTAL.fullmatch(next(filter(None, cells)))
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


def _without_remarks(name: str, cells: pd.DataFrame, layout: Layout, text: bytes) -> pd.DataFrame:
    """Without comments and repeated headers."""
    first = cells.iloc[:, 0]
    if b"#" in text or b"%" in text:
        is_comment = first.str.match(COMMENT.pattern, na=False)
        if comments := first[is_comment].tolist():
            note(f"{name}: Skipped as comments: {listed(comments, 3)}.")
            cells = cells[~is_comment]
    if layout.has_header and (first == layout.names[0]).any():
        cells = cells[~(cells == layout.names).all(axis=1)]
    return cells
