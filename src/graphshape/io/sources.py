"""Whatever names or holds a table, as that table."""

import glob
from collections.abc import Collection, Container
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from graphshape.errors import InputError, listed
from graphshape.graph.tables import as_frame, with_index_as_column
from graphshape.io import stores
from graphshape.io.cells import Spelling
from graphshape.io.delimited import parse_table
from graphshape.io.files import read_bytes, suffix_of
from graphshape.io.table import Table, about, stacked
from graphshape.io.typed import EXACT, frame_columns, typed_table

# A path, `path:sheet`, a pattern, "-", a pandas, Polars or Arrow table, or a list of these.
type Source = Any
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
DATABASES = (".db", ".sqlite", ".sqlite3", ".duckdb", ".ddb")
PARQUET, JSON = (".parquet", ".pq"), (".jsonl", ".ndjson", ".json")


def is_path(source: Source) -> bool:
    return isinstance(source, str | PathLike)


def one_or_many(source: Source) -> Source:
    """Patterns become the files that they match, and a list of one becomes that one."""
    found = []
    for own in source if isinstance(source, list | tuple) else [source]:
        is_pattern = is_path(own) and glob.has_magic(str(own)) and not Path(own).exists()
        found += (is_pattern and sorted(glob.glob(str(own)))) or [own]  # noqa: PTH207
    if not found:
        raise InputError("The list of tables is empty.")
    paths = pd.Index([str(Path(own).resolve()) for own in found if is_path(own)])
    if not paths.is_unique:
        raise InputError(f"{listed(paths[paths.duplicated()])} is given twice. Give it once.")
    return found if len(found) > 1 else found[0]


def name_of(source: Source) -> str:
    if isinstance(source, list | tuple):
        return name_of(source[0]) + f" and {len(source) - 1:,} more" * (len(source) > 1)
    if not is_path(source):
        return "The given table"
    return "Standard input" if str(source) == "-" else str(source)


def read_table(
    source: Source,
    wanted: Collection[str],
    spelling: Spelling,
    ids: Container[str] = (),
    keeps_types: bool = False,
) -> Table:
    """`wanted` column names and known `ids` help to find a header."""
    source = one_or_many(source)
    name = name_of(source)
    if isinstance(source, list):
        return stacked(name, [read_table(own, wanted, spelling, ids) for own in source])[0]
    with about(name):
        if not is_path(source):
            return _from_object(name, source, spelling, keeps_types)
        path, part = str(source), None
        for suffix in (*WORKBOOKS, *DATABASES):
            if not Path(path).exists() and (at := path.lower().find(suffix + ":")) >= 0:
                path, part = path[: at + len(suffix)], path[at + len(suffix) + 1 :]
        if suffix_of(path) in DATABASES and Path(path).is_file():
            return typed_table(name, stores.database_columns(path, part), spelling.decimal)
        again = partial(read_bytes, path) if Path(path).is_file() else None
        return table_of(name, suffix_of(path), read_bytes(path), wanted, spelling, ids, part, again)


def table_of(
    name: str,
    suffix: str,
    data: bytes,
    wanted: Collection[str],
    spelling: Spelling,
    ids: Container[str] = (),
    sheet: str | None = None,
    again: Any = None,
) -> Table:
    """A file's content, in the format that its suffix names; any other is delimited text."""
    if suffix in PARQUET:
        return typed_table(name, stores.parquet_columns(data), spelling.decimal)
    if suffix in JSON:
        columns = stores.json_columns(data, spelling.encoding)
        with stores.reading_as("JSON file"):  # half of a surrogate pair is no text
            return typed_table(name, columns, spelling.decimal)
    if suffix in WORKBOOKS:
        text = stores.sheet_text(data, sheet, spelling.decimal)
        return parse_table(name, text, wanted, "utf-8", ids, separators=["\t"])
    return parse_table(name, data, wanted, spelling.encoding, ids, again=again)


def _from_object(name: str, source: Any, spelling: Spelling, keeps_types: bool) -> Table:
    frame = with_index_as_column(as_frame(source)).reset_index(drop=True)
    table = typed_table(name, frame_columns(frame), spelling.decimal)
    originals = {}
    for title, values in frame.items() if keeps_types else ():
        kind = pd.api.types.infer_dtype(values)
        if (
            kind == "floating"
            and ((values % 1 == 0) & (values.abs() < EXACT) | values.isna()).all()
        ):
            values, kind = values.astype("Int64"), "integer"  # a gap has made floats of them
        if kind in ("integer", "boolean"):
            originals[str(title).strip()] = values[table.cells.index]
    return replace(table, originals=originals)


def in_memory(*sources: Any) -> bool:
    """Whether none is a file, so that ids and labels can keep their types."""
    return not any(is_path(own) or isinstance(own, list) for own in sources)
