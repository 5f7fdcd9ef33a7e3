"""Tables in Parquet and JSON files, and what the readers of all stored formats share."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from graphshape.io.files import as_utf8, check_unpacked
from graphshape.io.table import check_width
from graphshape.io.typed import Columns, record_columns
from graphshape.runtime.errors import InputError, listed, quoted


@contextmanager
def reading_as(kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file of this `kind` into an `InputError`."""
    try:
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
    matches = [option for option in names if name in (None, option)]
    matches = matches or [option for option in names if option.lower() == str(name).lower()]
    if len(matches) != 1:
        problem = f"Choose a {kind}" if name is None else f"There is no {kind} {quoted(name)}"
        raise InputError(f"{problem}; it has {listed(names, 20) or 'none'}. Name one as FILE:NAME.")
    return matches[0]


def parquet_columns(data: bytes) -> Columns:
    from pyarrow import parquet

    with reading_as("Parquet file"):
        file = parquet.ParquetFile(pa.BufferReader(data))
        check_width(width := file.metadata.num_columns)
        check_unpacked(width * file.metadata.num_rows, len(data))
        table = file.read()
        table.validate(full=True)
        columns = list(zip(table.column_names, table.columns, strict=True))
        # pandas stores its index after the columns, or if it is a range, in the metadata alone.
        for index in (table.schema.pandas_metadata or {}).get("index_columns", [])[::-1]:
            if isinstance(index, str) and index in table.column_names:
                values = columns.pop([name for name, _ in columns].index(index))[1]
                if index.startswith("__index_level_"):  # without a name, numbers only count rows
                    index = "" if pa.types.is_integer(values.type) else "index"
                columns.insert(0, (index, values))
            elif isinstance(index, dict) and index["name"] not in (None, *table.column_names):
                rows = range(index["start"], index["stop"], index["step"])
                if len(rows) == len(table):  # else another program has changed the rows since
                    columns.insert(0, (index["name"], pa.array(np.array(rows))))
    return columns


def json_columns(data: bytes, encoding: str) -> Columns:
    """Read JSON Lines, or one list of records. Whole numbers keep all their digits."""
    text = as_utf8(data, encoding).decode()
    decode = json.JSONDecoder().decode
    records: list[Any] = []
    with reading_as("JSON file"):
        is_list = text.lstrip().startswith("[")
        for number, line in enumerate([text] if is_list else re.split(r"\r\n?|\n", text), 1):
            try:
                decoded = decode(line) if is_list else [decode(line)] if line.strip() else []
            except json.JSONDecodeError as error:
                number += error.lineno - 1
                decoded = [None]
            if not all(isinstance(record, dict) for record in decoded):
                raise InputError(
                    f"Line {number:,}: This is not a JSON record. Correct or remove it."
                )
            records += decoded
        return record_columns(records)
