"""Writing results: whole or not at all, and never over other people's files."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from graphshape.errors import InputError
from graphshape.io.table import FORMULA, FilePath

RECORD = ".graphshape.json"  # in each output folder: digests of the files written there


def csv_bytes(table: pd.DataFrame, float_format: str | None = None) -> bytes:
    """Text that a spreadsheet would run as a formula goes behind an apostrophe."""
    safe = pd.DataFrame(
        {
            place: values if values.dtype.kind in "biufM" else _guarded(values)
            for place, (_, values) in enumerate(table.items())
        }
    )
    header = _guarded(table.columns.to_series()).tolist()
    return safe.to_csv(
        index=False, header=header, float_format=float_format, lineterminator="\n"
    ).encode()


def _guarded(values: pd.Series) -> pd.Series:
    text = values.astype(str)
    is_number = text.str.fullmatch(r"-\d+(\.\d+)?", na=False)
    return text.mask(text.str.match(FORMULA, na=False) & ~is_number, "'" + text)


def check_writable(folder: FilePath, names: Iterable[str]) -> None:
    """Refuse now, before any long work, what `publish` would refuse."""
    folder = Path(folder)
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"{existing}: This is not a folder that can be written to. Change --out.")
    record = _read_record(folder)
    for name in names:
        path = folder / name
        if os.path.lexists(path) and not _is_ours(path, record):
            raise InputError(
                f"{path}: graphshape did not write this, or it has changed since, so it will not "
                "be replaced. Move it, or change --out."
            )


def publish(folder: FilePath, files: dict[str, bytes], outdates: Iterable[str] = ()) -> None:
    """Write all files beside their places first, and only then move them in.

    Files in `outdates` that an earlier run wrote, and this one does not, are removed.
    """
    folder = Path(folder)
    check_writable(folder, files)
    record, is_new = _read_record(folder), not folder.exists()
    staging = (folder.parent if is_new else folder) / f".graphshape-{uuid.uuid4().hex}"
    try:
        staging.mkdir(parents=True)
        for name, content in files.items():
            (staging / name).write_bytes(content)
            # The record moves in first and knows both versions, so it is right at every moment.
            versions = [path for path in (staging / name, folder / name) if path.exists()]
            record[name] = sorted({_digest(path) for path in versions})
        (staging / RECORD).write_text(json.dumps(record, indent=1), encoding="utf-8")
        if is_new:
            staging.rename(folder)
        else:
            for name in (RECORD, *files):
                (staging / name).replace(folder / name)
            for name in set(outdates) - files.keys():
                if _is_ours(folder / name, record):
                    (folder / name).unlink()
    except OSError as error:
        raise InputError(f"{folder}: The results cannot be written ({error.strerror}).") from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _is_ours(path: Path, record: dict[str, list[str]]) -> bool:
    return path.is_file() and _digest(path) in record.get(path.name, [])


def _read_record(folder: Path) -> dict[str, list[str]]:
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except (OSError, TypeError, ValueError):
        return {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
