"""Computing label-free things once, also where several threads ask at the same time."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from graphshape.runtime.once import once as once
from graphshape.runtime.once import shared_property as shared_property

MOST_KEPT = 12

_kept: ContextVar[dict[Hashable, Any] | None] = ContextVar("kept", default=None)
_guard = threading.Lock()


@contextmanager
def reusing(store: dict[Hashable, Any] | None = None) -> Iterator[None]:
    """Within this block, `reused` remembers its latest results: in `store`, or as it did."""
    store = _kept.get() if store is None else store
    token = _kept.set({} if store is None else store)
    try:
        yield
    finally:
        _kept.reset(token)


def reused[Result](key: Callable[[], Hashable], make: Callable[[], Result]) -> Result:
    """`make()`, or its earlier result under the same key. No label may enter that result."""
    kept = _kept.get()
    if kept is None:
        return make()
    name = key()
    with _guard:
        kept[name] = cell = kept.pop(name, {})
        if len(kept) > MOST_KEPT:
            del kept[next(iter(kept))]
    return once(cell, "result", make)
