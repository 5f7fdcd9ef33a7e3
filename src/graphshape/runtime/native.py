"""Process-wide state of the compiled libraries, which concurrent fits must share."""

import os
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import ModuleType

from graphshape.runtime.errors import InputError


@dataclass
class _State:
    is_forked: bool = False
    solver: threading.Lock = field(default_factory=threading.Lock)
    torch: threading.Lock = field(default_factory=threading.Lock)
    changed: threading.Condition = field(default_factory=threading.Condition)
    lightgbm_calls: int = 0
    lightgbm_threads: int = 1


_state = _State()


def _after_fork() -> None:
    """Reset the state in a forked child, where locks held by the parent would never be released."""
    global _state
    _state = _State(is_forked=True)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def openmp_threads(wanted: int) -> int:
    """Return `wanted`, or 1 in a forked child, where OpenMP would wait for lost threads forever."""
    return 1 if _state.is_forked else wanted


def torch_lock() -> threading.Lock:
    """The lock to hold while reading or setting torch's thread count."""
    return _state.torch


@contextmanager
def lightgbm_with(threads: int) -> Iterator[tuple[ModuleType, int]]:
    """Yield the LightGBM module, and the `num_threads` to give it within this block.

    That count is the whole process's, and changing it under a running call can crash. Calls with
    the same count therefore run together, and one with another count waits for them.
    """
    try:
        import lightgbm
    except OSError as error:
        command = "brew install libomp" if sys.platform == "darwin" else "apt install libgomp1"
        raise InputError(f"LightGBM needs OpenMP. Install it with: {command}") from error
    # On macOS torch brings a second OpenMP, and the two crash once LightGBM starts threads.
    threads = 1 if sys.platform == "darwin" else openmp_threads(threads)
    with _lightgbm_turn(threads):
        yield lightgbm, threads


@contextmanager
def exclusively() -> Iterator[None]:
    """Run a user's estimator, which may call LightGBM or liblinear, while nothing else does."""
    with _state.solver, _lightgbm_turn(threads=0):
        yield


@contextmanager
def _lightgbm_turn(threads: int) -> Iterator[None]:
    state = _state
    with state.changed:
        state.changed.wait_for(
            lambda: not state.lightgbm_calls or state.lightgbm_threads == threads
        )
        state.lightgbm_calls, state.lightgbm_threads = state.lightgbm_calls + 1, threads
    try:
        yield
    finally:
        with state.changed:
            state.lightgbm_calls -= 1
            state.changed.notify_all()


@contextmanager
def linear_solver() -> Iterator[None]:
    """Silence the convergence warning of a scikit-learn fit that is stopped early on purpose.

    One runs at a time, since the warning filters and liblinear's random generator are global.
    """
    from sklearn.exceptions import ConvergenceWarning

    with _state.solver, warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        yield
