"""A table in an SQLite or DuckDB file. Databases are opened only to read."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pyarrow as pa

from graphshape.io.files import suffix_of
from graphshape.io.stores import chosen, reading_as
from graphshape.io.table import FilePath
from graphshape.io.typed import Columns
from graphshape.runtime.errors import extra

DUCKDB = (".duckdb", ".ddb")
DATABASES = (".db", ".sqlite", ".sqlite3", *DUCKDB)


def database_columns(path: FilePath, table: str | None) -> Columns:
    """Read a table's columns. Only a name from the database's own catalogue is queried."""
    path = Path(path).resolve()
    with reading_as("database"):
        if _is_duckdb(path):
            return _duckdb_columns(path, table)
        try:
            return _sqlite_columns(f"{path.as_uri()}?mode=ro", table)
        except sqlite3.OperationalError as error:
            # In WAL mode even a reader makes files beside the database. Where it cannot, and there
            # is no log, nobody is writing, and the database is whole.
            is_denied = error.sqlite_errorname.startswith(("SQLITE_CANTOPEN", "SQLITE_READONLY"))
            if not is_denied or any(Path(f"{path}-{log}").exists() for log in ("wal", "journal")):
                raise
            return _sqlite_columns(f"{path.as_uri()}?immutable=1", table)


def _is_duckdb(path: Path) -> bool:
    """Whether a file is DuckDB's rather than SQLite's.

    Both use .db. Another process looks, as closing the file here would drop our locks on it.
    """
    if suffix_of(path) != ".db":
        return suffix_of(path) in DUCKDB
    look = "import sys; print(open(sys.argv[1], 'rb').read(12)[8:] == b'DUCK')"
    said = subprocess.run([sys.executable, "-I", "-S", "-c", look, path], capture_output=True)
    return said.stdout.strip() == b"True"


def _duckdb_columns(path: Path, table: str | None) -> Columns:
    settings = {"enable_external_access": False, "autoinstall_known_extensions": False}
    with extra("duckdb", "duckdb").connect(str(path), True, settings) as database:
        catalogue = "SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main'"
        result = pa.table(database.sql(_select(table, database.execute(catalogue).fetchall())))
        return list(zip(result.column_names, result.columns, strict=True))


def _sqlite_columns(uri: str, table: str | None) -> Columns:
    with closing(sqlite3.connect(uri, uri=True)) as database:
        catalogue = (
            "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
        )
        cursor = database.execute(_select(table, database.execute(catalogue).fetchall()))
        rows = cursor.fetchall()
        return [(c[0], [row[n] for row in rows]) for n, c in enumerate(cursor.description)]


def _select(table: str | None, catalogue: list[tuple[str]]) -> str:
    name = chosen(table, [row[0] for row in catalogue], "table").replace('"', '""')
    return f'SELECT * FROM "{name}"'
