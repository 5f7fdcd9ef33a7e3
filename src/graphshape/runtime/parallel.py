"""The chunked map that all parallel work runs through, on threads or on a cluster."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache, partial
from time import perf_counter
from typing import Any

import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from graphshape.runtime.errors import check_count
from graphshape.runtime.remote import connected

GROWTH, SECONDS_PER_CHUNK = 16, 0.1
NODES_AT_ONCE = 500_000  # jobs run side by side only while their data together is this small

_usable_cores = cache(joblib.cpu_count)
_allowance: ContextVar[int | None] = ContextVar("allowance", default=None)
_stops: ContextVar[tuple[np.ndarray, ...]] = ContextVar("stops", default=())


def thread_count(n_jobs: int | None) -> int:
    """Resolve `n_jobs`: `None` and -1 mean all usable cores; inside a map, one chunk's share."""
    if n_jobs is None or n_jobs == -1:
        n_jobs = int(_usable_cores())
    check_count("The number of jobs", n_jobs, 1)
    return min(n_jobs, _allowance.get() or n_jobs)


@contextmanager
def bounded(n_jobs: int | None) -> Iterator[None]:
    """Within this block our maps use no more threads than this, and BLAS only one."""
    token = _allowance.set(thread_count(n_jobs))
    try:
        with _one_blas_thread():
            yield
    finally:
        _allowance.reset(token)


def stop_if_asked() -> None:
    """Raise `KeyboardInterrupt` if the enclosing map was stopped.

    Long Python loops call this, since only the main thread sees Ctrl-C.
    """
    if any(stop[0] for stop in _stops.get()):
        raise KeyboardInterrupt


def stop_flag() -> np.ndarray:
    """The (1,) flag that a long-running kernel polls to stop early. Call `stop_if_asked` after."""
    return next(iter(_stops.get()), np.zeros(1, dtype=bool))


def map_chunks[Result](
    work: Callable[..., Result],
    count: int,
    n_jobs: int | None,
    largest: int = 2048,
    send: tuple[Any, ...] = (),
    smallest: int = 8,
) -> list[Result]:
    """Call `work(*send, start, stop)` over `range(count)`; results come back in order.

    There is at least one chunk. None is above `largest`, or, if there is work enough for all
    threads, much below `smallest`. Work that takes all its data from `send` and changes none of it
    runs on the cluster, if there is one and a second chunk for it.
    """
    threads = thread_count(n_jobs)
    if send and count > largest and (cluster := connected.get()):
        return cluster.map(partial(_alone, work), cluster.spans(count, largest), send)
    sizes = max(1, min(smallest, largest, count // (2 * threads))), largest
    return _on_threads(partial(work, *send), count, sizes, min(threads, max(count, 1)), 1)


def map_jobs[Result](
    work: Callable[..., Result],
    jobs: Sequence[Any],
    n_jobs: int | None,
    n_nodes: int,
    send: tuple[Any, ...],
    finished: Callable[[int, Result], None] = lambda number, result: None,
) -> list[Result]:
    """Call `work(*send, job)` for each long job, such as a fit; results come back in order.

    Each job covers about `n_nodes` nodes. Large ones run in turn with all threads, to save memory.
    `finished(number, result)` is called as each result arrives.
    """
    if len(jobs) > 1 and (cluster := connected.get()):
        return cluster.map(partial(_alone, work), [(job,) for job in jobs], send, finished)

    def run(number: int, _: int = 0) -> Result:
        finished(number, result := work(*send, jobs[number]))
        return result

    if (threads := jobs_at_once(len(jobs), n_jobs, n_nodes)) <= 1:
        return list(map(run, range(len(jobs))))
    return _on_threads(run, len(jobs), (1, 1), threads, thread_count(n_jobs) // threads)


def jobs_at_once(count: int, n_jobs: int | None, n_nodes: int) -> int:
    """How many of these jobs `map_jobs` would start together."""
    if connected.get():
        return count
    return min(count, thread_count(n_jobs), max(1, NODES_AT_ONCE // max(n_nodes, 1)))


def _alone[Result](work: Callable[..., Result], *arguments: Any) -> Result:
    """Call `work` single-threaded, since each thread of a Dask worker stands for one core."""
    with bounded(1):
        return work(*arguments)


def _on_threads[Result](
    work: Callable[[int, int], Result],
    count: int,
    sizes: tuple[int, int],
    threads: int,
    threads_per_chunk: int,
) -> list[Result]:
    """Run `work(start, stop)` over `range(count)` on `threads` threads, with dynamic scheduling.

    Chunks are sized within `sizes` to take a tenth of a second, as a running kernel cannot be
    stopped. Maps nested in a chunk may use `threads_per_chunk` threads.
    """
    results: dict[int, Result] = {}
    smallest, largest = sizes
    taken, lock, stopped = 0, threading.Lock(), np.zeros(1, dtype=bool)

    def drain() -> None:
        nonlocal taken
        _allowance.set(threads_per_chunk), _stops.set((*_stops.get(), stopped))
        size = smallest
        try:
            while not stopped[0]:
                stop_if_asked()
                with lock:  # towards the end chunks shrink, so that all threads finish together
                    start = taken
                    fair = count if threads == 1 else (count - start) // (2 * threads)
                    taken = start + min(size, max(fair, smallest))
                    stop = min(taken, count)
                if start >= max(count, 1):
                    return
                began = perf_counter()
                results[start] = work(start, stop)
                ratio = SECONDS_PER_CHUNK / (perf_counter() - began + 1e-9)
                size = max(smallest, min(int(size * min(ratio, GROWTH)), largest))
        except BaseException as error:
            errors.append(error)
            stopped[0] = True

    errors: list[BaseException] = []
    # The main thread only waits, or it would not see Ctrl-C until its kernel ends.
    helps = threading.current_thread() is not threading.main_thread()
    try:
        pool = _pool(os.getpid())
        others = [pool.submit(copy_context().run, drain) for _ in range(threads - helps)]
        if helps:
            copy_context().run(drain)
        while wait(others, timeout=1).not_done:  # Windows delivers Ctrl-C only between waits
            pass
    finally:
        stopped[0] = True
    if errors:
        raise errors[0]
    return [results[start] for start in sorted(results)]


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """This process's thread pool, since threads do not survive a fork. They start on demand."""
    return ThreadPoolExecutor(4096, thread_name_prefix="graphshape")


def _one_blas_thread() -> AbstractContextManager[Any]:
    """Limit BLAS to one thread: its rounding depends on its threads, which compete with ours.

    The limit is the whole process's, so only the caller that lowers it gives it back.
    """
    is_set = all(pool.num_threads == 1 for pool in _blas().lib_controllers)
    return nullcontext() if is_set else _blas().limit(limits=1)


@cache
def _blas() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  SciPy brings its own copy, which must be loaded to be found

    return ThreadpoolController().select(user_api="blas")
