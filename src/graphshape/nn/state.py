"""torch's threads and gradient mode: ours while we work, and the caller's again afterwards."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from graphshape.runtime.native import openmp_threads, torch_lock
from graphshape.runtime.parallel import bounded, thread_count

# By thread, the limits that it is within, innermost last. torch's count is each thread's own, but
# setting it also sets what later threads start with, so all give back the first caller's count.
_limits: dict[int, list[int]] = {}
_callers_count = 1


@contextmanager
def torch_limits(threads: int) -> Iterator[None]:
    """At most this many threads, and gradients, even under the caller's `no_grad`."""
    global _callers_count
    with torch_lock():
        count = torch.get_num_threads()  # a thread's first call would undo an earlier limit
        _callers_count = _callers_count if _limits else count
        own = _limits.setdefault(threading.get_ident(), [])
        own.append(openmp_threads(min(threads, own[-1] if own else _callers_count)))
        torch.set_num_threads(own[-1])
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        with torch_lock():
            own.pop()
            torch.set_num_threads(own[-1] if own else _callers_count)
            if not own:
                del _limits[threading.get_ident()]


@contextmanager
def all_bounded(n_jobs: int | None) -> Iterator[None]:
    """As `parallel.bounded`, for work that uses torch too."""
    with bounded(n_jobs), torch_limits(thread_count(n_jobs)):
        yield
