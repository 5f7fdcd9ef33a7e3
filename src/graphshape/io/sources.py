"""Reading a table from any source: files, patterns, folders, databases or data frames."""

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
    """Expand patterns to the files that they match; return a list, or the source if only one."""
    sources = []
    for item in source if isinstance(source, list | tuple) else [source]:
        is_pattern = is_path(item) and glob.has_magic(str(item)) and not Path(item).exists()
        matches = sorted(set(glob.glob(str(item), recursive=True))) if is_pattern else []  # noqa: PTH207
        if matches and "**" in str(item):  # it matches each folder, and its files too
            matches = [match for match in matches if not Path(match).is_dir()]
        sources += matches or [item]
    if not sources:
        raise InputError("The list of tables is empty.")
    paths = pd.Index([str(Path(item).resolve()) for item in sources if is_path(item)])
    if not paths.is_unique:
        raise InputError(f"{listed(paths[paths.duplicated()])} is given twice. Give it once.")
    return sources if len(sources) > 1 else sources[0]


def paths_in(*sources: Source) -> list[Path]:
    """The files and folders that the sources name."""
    expanded = [one_or_many(source) for source in sources if source is not None]
    groups = (item if isinstance(item, list) else [item] for item in expanded)
    return [Path(path) for group in groups for path in group if is_path(path)]


def name_of(source: Source) -> str:
    if isinstance(source, list | tuple):
        return name_of(source[0]) + f" and {len(source) - 1:,} more" * (len(source) > 1)
    if not is_path(source):
        return "The given table"
    return "Standard input" if str(source) == "-" else str(source)


def is_visible(name: str) -> bool:
    return not any(part.startswith((".", "__MACOSX")) for part in PurePath(name).parts)


def table_names(folder: Any, names: Collection[str]) -> list[str]:
    """Select a folder's tables from its file `names`: all of the first of `SUFFIXES` to occur."""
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
    """Read a source as one table. `wanted` column names and known `ids` help to find a header."""
    source = one_or_many(source)
    name, read = name_of(source), partial(_read_one, wanted=wanted, options=options, ids=ids)
    if isinstance(source, list) or (is_path(source) and Path(source).is_dir()):
        parts, root = _parts(source)
        table = stacked(name, [_with_partitions(read(part), part, root) for part in parts])
    else:
        table = replace(read(source), keeps_types=keeps_types)
    with about(name):
        return table.check_filled()


def read_node_table(
    source: Source, options: ReadOptions, keeps_types: bool = False, wanted: Iterable[str] = ()
) -> Table:
    """Read a table with a row per node or graph, without any final row of totals."""
    names = [*options.node_names, *wanted]
    return without_last_totals(read_table(source, names, options, keeps_types=keeps_types))


def _parts(source: Source) -> tuple[list[Source], Path]:
    """Expand folders to their tables; return all the tables, and their common parent folder."""
    parts, folders = [], []
    for item in source if isinstance(source, list) else [source]:
        if is_path(item) and Path(item).is_dir():
            files = [str(f.relative_to(item)) for f in Path(item).rglob("*") if f.is_file()]
            # Spark keeps its logs and unfinished files under names with an underscore.
            files = [f for f in files if is_visible(f) and not f.startswith("_")]
            with about(item):
                parts += [Path(item, name) for name in table_names(item, sorted(files))]
            folders.append(Path(item).absolute())
        else:
            parts.append(item)
            folders += [Path(item).absolute().parent] if is_path(item) else []
    on_one_drive = len({folder.anchor for folder in folders}) == 1
    return parts, Path(os.path.commonpath(folders) if on_one_drive else "")


def _with_partitions(table: Table, source: Source, root: Path) -> Table:
    """Add a column for each Hive partition, such as `month=3`, between `root` and the file."""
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
        reload = partial(read_bytes, path) if Path(path).is_file() else None
        return table_of(name, suffix_of(path), read_bytes(path), wanted, options, ids, part, reload)


def table_of(
    name: str,
    suffix: str,
    data: bytes,
    wanted: Collection[str],
    options: ReadOptions,
    ids: Container[str] = (),
    sheet: str | None = None,
    reload: Any = None,
) -> Table:
    """Parse a file's content in the format that its suffix names, or else as delimited text."""
    if suffix in PARQUET:
        return typed_table(name, stores.parquet_columns(data))
    if suffix in JSON:
        columns = stores.json_columns(data, options.encoding)
        with stores.reading_as("JSON file"):  # half of a surrogate pair is no text
            return typed_table(name, columns)
    if suffix in WORKBOOKS:
        return sheet_table(name, data, sheet, wanted, ids)
    return parse_table(name, data, wanted, options.encoding, ids, reload)


def in_memory(*sources: Any) -> bool:
    """Whether no source is a file, so that ids and labels can keep their types."""
    return not any(is_path(source) or isinstance(source, list) for source in sources)
