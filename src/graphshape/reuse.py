"""Sharing label-free work between the fits of one study."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Result = TypeVar("Result")
MOST_KEPT = 8

_kept: ContextVar[dict[Hashable, Any] | None] = ContextVar("kept", default=None)


@contextmanager
def reusing() -> Iterator[None]:
    """Within this block, `reused` remembers its latest results."""
    kept = _kept.get()
    token = _kept.set({} if kept is None else kept)
    try:
        yield
    finally:
        _kept.reset(token)


def reused(key: Callable[[], Hashable], make: Callable[[], Result]) -> Result:
    """`make()`, or its earlier result under the same key. No label may enter that result."""
    kept = _kept.get()
    if kept is None:
        return make()
    name = key()
    kept[name] = kept.pop(name) if name in kept else make()
    if len(kept) > MOST_KEPT:
        del kept[next(iter(kept))]
    return kept[name]
