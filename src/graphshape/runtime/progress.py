"""Progress messages, sent through the `graphshape` logger."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

logger = logging.getLogger("graphshape")
_is_inner = ContextVar("is_inner", default=False)


def note(message: str) -> None:
    """Log a choice made for the user, or input left out. The command keeps these on screen."""
    logger.info("%s", message)


def step(message: str) -> None:
    """Log what is running now. The command shows only the latest step."""
    if not _is_inner.get():
        logger.debug("%s", message)


@contextmanager
def within() -> Iterator[None]:
    """Suppress nested `step` messages in this block, so that the enclosing step stays on show."""
    token = _is_inner.set(True)
    try:
        yield
    finally:
        _is_inner.reset(token)
