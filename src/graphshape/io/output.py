"""Writing results: whole or not at all, and never over other people's files."""

import hashlib
import json
import os
import shutil
import signal
import threading
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import numpy as np
import pandas as pd

from graphshape.errors import InputError
from graphshape.io.swap import behind_stand_in
from graphshape.io.table import FORMULA, FilePath

RECORD = ".graphshape.json"  # in each output folder: digests of the files written there
MODEL_FILES = ("manifest.json", "model.json", "arrays.safetensors")


def csv_bytes(table: pd.DataFrame, float_format: str | None = None) -> bytes:
    """Text that a spreadsheet would run as a formula goes behind an apostrophe."""
    safe = pd.DataFrame(
        {place: _cells(values, float_format) for place, (_, values) in enumerate(table.items())}
    )
    header = _guarded(table.columns.to_series()).tolist()
    return safe.to_csv(index=False, header=header, lineterminator="\n").encode()


def _cells(values: pd.Series, float_format: str | None) -> pd.Series:
    if values.dtype.kind != "f" or float_format is None:
        return values if values.dtype.kind in "biufM" else _guarded(values)
    # pandas would format each repeat anew.
    codes, distinct = pd.factorize(values)
    texts = np.array([*(float_format % number for number in distinct.tolist()), ""], dtype=object)
    return pd.Series(texts[codes], values.index, dtype=object)


def _guarded(values: pd.Series) -> pd.Series:
    text = values.astype(str)
    is_number = text.str.fullmatch(r"-\d+(\.\d+)?", na=False)
    return text.mask(text.str.match(FORMULA, na=False) & ~is_number, "'" + text)


def check_writable(folder: FilePath, names: Iterable[str]) -> None:
    """Refuse now, before any long work, what `publish` would refuse."""
    for path in (Path(folder) / name for name in names):
        existing = next(up for up in path.absolute().parents if os.path.lexists(up))
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise InputError(
                f"{existing}: This is not a folder that can be written to. Change --out."
            )
        if os.path.lexists(path) and not _is_ours(path):
            raise InputError(
                f"{path}: graphshape did not write this, or it has changed since, so it will not "
                "be replaced. Move it, or change --out."
            )


def publish(folder: FilePath, files: dict[str, bytes], outdates: Iterable[str] = ()) -> None:
    """Write all files beside their places first, and only then move them in, all at once.

    Files in `outdates` that an earlier run wrote, and this one does not, are removed.
    """
    folder = Path(folder).absolute()
    check_writable(folder, files)
    is_new = not folder.exists()
    outdated = [name for name in outdates if name not in files and _is_ours(folder / name)]
    staging = (folder.parent if is_new else folder) / f".graphshape-{uuid.uuid4().hex}"
    try:
        # The records move in first and know both versions, so they are right at every moment.
        contents = _records(folder, files) | files
        for name, content in contents.items():
            (staging / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).write_bytes(content)
        if is_new:
            staging.rename(folder)
            return
        is_alone = len(files) == 1 and not outdated
        with (
            nullcontext(folder) if is_alone else behind_stand_in(folder) as place,
            _uninterrupted(),
        ):
            for name in contents:
                (place / name).parent.mkdir(exist_ok=True)
                (place / staging.name / name).replace(place / name)
            for name in outdated:
                (place / name).unlink()
    except OSError as error:
        raise InputError(f"{folder}: The results cannot be written ({error.strerror}).") from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C does not stop this short block halfway; it takes effect afterwards."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if caught:
        signal.raise_signal(signal.SIGINT)


def _records(folder: Path, files: dict[str, bytes]) -> dict[str, bytes]:
    """The new record of each folder that is written to."""
    records: dict[Path, dict[str, list[str]]] = {}
    for name, content in files.items():
        path = folder / name
        record = records.setdefault(Path(name).parent, _read_record(path.parent))
        present = [_digest(path)] if path.exists() else []
        record[path.name] = sorted({hashlib.sha256(content).hexdigest(), *present})
    return {str(up / RECORD): json.dumps(own, indent=1).encode() for up, own in records.items()}


def _is_ours(path: Path) -> bool:
    return path.is_file() and _digest(path) in _read_record(path.parent).get(path.name, [])


def _read_record(folder: Path) -> dict[str, list[str]]:
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except OSError, TypeError, ValueError:
        return {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
