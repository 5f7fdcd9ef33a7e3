"""Computing label-free things once, also where several threads ask at the same time."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

MOST_KEPT = 12

_kept: ContextVar[dict[Hashable, Any] | None] = ContextVar("kept", default=None)
# Locks are kept apart from what they guard, so that this can still be sent to a cluster.
_locks: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
_guard = threading.Lock()


def once[Result](store: dict[Any, Any], key: Hashable, make: Callable[[], Result]) -> Result:
    """`store[key]`, which the first to ask makes while any others wait."""
    with _guard:
        lock = _locks.setdefault((id(store), key), threading.RLock())
    with lock:
        if key not in store:
            store[key] = make()
        return store[key]


if TYPE_CHECKING:
    shared_property = cached_property
else:

    class shared_property(cached_property):
        """A cached property that two threads never both compute."""

        def __get__(self, instance: Any, owner: Any = None) -> Any:
            if instance is None:
                return self
            return once(vars(instance), self.attrname, lambda: self.func(instance))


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
