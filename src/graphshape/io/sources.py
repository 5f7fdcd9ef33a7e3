"""Whatever names or holds a table, as that table."""

import glob
import os
from collections.abc import Collection, Container, Iterable
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import unquote

import pandas as pd

from graphshape.graph.tables import as_frame, with_index_as_column
from graphshape.io import stores
from graphshape.io.databases import DATABASES, database_columns
from graphshape.io.delimited import parse_table
from graphshape.io.files import read_bytes, suffix_of
from graphshape.io.options import ReadOptions
from graphshape.io.sheets import sheet_table
from graphshape.io.table import Table, about, stacked
from graphshape.io.totals import without_last_totals
from graphshape.io.typed import frame_columns, typed_table
from graphshape.runtime.errors import InputError, listed
from graphshape.runtime.progress import note

# A path, `path:sheet`, a pattern, "-", a pandas, Polars or Arrow table, or a list of these.
type Source = Any
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET, JSON = (".parquet", ".pq"), (".jsonl", ".ndjson", ".json")
# A README.txt beside CSV files is no table, so plain text counts only where there are none.
SUFFIXES = ((".csv", ".tsv"), PARQUET, (".txt", ".edgelist", ".edges"), JSON, WORKBOOKS)
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def is_path(source: Source) -> bool:
    return isinstance(source, str | PathLike)


def one_or_many(source: Source) -> Source:
    """Patterns become the files that they match, and a list of one becomes that one."""
    found = []
    for own in source if isinstance(source, list | tuple) else [source]:
        is_pattern = is_path(own) and glob.has_magic(str(own)) and not Path(own).exists()
        matches = sorted(set(glob.glob(str(own), recursive=True))) if is_pattern else []  # noqa: PTH207
        if matches and "**" in str(own):  # it matches each folder, and its files too
            matches = [match for match in matches if not Path(match).is_dir()]
        found += matches or [own]
    if not found:
        raise InputError("The list of tables is empty.")
    paths = pd.Index([str(Path(own).resolve()) for own in found if is_path(own)])
    if not paths.is_unique:
        raise InputError(f"{listed(paths[paths.duplicated()])} is given twice. Give it once.")
    return found if len(found) > 1 else found[0]


def paths_in(*sources: Source) -> list[Path]:
    """The files and folders that the sources name."""
    found = [one_or_many(source) for source in sources if source is not None]
    listed_ones = (own if isinstance(own, list) else [own] for own in found)
    return [Path(path) for own in listed_ones for path in own if is_path(path)]


def name_of(source: Source) -> str:
    if isinstance(source, list | tuple):
        return name_of(source[0]) + f" and {len(source) - 1:,} more" * (len(source) > 1)
    if not is_path(source):
        return "The given table"
    return "Standard input" if str(source) == "-" else str(source)


def is_visible(name: str) -> bool:
    return not any(part.startswith((".", "__MACOSX")) for part in PurePath(name).parts)


def table_names(folder: Any, names: Collection[str]) -> list[str]:
    """Those of a folder's files that are its tables: all of the likeliest format that occurs."""
    for suffixes in SUFFIXES:
        if tables := [name for name in names if suffix_of(name) in suffixes]:
            if skipped := sorted(set(names) - set(tables)):
                note(f"{folder}: Not read: {listed(skipped, 3)}.")
            return tables
    raise InputError("There are no tables in it, such as .csv, .tsv or .parquet files.")


def is_partitioned(folder: Path) -> bool:
    """Whether a folder is one table, as Spark, DuckDB and Arrow write them."""
    has_parts = any(path.is_dir() for path in folder.glob("*=*"))
    return has_parts or folder.suffix.lower() in PARQUET or (folder / "_SUCCESS").exists()


