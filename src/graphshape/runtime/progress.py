"""What the library has to say while it works, through the `graphshape` logger."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

logger = logging.getLogger("graphshape")
_is_inner = ContextVar("is_inner", default=False)


def note(message: str) -> None:
    """A choice made for the user, or input left out. The command keeps these on screen."""
    logger.info("%s", message)


def step(message: str) -> None:
    """What is running now. The command shows only the latest."""
    if not _is_inner.get():
        logger.debug("%s", message)


@contextmanager
def within() -> Iterator[None]:
    """Keep the latest step on show, in place of the smaller steps that it is made of."""
    token = _is_inner.set(True)
    try:
        yield
    finally:
        _is_inner.reset(token)
