"""The conditions that a command runs under: its threads, its cluster, progress and errors."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer
from rich.console import Console
from rich.status import Status

from graphshape.cli.printing import plain, say
from graphshape.runtime.errors import InputError
from graphshape.runtime.progress import logger
from graphshape.runtime.remote import cluster

# Libraries size their thread pools by these as they load. Arrow follows OpenMP's.
POOL_SIZES = ("OMP", "OPENBLAS", "MKL", "RAYON")


class _Progress(logging.Handler):
    """Prints each note once. On a terminal a step replaces the last; elsewhere it prints once."""

    def __init__(self, status: Status) -> None:
        super().__init__()
        self.status, self.seen = status, set[str]()

    def emit(self, record: logging.LogRecord) -> None:
        message, console = record.getMessage(), self.status.console
        if record.levelno == logging.DEBUG and console.is_terminal:
            self.status.update(plain(message))
        elif message not in self.seen:
            console.print(plain(message), soft_wrap=True)
        self.seen.add(message)


@contextmanager
def running(options: dict[str, Any]) -> Iterator[None]:
    """Show progress, and turn bad input into one message and status 2. Takes out `scheduler`."""
    status, level = Console(stderr=True).status("Starting"), logger.level
    handler = _Progress(status)
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    try:
        with status, _pools_of(options["jobs"]), cluster(options.pop("scheduler", None)):
            yield
    except InputError as error:
        say(f"Error: {error}", stderr=True)
        raise typer.Exit(2) from None
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def _pools_of(jobs: int | None) -> Iterator[None]:
    names = [f"{pool}_NUM_THREADS" for pool in POOL_SIZES] if jobs and jobs > 0 else []
    before = {name: os.environ.pop(name) for name in names if name in os.environ}
    os.environ.update(dict.fromkeys(names, str(jobs)))
    try:
        from graphshape.runtime.parallel import bounded  # loads NumPy, so only now

        with bounded(jobs):
            yield
    finally:
        for name in names:
            del os.environ[name]
        os.environ.update(before)
