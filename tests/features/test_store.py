import numpy as np

from graphshape import Graph
from graphshape.features import FeatureStore
from graphshape.features.store import cached_briefly


def test_results_are_kept_by_content_and_by_store_and_the_oldest_goes():
    calls = []

    @cached_briefly
    def total(store, values):
        calls.append(values.tolist())
        return values.sum()

    first, second = FeatureStore(graph := Graph(np.eye(2))), FeatureStore(graph)
    assert [total(first, np.array([k, 1])) for k in (1, 2, 1, 3, 1, 2)] == [2, 3, 2, 4, 2, 3]
    assert [k for k, _ in calls] == [1, 2, 3, 2]
    total(first.on("cpu"), np.array([2, 1])), total(second, np.array([2, 1]))
    assert len(calls) == 5
