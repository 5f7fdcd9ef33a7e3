"""Changing several files of a folder so that, seen from outside, all change at once."""

import ctypes
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

MOST_ENTRIES = 2000
_AT_CURRENT_FOLDER, _EXCHANGE = -100, 2  # the flag is 2 on Linux and on macOS


@contextmanager
def behind_stand_in(folder: Path) -> Iterator[Path]:
    """Yield the folder under a hidden name, while a copy made of hard links takes its place.

    Where the system cannot exchange two folders, or this one is very large, it is yielded as it is.
    """
    folder = folder.resolve()
    hidden = folder.parent / f".graphshape-{uuid.uuid4().hex}"
    is_hidden = False
    with suppress(OSError):
        if os.name == "posix" and not any(islice(folder.rglob("*"), MOST_ENTRIES, None)):
            shutil.copytree(folder, hidden, symlinks=True, copy_function=os.link)
            is_hidden = _exchange(folder, hidden)
    try:
        yield hidden if is_hidden else folder
    finally:
        if not is_hidden or _exchange(folder, hidden):
            shutil.rmtree(hidden, ignore_errors=True)


def _exchange(first: Path, second: Path) -> bool:
    system, paths = ctypes.CDLL(None), (os.fsencode(first), os.fsencode(second))
    if hasattr(system, "renameat2"):
        here = _AT_CURRENT_FOLDER
        return bool(system.renameat2(here, paths[0], here, paths[1], _EXCHANGE) == 0)
    return hasattr(system, "renamex_np") and system.renamex_np(*paths, _EXCHANGE) == 0
