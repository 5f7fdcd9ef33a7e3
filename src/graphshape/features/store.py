"""The one cache of work on a task's data."""

import copy
import threading
from collections.abc import Callable, Hashable, Iterable
from functools import wraps
from typing import Any, Concatenate, Self
from uuid import uuid4

import numpy as np

from graphshape.graph import Graph, TransferTable
from graphshape.runtime.once import once
from graphshape.runtime.state import digest
from graphshape.tasks import Task, task_of

_guard = threading.Lock()


class FeatureStore:
    """Data with a cache of its features. Pass it in place of the data, and calls share that work.

    It holds no labels but those of the data, which nothing that it caches reads. Threads may share
    it, and a cluster's workers each keep one copy.

    Attributes:
        task: the data, as rows to be labelled.
        device: where networks run.
    """

    def __init__(
        self, data: Task | Graph | TransferTable | Iterable[Graph], device: str = "cpu"
    ) -> None:
        self.task, self.device = task_of(data), device
        self._name = uuid4().hex
        self._results: dict[Hashable, dict[Hashable, dict[str, Any]]] = {}

    @property
    def fingerprint(self) -> str:
        """The name by which a cluster knows this store."""
        return f"{self._name} {self.device}"

    def on(self, device: str) -> Self:
        """Return a store with the same cache, for networks on another device."""
        other = copy.copy(self)
        other.device = device
        return other

    def get[Result](
        self, kind: Hashable, key: Hashable, compute: Callable[[], Result], keep: int = 8
    ) -> Result:
        """Return `compute()`, or its earlier result. The latest `keep` of each kind are kept."""
        with _guard:
            results = self._results.setdefault(kind, {})
            results[key] = cell = results.pop(key, {})
            if len(results) > keep:
                del results[next(iter(results))]
        return once(cell, "result", compute)

    def clear(self) -> None:
        """Let go of all results, to free their memory."""
        with _guard:
            self._results.clear()

    def restricted(self, rows: np.ndarray) -> tuple[FeatureStore, np.ndarray]:
        """Return the smallest store that can describe these rows, and their positions in it."""

        def restrict() -> FeatureStore | None:
            subset = self.task.subset(rows)
            return None if subset is None else FeatureStore(subset)

        is_partial = len(rows) < len(self.task.ids)
        part = self.get("subset", digest(rows), restrict, keep=2) if is_partial else None
        return (self, rows) if part is None else (part.on(self.device), np.arange(len(rows)))


def cached[**Arguments, Result](
    function: Callable[Concatenate[FeatureStore, Arguments], Result], keep: int = 8
) -> Callable[Concatenate[FeatureStore, Arguments], Result]:
    """Keep a function's results in its first argument, a store, by the content of the others."""

    @wraps(function)
    def lookup(store: FeatureStore, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        key = tuple(map(_key_of, args)), _key_of(kwargs or None)
        kind = function.__module__, function.__qualname__, keep
        return store.get(kind, key, lambda: function(store, *args, **kwargs), keep)

    return lookup


def cached_briefly[**Arguments, Result](
    function: Callable[Concatenate[FeatureStore, Arguments], Result],
) -> Callable[Concatenate[FeatureStore, Arguments], Result]:
    """As `cached`, for large results whose arguments vary between fits: only two are kept."""
    return cached(function, keep=2)


def _key_of(argument: Any) -> Hashable:
    return argument if isinstance(argument, str | float | int | None) else digest(argument)
