"""The files of a folder or a zip, and their tables stacked into one."""

import lzma
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath

import pandas as pd

from graphshape.io.files import (
    COMPRESSIONS,
    DAMAGE,
    check_unpacked,
    read_bytes,
    suffix_of,
    unpacked,
)
from graphshape.io.options import ReadOptions
from graphshape.io.sources import (
    SUFFIXES,
    Source,
    is_partitioned,
    is_path,
    is_visible,
    table_names,
    table_of,
)
from graphshape.io.table import FilePath, Table, about, stacked
from graphshape.runtime.errors import InputError, listed

Members = dict[str, Callable[[], bytes]]
MEMBER = "\0member"  # no file's header can hold this name
_DAMAGE = (*DAMAGE, zipfile.BadZipFile, lzma.LZMAError, RuntimeError)


def has_members(path: Source) -> bool:
    """Whether this is a zip or a folder with a table per graph."""
    if is_path(path) and Path(path).is_dir():
        return not is_partitioned(Path(path))
    return is_path(path) and str(path).lower().endswith(".zip")


@contextmanager
def open_members(path: FilePath, leave_out: Collection[FilePath] = ()) -> Iterator[Members]:
    """Yield a reader for each file that is not hidden, by its path inside the folder or zip."""
    path, others = Path(path), {Path(other).resolve() for other in leave_out}
    if path.is_dir():
        files = [f for f in path.rglob("*") if not f.is_dir() and f.resolve() not in others]
        yield _visible({f.relative_to(path).as_posix(): partial(_read_file, f) for f in files})
        return
    try:
        archive = zipfile.ZipFile(path)
    except FileNotFoundError:
        raise InputError("There is no such file. Check the path.") from None
    except _DAMAGE as error:
        raise InputError(f"This is not a readable zip ({error}). Pack it again.") from None
    with archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        names = pd.Index([entry.filename for entry in entries])
        if not names.is_unique:
            raise InputError(f"The zip holds {listed(names[names.duplicated()])} twice. Keep one.")
        check_unpacked(sum(entry.file_size for entry in entries), path.stat().st_size)
        yield _visible({name: partial(_read_member, archive, name) for name in names})


def _visible(members: Members) -> Members:
    return {name: members[name] for name in sorted(members) if is_visible(name)}


def _read_file(path: Path) -> bytes:
    with about(path.name):
        return read_bytes(path)


def _read_member(archive: zipfile.ZipFile, name: str) -> bytes:
    try:
        with archive.open(name) as file:
            return unpacked(file, name)
    except _DAMAGE as error:
        raise InputError(f"{name}: This member cannot be read ({error}). Pack it again.") from None


def without_suffix(name: str) -> str:
    """`17.csv.gz` gives `17`; a name with no table's suffix stays whole."""
    for suffix in (
        suffix + packed for group in SUFFIXES for suffix in group for packed in ("", *COMPRESSIONS)
    ):
        if name.lower().endswith(suffix):
            return name[: -len(suffix)]
    return name


def stack_members(path: FilePath, members: Members, options: ReadOptions) -> Table:
    """All tables as one. Column `MEMBER` holds each row's file name, without suffix."""
    names = table_names(path, members)
    ids = pd.Index([without_suffix(PurePosixPath(name).name) for name in names])
    ids = ids if ids.is_unique else pd.Index([without_suffix(name) for name in names])
    if not ids.is_unique:
        raise InputError(f"Several files are named {listed(ids[ids.duplicated()])}. Keep one.")
    tables, wanted = [], options.edge_names
    for name in names:
        content = members[name]()
        with about(name):
            table = table_of(name, suffix_of(name), content, wanted, options)
            tables.append(table.check_filled())
    table = stacked(str(path), tables)
    table.cells[MEMBER] = ids[table.origin_of(table.cells.index)]
    return table
