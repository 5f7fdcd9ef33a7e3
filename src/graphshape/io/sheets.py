"""A workbook's sheet as a table."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Container
from dataclasses import replace
from functools import partial
from typing import Any

from graphshape.io.files import check_unpacked
from graphshape.io.layout import LINES_FOR_LAYOUT, find_layout, without_remarks
from graphshape.io.stores import chosen, reading_as
from graphshape.io.table import FORMULA, Table
from graphshape.io.typed import EXACT, as_text, typed_table
from graphshape.runtime.errors import InputError, quoted
from graphshape.runtime.progress import note

MOST_SHEET_CELLS = 50_000_000


def sheet_table(
    name: str, data: bytes, sheet: str | None, wanted: Collection[str], ids: Container[str]
) -> Table:
    """Read a sheet. Titles and the header are found as in text; cells keep their types."""
    rows = _rows(data, sheet)
    layout = find_layout(list(map(_line, rows[:LINES_FOR_LAYOUT])), wanted, ids, ["\t"])
    body = [list(map(_cell, row)) for row in rows[layout.skipped :]]
    columns = [(title, [row[n] for row in body]) for n, title in enumerate(layout.names)]
    table = typed_table(name, columns, locate=lambda row, *_: f"Line {layout.skipped + row + 1:,}")
    cells = without_remarks(name, table.cells, layout)
    return replace(table, cells=cells, has_header=layout.has_header)


def _line(row: list[Any]) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter="\t", lineterminator="").writerow(
        " ".join((as_text(cell) or "").split()) for cell in row
    )
    return line.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return value[1:] if value[:1] == "'" and re.match(FORMULA, value) else value or None
    # A sheet holds every number as a float, however whole it looks.
    return float(value) if isinstance(value, int) and abs(value) >= EXACT else value


def _rows(data: bytes, sheet: str | None) -> list[list[Any]]:
    """All rows from the sheet's first, equally long."""
    from python_calamine import CalamineWorkbook

    with reading_as("workbook"):
        if zipfile.is_zipfile(io.BytesIO(data)):
            _check_workbook(zipfile.ZipFile(io.BytesIO(data)), len(data))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names, load = book.sheet_names, partial(book.get_sheet_by_name, load_merged_cells=False)
        if sheet is None:  # a sheet of one column, beside a wider one, holds notes
            widths = {name: load(name).width for name in names}
            names = [name for name in names if widths[name] >= min(2, max(1, *widths.values()))]
        worksheet = load(chosen(sheet, names, "sheet"))
        if sheet is None and len(book.sheet_names) > 1:
            note(f"Reading the sheet {quoted(worksheet.name)}, the only one that holds a table.")
        blank: list[list[Any]] = [[""] * worksheet.width] * (worksheet.start or (0,))[0]
        return blank + worksheet.to_python()


def _check_workbook(archive: zipfile.ZipFile, size: int) -> None:
    """Refuse a huge sheet: the reader fills its whole rectangle, even for one stray cell."""
    check_unpacked(sum(entry.file_size for entry in archive.infolist()), size)
    for name in archive.namelist():
        if name.startswith("xl/worksheets/") and name.endswith(".xml"):
            content = archive.read(name)
            columns = set(re.findall(rb'<(?:\w+:)?c r="([A-Z]+)\d+"[^>]*(?<!/)>', content))
            last_row = max(
                map(int, re.findall(rb'<(?:\w+:)?row r="(\d+)"[^>]*(?<!/)>', content)), default=0
            )
            places = (
                sum((letter - 64) * 26**k for k, letter in enumerate(c[::-1])) for c in columns
            )
            if max(places, default=0) * last_row > MOST_SHEET_CELLS:
                raise InputError(
                    f"A sheet spans over {MOST_SHEET_CELLS:,} cells. Delete any stray ones."
                )
