"""Tables in Parquet, JSON, Excel, SQLite and DuckDB files."""

import csv
import io
import json
import re
import sqlite3
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa

from graphshape.errors import InputError, extra, listed, quoted
from graphshape.io.files import as_utf8, check_unpacked
from graphshape.io.table import FilePath, check_width
from graphshape.io.typed import EXACT, as_text, record_columns
from graphshape.progress import note

Columns = list[tuple[Any, Any]]
MOST_SHEET_CELLS = 50_000_000


@contextmanager
def reading_as(kind: str) -> Iterator[None]:
    """A library's many ways to fail on a damaged file, as our one error."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError, KeyboardInterrupt, SystemExit:
        raise
    except RecursionError:
        raise InputError(f"This {kind} is nested too deeply. Save it as a flat table.") from None
    except BaseException as error:  # a panic in Rust is no Exception
        problem = quoted(str(error) or type(error).__name__)
        raise InputError(f"This is not a readable {kind} ({problem}). Export it again.") from None


def chosen(name: str | None, names: Collection[str], kind: str) -> str:
    """The sheet or table that is asked for, in any letter case, or the only one."""
    found = [own for own in names if name in (None, own)]
    found = found or [own for own in names if own.lower() == str(name).lower()]
    if len(found) != 1:
        problem = f"Choose a {kind}" if name is None else f"There is no {kind} {quoted(name)}"
        raise InputError(f"{problem}; it has {listed(names, 20) or 'none'}. Name one as FILE:NAME.")
    return found[0]


def parquet_columns(data: bytes) -> Columns:
    from pyarrow import parquet

    with reading_as("Parquet file"):
        file = parquet.ParquetFile(pa.BufferReader(data))
        check_width(width := file.metadata.num_columns)
        check_unpacked(width * file.metadata.num_rows, len(data))
        table = file.read()
        table.validate(full=True)
    # pandas stores an index without a name as a column.
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    return list(zip(names, table.columns, strict=True))


def json_columns(data: bytes, encoding: str) -> Columns:
    """A record per line, or one list of records. Numbers keep all their digits."""
    text = as_utf8(data, encoding).decode()
    decode = json.JSONDecoder(parse_int=str, parse_float=_number).decode
    records: list[Any] = []
    with reading_as("JSON file"):
        is_list = text.lstrip().startswith("[")
        for number, line in enumerate([text] if is_list else re.split(r"\r\n?|\n", text), 1):
            try:
                found = decode(line) if is_list else [decode(line)] if line.strip() else []
            except json.JSONDecodeError as error:
                number += error.lineno - 1
                found = [None]
            if not all(isinstance(record, dict) for record in found):
                raise InputError(
                    f"Line {number:,}: This is not a JSON record. Correct or remove it."
                )
            records += found
        return record_columns(records)


def _number(text: str) -> Decimal | str:
    return text.removesuffix(".0") if text.endswith(".0") else Decimal(text)


def sheet_text(data: bytes, sheet: str | None, decimal: str | None) -> bytes:
    """A workbook's sheet as tab-separated text, so that its titles and totals are found alike."""
    from python_calamine import CalamineWorkbook

    with reading_as("workbook"):
        if zipfile.is_zipfile(io.BytesIO(data)):
            _check_workbook(zipfile.ZipFile(io.BytesIO(data)), len(data))
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        if sheet is None:  # a sheet of one column, beside a wider one, holds notes
            widths = {name: book.get_sheet_by_name(name).width for name in names}
            names = [name for name in names if widths[name] >= min(2, max(1, *widths.values()))]
        own = book.get_sheet_by_name(chosen(sheet, names, "sheet"))
        if sheet is None and len(book.sheet_names) > 1:
            note(f"Reading the sheet {quoted(own.name)}, the only one that holds a table.")
        text = io.StringIO()
        text.write("\n" * (own.start or (0,))[0])
        writer = csv.writer(text, delimiter="\t", lineterminator="\n")
        for row in own.to_python():
            # A sheet holds every number as a float, however whole it looks.
            cells = (float(c) if isinstance(c, int) and abs(c) >= EXACT else c for c in row)
            writer.writerow([as_text(cell, decimal) for cell in cells])
        return text.getvalue().encode()


def _check_workbook(archive: zipfile.ZipFile, size: int) -> None:
    """The reader fills a sheet's whole rectangle, so one stray cell could take all memory."""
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


def database_columns(path: FilePath, table: str | None) -> Columns:
    """The database is opened only to read, and only a name from its own catalogue is queried."""
    with reading_as("database"), Path(path).open("rb") as file:
        if file.read(12)[8:] == b"DUCK":
            settings = {"enable_external_access": False, "autoinstall_known_extensions": False}
            with extra("duckdb", "duckdb").connect(str(path), True, settings) as duck:
                names = duck.execute(
                    "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main'"
                )
                found = pa.table(duck.sql(_select(table, names.fetchall())))
                return list(zip(found.column_names, found.columns, strict=True))
        with closing(sqlite3.connect(f"{Path(path).resolve().as_uri()}?mode=ro", uri=True)) as lite:
            catalogue = (
                "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
            )
            cursor = lite.execute(_select(table, lite.execute(catalogue).fetchall()))
            rows = cursor.fetchall()
            return [(c[0], [row[n] for row in rows]) for n, c in enumerate(cursor.description)]


def _select(table: str | None, catalogue: list[tuple[str]]) -> str:
    name = chosen(table, [row[0] for row in catalogue], "table").replace('"', '""')
    return f'SELECT * FROM "{name}"'
