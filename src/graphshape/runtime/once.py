"""Computing a value once, also where several threads ask for it at the same time."""

import threading
from collections.abc import Callable, Hashable
from typing import Any
from weakref import WeakValueDictionary

# Locks are kept apart from what they guard, so that a store can be pickled for a cluster.
_locks: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
_guard = threading.Lock()


def once[Result](store: dict[Any, Any], key: Hashable, make: Callable[[], Result]) -> Result:
    """Return `store[key]`. If it is missing, one thread calls `make` while any others wait."""
    with _guard:
        lock = _locks.setdefault((id(store), key), threading.RLock())
    with lock:
        if key not in store:
            store[key] = make()
        return store[key]
