"""The chunked parallel map that all kernels run through."""

import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import joblib

from graphshape.errors import check_count

Result = TypeVar("Result")
CHUNKS_PER_THREAD = 4  # evens out chunks that hold hubs

_usable_cores = cache(joblib.cpu_count)


def thread_count(n_jobs: int | None) -> int:
    """`None` and -1 mean every core that this process may use."""
    if n_jobs is None or n_jobs == -1:
        return int(_usable_cores())
    check_count("The number of jobs", n_jobs, 1)
    return n_jobs


def map_chunks(
    work: Callable[[int, int], Result], count: int, n_jobs: int | None, largest: int = 2048
) -> list[Result]:
    """Call `work(start, stop)` over `range(count)` on threads; results come back in order.

    There is always at least one chunk. `largest` bounds a chunk's size, and so the wait after
    Ctrl-C, which a running kernel cannot see.
    """
    threads = thread_count(n_jobs)
    size = max(1, min(largest, -(-count // (threads * CHUNKS_PER_THREAD))))
    starts = range(0, max(count, 1), size)
    stops = [min(start + size, count) for start in starts]
    if threads == 1 or len(starts) == 1:
        return list(map(work, starts, stops))
    results: dict[int, Result] = {}
    pending = deque(enumerate(zip(starts, stops, strict=True)))

    def drain() -> None:
        try:
            while chunk := _take(pending):
                results[chunk[0]] = work(*chunk[1])
        finally:
            pending.clear()  # after an error or Ctrl-C, no thread starts another chunk

    # The caller works too, so a job of a millisecond does not wait for threads to wake.
    helpers = [_pool(threads - 1, os.getpid()).submit(drain) for _ in range(threads - 1)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    return [results[number] for number in range(len(starts))]


def _take(pending: deque[Result]) -> Result | None:
    try:
        return pending.popleft()
    except IndexError:
        return None


@cache
def _pool(threads: int, process: int) -> ThreadPoolExecutor:
    """One pool per process, since threads do not survive a fork."""
    return ThreadPoolExecutor(threads, thread_name_prefix="graphshape")
