import signal
import subprocess
import sys
import threading
import time

import pytest
from threadpoolctl import threadpool_info

from graphshape.runtime.once import once
from graphshape.runtime.parallel import bounded, map_chunks, map_jobs, thread_count


@pytest.mark.parametrize("count", [0, 1, 1000])
@pytest.mark.parametrize("n_jobs", [1, 3, None])
def test_chunks_cover_the_range_in_order(count, n_jobs):
    chunks = map_chunks(range, count, n_jobs, largest=7)
    assert [number for chunk in chunks for number in chunk] == list(range(count))


@pytest.mark.parametrize("failing", range(4))
def test_an_error_on_any_thread_stops_the_rest(failing):
    started = []

    def work(start, stop):
        started.append(start)
        time.sleep(0.002)
        return 1 / (start - failing)

    with pytest.raises(ZeroDivisionError):
        map_chunks(work, 5000, 3, largest=1)
    assert len(started) < 5000


@pytest.mark.parametrize(("n_jobs", "n_nodes"), [(1, 1), (3, 1), (6, 200_000), (4, 10**7)])
def test_maps_within_maps_share_the_threads(n_jobs, n_nodes):
    running, counts = set(), []

    def chunk(start, stop):
        running.add(threading.get_ident())
        time.sleep(0.002)
        counts.append(len(running))
        running.remove(threading.get_ident())
        return stop - start

    with bounded(n_jobs):
        found = map_jobs(lambda job: sum(map_chunks(chunk, job, 9, 1)), [9, 30, 20], 9, n_nodes, ())
    assert found == [9, 30, 20]
    assert min(2, n_jobs) <= max(counts) <= n_jobs


def test_the_bound_holds_for_blas_and_is_lifted_again():
    def sizes():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    with bounded(1):  # loads every copy of BLAS
        pass
    before = sizes()
    with bounded(1):
        assert set(sizes()) == {thread_count(None)} == {1}
    assert sizes() == before


def test_threads_that_ask_together_compute_once():
    store, made = {}, []

    def make():
        time.sleep(0.02)
        made.append(1)
        return len(made)

    assert map_chunks(lambda *_: once(store, "key", make), 4, 4, 1) == [1] * 4


KERNEL = """
import sys, threading, numpy as np
from graphshape import Graph, topology
topology.ego_diagrams(Graph(np.eye(3, k=1)), dimension=1)
dense = Graph(np.random.default_rng(0).random((2000, 2000)) < 0.03)
threading.Timer(0.5, lambda: print(flush=True)).start()
try:
    topology.ego_diagrams(dense, hops=3, dimension=1, n_jobs=int(sys.argv[1]))
except KeyboardInterrupt:
    sys.exit(7)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="signals reach a child differently there")
@pytest.mark.parametrize("n_jobs", ["1", "2"])
def test_ctrl_c_ends_a_kernel_that_would_take_minutes(n_jobs):
    with subprocess.Popen([sys.executable, "-c", KERNEL, n_jobs], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        try:
            assert child.wait(60) == 7
        finally:
            child.kill()
