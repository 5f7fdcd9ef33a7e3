"""Which files in a folder are graphshape's own, and which command wrote each."""

import hashlib
import json
from pathlib import Path
from typing import Any

RECORD = ".graphshape.json"  # in each output folder: digests of the files written there
COMMANDS = "/commands"  # a key of the record that no file's name can be


def is_ours(path: Path) -> bool:
    """Whether graphshape wrote the file, and it has not changed since."""
    digests = _read(path.parent).get(path.name)
    return isinstance(digests, list) and path.is_file() and _digest(path) in digests


def writer_of(path: Path) -> str | None:
    """The command that wrote the file, if that is known and the file has not changed since."""
    return _read(path.parent).get(COMMANDS, {}).get(path.name) if is_ours(path) else None


def records(folder: Path, files: dict[str, bytes], command: str | None) -> dict[str, bytes]:
    """The updated `RECORD` of each folder written to, with each file's old and new digests."""
    updated: dict[Path, dict[str, Any]] = {}
    for name, content in files.items():
        path = folder / name
        record = updated.setdefault(Path(name).parent, _read(path.parent))
        present = [_digest(path)] if path.exists() else []
        record[path.name] = sorted({hashlib.sha256(content).hexdigest(), *present})
        record.setdefault(COMMANDS, {})[path.name] = command
    return {str(up / RECORD): json.dumps(entry, indent=1).encode() for up, entry in updated.items()}


def _read(folder: Path) -> dict[str, Any]:
    try:
        record = dict(json.loads((folder / RECORD).read_bytes()))
        return record | {COMMANDS: dict(record.get(COMMANDS, {}))}
    except OSError, TypeError, ValueError:
        return {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