def read_table(
    source: Source,
    wanted: Collection[str],
    options: ReadOptions,
    ids: Container[str] = (),
    keeps_types: bool = False,
) -> Table:
    """`wanted` column names and known `ids` help to find a header."""
    source = one_or_many(source)
    name, read = name_of(source), partial(_read_one, wanted=wanted, options=options, ids=ids)
    if isinstance(source, list) or (is_path(source) and Path(source).is_dir()):
        parts, root = _parts(source)
        table = stacked(name, [_with_partitions(read(own), own, root) for own in parts])
    else:
        table = replace(read(source), keeps_types=keeps_types)
    with about(name):
        return table.check_filled()


def read_node_table(
    source: Source, options: ReadOptions, keeps_types: bool = False, wanted: Iterable[str] = ()
) -> Table:
    """A table with a row per node or graph."""
    names = [*options.node_names, *wanted]
    return without_last_totals(read_table(source, names, options, keeps_types=keeps_types))


def _parts(source: Source) -> tuple[list[Source], Path]:
    """The tables that make up one, with folders as their files; and the folder that holds all."""
    parts, folders = [], []
    for own in source if isinstance(source, list) else [source]:
        if is_path(own) and Path(own).is_dir():
            files = [str(f.relative_to(own)) for f in Path(own).rglob("*") if f.is_file()]
            # Spark keeps its logs and unfinished files under names with an underscore.
            files = [f for f in files if is_visible(f) and not f.startswith("_")]
            with about(own):
                parts += [Path(own, name) for name in table_names(own, sorted(files))]
            folders.append(Path(own).absolute())
        else:
            parts.append(own)
            folders += [Path(own).absolute().parent] if is_path(own) else []
    on_one_drive = len({folder.anchor for folder in folders}) == 1
    return parts, Path(os.path.commonpath(folders) if on_one_drive else "")


def _with_partitions(table: Table, source: Source, root: Path) -> Table:
    """With a column for each folder on the way to the file that is named as in `month=3`."""
    if is_path(source) and (folder := Path(source).absolute().parent).is_relative_to(root):
        for part in folder.relative_to(root).parts:
            key, sign, value = map(unquote, part.partition("="))
            if key and sign and key not in table.cells:
                value = "" if value == NO_PARTITION else value
                table.cells[key] = pd.Series(value or None, table.cells.index, "str")
    return table


def _read_one(
    source: Source, wanted: Collection[str], options: ReadOptions, ids: Container[str]
) -> Table:
    with about(name := name_of(source)):
        if not is_path(source):
            return typed_table(name, frame_columns(with_index_as_column(as_frame(source))))
        path, part = str(source), None
        for suffix in (*WORKBOOKS, *DATABASES):
            if not Path(path).exists() and (at := path.lower().find(suffix + ":")) >= 0:
                path, part = path[: at + len(suffix)], path[at + len(suffix) + 1 :]
        if suffix_of(path) in DATABASES and Path(path).is_file():
            return typed_table(name, database_columns(path, part))
        again = partial(read_bytes, path) if Path(path).is_file() else None
        return table_of(name, suffix_of(path), read_bytes(path), wanted, options, ids, part, again)


def table_of(
    name: str,
    suffix: str,
    data: bytes,
    wanted: Collection[str],
    options: ReadOptions,
    ids: Container[str] = (),
    sheet: str | None = None,
    again: Any = None,
) -> Table:
    """A file's content, in the format that its suffix names; any other is delimited text."""
    if suffix in PARQUET:
        return typed_table(name, stores.parquet_columns(data))
    if suffix in JSON:
        columns = stores.json_columns(data, options.encoding)
        with stores.reading_as("JSON file"):  # half of a surrogate pair is no text
            return typed_table(name, columns)
    if suffix in WORKBOOKS:
        return sheet_table(name, data, sheet, wanted, ids)
    return parse_table(name, data, wanted, options.encoding, ids, again)


def in_memory(*sources: Any) -> bool:
    """Whether none is a file, so that ids and labels can keep their types."""
    return not any(is_path(own) or isinstance(own, list) for own in sources)
