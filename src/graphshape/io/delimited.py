"""Delimited text as a table. No row is dropped unreported."""

import csv
import io
import re
from collections.abc import Callable, Collection, Container, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import compute
from pyarrow import csv as arrow_csv

from graphshape.graph.headers import is_unnamed
from graphshape.io.files import as_utf8
from graphshape.io.layout import (
    LINES_FOR_LAYOUT,
    SEPARATORS,
    Layout,
    find_layout,
    split_line,
    without_remarks,
)
from graphshape.io.table import FORMULA, LONGEST_CELL, Origin, Table, too_long, without_blanks
from graphshape.io.totals import TOTAL
from graphshape.runtime.errors import InputError, quoted
from graphshape.runtime.progress import note

LONGEST_LINE = 1 << 22
MOST_LINES_IN_A_NAME = 5
_QUOTED = rb'"(?:[^"]++|"")*+"'


def parse_table(
    name: str,
    data: bytes,
    wanted: Collection[str],
    encoding: str,
    ids: Container[str] = (),
    reload: Callable[[], bytes] | None = None,
) -> Table:
    """Parse delimited text. The `wanted` column names and any known `ids` help to find the header.

    If `reload` can read the data again, it is not kept in memory for the sake of error messages.
    """
    text = as_utf8(data, encoding)
    lines = [line.rstrip("\r\n") for line in islice(_lines(text), LINES_FOR_LAYOUT)]
    rows, starts = _joined_at_breaks(lines)
    try:
        layout = find_layout(rows, wanted, ids, SEPARATORS)
        layout = replace(layout, skipped=starts[layout.skipped])
        cells = _read_cells(text, layout, lines)
    except (csv.Error, pa.ArrowInvalid) as error:
        if "field limit" in str(error):
            raise too_long() from None
        raise InputError(
            f"This is not a readable table ({quoted(error)}). Save it as CSV."
        ) from None
    cells = without_blanks(without_remarks(name, cells, layout, b"#" in text or b"%" in text))
    locate = partial(_locate, reload or partial(bytes, data), encoding, layout)
    return Table(name, cells, [Origin(name, locate, layout.separator == ";")], layout.has_header)


def _joined_at_breaks(lines: list[str]) -> tuple[list[str], list[int]]:
    """Join lines where a quoted cell wraps; return the rows, and their line offsets."""
    rows, starts = [], [0]
    while (start := starts[-1]) < len(lines):
        stop = start + 1
        if lines[start].count('"') % 2 and re.search(r'(^|[,;|\t ])"[^"]*$', lines[start]):
            later = range(stop, min(start + MOST_LINES_IN_A_NAME, len(lines)))
            stop = next((n + 1 for n in later if lines[n].count('"') % 2), stop)
        rows.append(" ".join(lines[start:stop]))
        starts.append(stop)
    return rows, starts


def _locate(
    load: Callable[[], bytes], encoding: str, layout: Layout, _: int, column: str, cell: Any
) -> str | None:
    """The first line where the column holds this cell. Arrow's reader does not number lines."""
    if column in layout.names:
        place, wanted = layout.names.index(column), "" if pd.isna(cell) else cell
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
        if has_quotes:
            body = re.sub(_QUOTED + rb"|([ \t]+)", lambda run: b" " if run[1] else run[0], body)
        else:
            body = re.sub(rb"[ \t]+", b" ", body)
        body = re.sub(rb"(?m)^ | (?=\r?$)", b"", body)
    elif separator != " " and has_quotes and holds(f'{separator} "'):
        padded = rb"(^|[\r\n%s]) *(%s)" % (re.escape(separator.encode()), _QUOTED)
        body = re.sub(padded, rb"\1\2", body)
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
        if has_quotes:
            _check_quotes(text, layout)
        table = parse(set_aside)
    else:
        if has_quotes and any(
            compute.any(compute.match_substring_regex(c, "[\r\n]")).as_py() for c in table
        ):
            _check_quotes(text, layout)
    if mended := [row for line in ragged if (row := _mended(line, text, layout))]:
        columns = [list(column) for column in zip(*mended, strict=True)]
        table = pa.concat_tables([table, pa.table(columns, schema=table.schema)])
    if any((compute.max(compute.binary_length(c)).as_py() or 0) > LONGEST_CELL for c in table):
        raise too_long()
    if mended or has_quotes or not text.isascii() or holds(*set(" \t\v\f'") - {separator}):
        table = pa.table([_cleaned(column) for column in table], names=names)
    return table.to_pandas()


def _check_quotes(text: bytes, layout: Layout) -> None:
    """Raise if a stray quotation mark swallows later rows. A cell may hold line breaks."""
    separator, held = layout.separator, list[str]()

    def remembered() -> Iterator[str]:
        for line in islice(_lines(text), layout.skipped, None):
            held.append(line)
            yield line

    cell = rf' *+"(?:[^"]++|"")*+" *|(?! *")[^{re.escape(separator)}\r\n]*+'
    is_sound = re.compile(rf"(?:{cell})(?:{re.escape(separator)}(?:{cell}))*+\s*").fullmatch
    number = layout.skipped + 1
    with suppress(csv.Error):  # a cell that runs on past the reader's limit
        for _ in csv.reader(remembered(), delimiter=separator, skipinitialspace=True):
            if len(held) > 1:
                rows = (line.replace('"', "").split(separator) for line in held if line.strip())
                are_rows = all(len(row) == len(layout.names) > 1 for row in rows)
                if are_rows or not is_sound("".join(held)):
                    break
            number += len(held)
            held.clear()
    if len(held) > 1:
        raise InputError(f"Line {number:,}: A quotation mark is never closed. Close or remove it.")


def _mended(line: str, text: bytes, layout: Layout) -> list[str] | None:
    """Pad or trim a ragged row if its meaning is plain, else raise; `None` means to skip it."""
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
