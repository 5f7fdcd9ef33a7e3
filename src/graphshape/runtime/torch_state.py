"""torch's device, threads and gradient mode, without loading torch for work that needs none."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from graphshape.runtime.errors import InputError, quoted
from graphshape.runtime.native import openmp_threads, torch_lock
from graphshape.runtime.parallel import bounded, thread_count

# By thread, the limits that it is within, innermost last. torch's count is each thread's own, but
# setting it also sets what later threads start with, so all give back the first caller's count.
_limits: dict[int, list[int]] = {}
_callers_count = 1


def checked_device(name: Any) -> str:
    """Return the name of a device that exists here."""
    if name == "cpu":
        return name
    import torch

    try:
        device = torch.device(name)
    except RuntimeError, TypeError:
        device = None
    if device is None or device.type not in ("cpu", "cuda"):
        raise InputError(f"The device must be 'cpu', 'cuda' or 'cuda:N', not {quoted(name)}.")
    if device.type == "cuda" and (device.index or 0) >= torch.cuda.device_count():
        raise InputError(
            f"There is no GPU {quoted(name)} that this build of torch can use. "
            "Install a CUDA build of torch, or use the device 'cpu'."
        )
    return str(device)


@contextmanager
def torch_limits(threads: int) -> Iterator[None]:
    """Use at most this many threads, and gradients, even under the caller's `no_grad`."""
    import torch

    global _callers_count
    with torch_lock():
        count = torch.get_num_threads()  # a thread's first call would undo an earlier limit
        _callers_count = _callers_count if _limits else count
        stack = _limits.setdefault(threading.get_ident(), [])
        stack.append(openmp_threads(min(threads, stack[-1] if stack else _callers_count)))
        torch.set_num_threads(stack[-1])
    try:
        with torch.inference_mode(False), torch.enable_grad():
            yield
    finally:
        with torch_lock():
            stack.pop()
            torch.set_num_threads(stack[-1] if stack else _callers_count)
            if not stack:
                del _limits[threading.get_ident()]


@contextmanager
def all_bounded(n_jobs: int | None) -> Iterator[None]:
    """As `parallel.bounded`. If the caller has loaded torch, its settings are kept for it."""
    is_loaded = "torch" in sys.modules
    with bounded(n_jobs), torch_limits(thread_count(n_jobs)) if is_loaded else nullcontext():
        yield
