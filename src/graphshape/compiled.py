"""How every numba kernel is compiled, and grows its output."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np

OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    options = OPTIONS | options
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the package folder nor the home folder is writable
        return numba.njit(**options)(function)


def inner_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that counts no references to arrays. It must neither allocate nor return one."""
    return kernel(function, _nrt=False)


def inlined_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """An inner kernel that only other kernels call, and that becomes part of their code."""
    options = {"_nrt": False, "no_cpython_wrapper": True, **OPTIONS}
    return numba.njit(forceinline=True, **options)(function)


def fused_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """An inner kernel that may round a product and a sum only once."""
    return kernel(function, _nrt=False, fastmath={"contract"})


@kernel
def with_room(array: np.ndarray, used: int, extra: int) -> np.ndarray:
    """`array`, or a larger copy if `extra` more entries would not fit after the used ones."""
    if used + extra <= len(array):
        return array
    larger = np.empty(2 * (used + extra), dtype=array.dtype)
    for at in range(used):
        larger[at] = array[at]
    return larger
