"""Writing results: each file whole or not at all, and never over other people's."""

import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from graphshape.io.ownership import RECORD, is_ours, records, writer_of
from graphshape.io.table import FilePath
from graphshape.runtime.errors import InputError

MODEL_FILES = ("manifest.json", "model.json", "arrays.safetensors")
# The commands that write the one file that --out names may replace each other's.
ONE_FILE = "another command"


def check_writable(
    folder: FilePath, names: Iterable[str], command: str | None = None, inputs: Iterable[Path] = ()
) -> None:
    """Raise before any long work if `publish` would refuse these files, or replace an input."""
    read = [path.resolve() for path in inputs]
    for path in (Path(folder) / name for name in names):
        existing = next(up for up in path.absolute().parents if os.path.lexists(up))
        if not existing.is_dir() or not os.access(existing, os.W_OK):
            raise InputError(
                f"{existing}: This is not a folder that can be written to. Change --out."
            )
        if not os.path.lexists(path):
            continue
        if any(path.resolve().is_relative_to(source) for source in read):
            raise InputError(f"{path}: This is an input, and will not be replaced. Change --out.")
        if not is_ours(path):
            raise InputError(
                f"{path}: graphshape did not write this, or it has changed since, so it will not "
                "be replaced. Move it, or change --out."
            )
        if command is not None and (writer := writer_of(path)) not in (None, command):
            raise InputError(
                f"{path}: This is a result of {writer}, and will not be replaced. "
                "Move it, or change --out."
            )


def publish(
    folder: FilePath,
    files: dict[str, bytes],
    outdates: Iterable[str] = (),
    command: str | None = None,
) -> None:
    """Write all files beside their places first, and only then move them in.

    A folder that holds nothing but the files to be replaced is renamed as a whole. Elsewhere
    single files are replaced. Files in `outdates` that this `command` wrote earlier, and does not
    now, are removed.
    """
    try:
        with ExitStack() as stack:
            place = Path(folder).resolve()
            place.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(_locked(place.parent))
            check_writable(folder, files, command)
            outdated = {place / name for name in outdates if name not in files}
            outdated = {p for p in outdated if is_ours(p) and writer_of(p) in (None, command)}
            contents = records(place, files, command) | files
            replaced = outdated | {place / name for name in contents}
            is_whole = not place.exists() or _can_be_renamed(place, replaced)
            work = Path(tempfile.mkdtemp("", ".graphshape-", place.parent if is_whole else place))
            stack.callback(_remove_work, work)
            _stage(contents, work / "new", place)
            with _uninterrupted():
                _move_in(work / "new", place, replaced, work / "old", is_whole)
                for path in outdated:
                    path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: The results cannot be written ({error.strerror}).") from None


def _stage(contents: dict[str, bytes], staged: Path, place: Path) -> None:
    """Write the files into `staged`, each with the permissions of the one that it will replace."""
    for up in sorted({up for name in contents for up in Path(name).parents}):
        (staged / up).mkdir()
        _inherit(place / up, staged / up)
    for name, content in contents.items():
        (staged / name).write_bytes(content)
        _inherit(place / name, staged / name)


def _inherit(old: Path, new: Path) -> None:
    if not old.exists():
        return
    status = old.stat()
    for owner in (status.st_uid, -1) if hasattr(os, "chown") else ():
        with suppress(OSError):  # only the superuser can give a file away
            os.chown(new, owner, status.st_gid)
    with suppress(OSError):  # some file systems have no permissions
        shutil.copystat(old, new)
        os.utime(new)


def _can_be_renamed(place: Path, replaced: Collection[Path]) -> bool:
    """Whether a folder is wholly ours, and this process is free to move it."""
    if place.is_symlink() or place.is_mount() or Path.cwd().is_relative_to(place):
        return False
    if not os.access(place.parent, os.W_OK) or not (place / RECORD).exists():
        return False
    return all(
        path in replaced or (path / RECORD in replaced and _can_be_renamed(path, replaced))
        for path in place.iterdir()
    )


def _move_in(
    staged: Path, place: Path, replaced: Collection[Path], aside: Path, is_whole: bool
) -> None:
    if is_whole:
        try:
            with suppress(FileNotFoundError):
                place.rename(aside)
            staged.rename(place)
            return
        except OSError:  # it is in use, or another program has just made it anew
            place.mkdir(exist_ok=True)
        finally:
            _clear(aside, place, () if staged.exists() else replaced)
    # The record goes first and knows both versions, so it is right at every moment.
    for path in sorted(staged.iterdir(), key=lambda path: path.name != RECORD):
        target = place / path.name
        if path.is_dir():
            is_whole = not target.exists() or _can_be_renamed(target, replaced)
            _move_in(path, target, replaced, aside, is_whole)
        else:
            path.replace(target)


def _clear(aside: Path, place: Path, replaced: Collection[Path]) -> None:
    """Remove the replaced files of a former folder. Whatever else has arrived in it moves back."""
    if not aside.exists():
        return
    for path in sorted(aside.iterdir(), key=lambda path: path.name == RECORD):
        target = place / path.name
        if path.is_dir() and target.is_dir():
            _clear(path, target, replaced)
        elif target in replaced:
            path.unlink()
        elif not os.path.lexists(target):
            path.rename(target)
    aside.rmdir()


def _remove_work(work: Path) -> None:
    """Delete the staged files. A former folder that could not be cleared stays."""
    shutil.rmtree(work / "new", ignore_errors=True)
    with suppress(OSError):
        work.rmdir()


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Lock a folder, so that one run at a time publishes below it. A killed run's lock is freed."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):  # some network drives cannot lock a folder
                stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Defer Ctrl-C until the end of this short block."""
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
