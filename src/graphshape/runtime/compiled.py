"""Decorators that compile numba kernels, and a growable array for their output."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.core import event

from graphshape.runtime.progress import note

ZERO = np.int64(0)  # a counter that starts at a plain 0 has each callee compiled twice
OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Notice(event.Listener):
    """Logs once why the first run is slow. Loading cached code raises no compile event."""

    has_spoken = False

    def on_start(self, happening: event.Event) -> None:
        is_ours = happening.data["dispatcher"].py_func.__module__.startswith("graphshape.")
        if is_ours and not self.has_spoken:
            self.has_spoken = True
            note("Compiling for this processor. That is needed once, and takes some seconds.")

    def on_end(self, happening: event.Event) -> None:
        pass


event.register("numba:compile", _Notice())


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    options = OPTIONS | options
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package folder nor the home folder is writable
        return numba.njit(**options)(function)


def inner_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile without numba's reference counting: it must neither allocate nor return an array."""
    return kernel(function, _nrt=False)


def inlined_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile an inner kernel that only other kernels call, and inline it into them."""
    options = {"_nrt": False, "no_cpython_wrapper": True, **OPTIONS}
    return numba.njit(forceinline=True, **options)(function)


@kernel
def with_room(array: np.ndarray, used: int, extra: int) -> np.ndarray:
    """`array`, or a larger copy if `extra` more entries would not fit after the used ones."""
    if used + extra <= len(array):
        return array
    larger = np.empty(2 * (used + extra), dtype=array.dtype)
    for at in range(used):
        larger[at] = array[at]
    return larger
