import time

import pytest

from graphshape.parallel import map_chunks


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
