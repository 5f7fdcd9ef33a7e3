import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from truth import pot_distance, random_diagrams

from graphshape import InputError, topology

pytestmark = pytest.mark.filterwarnings("ignore:Cardinality of essential parts")


@pytest.mark.parametrize("order", [1, 1.5, 2, 5])
@pytest.mark.parametrize("seed", range(12))
def test_distances_equal_pot(seed, order):
    diagrams = random_diagrams(seed, 9)
    expected = np.array([[pot_distance(a, b, order) for b in diagrams] for a in diagrams])
    assert_allclose(topology.pairwise(diagrams, order), expected, atol=1e-9)
    assert_allclose([topology.wasserstein(diagrams[0], b, order) for b in diagrams], expected[0])
    assert_allclose(
        topology.paired(diagrams, [1, 5, 2], [2, 3, 1], order), expected[[1, 5, 2], [2, 3, 1]]
    )


@pytest.mark.parametrize("order", [1, 2])
def test_high_multiplicities_equal_pot(order):
    random = np.random.default_rng(0)
    for equal_births in (0, 1):
        a, b = (
            np.repeat(
                (random.random((6, 2)) * [equal_births, 1]).cumsum(1), random.integers(1, 60, 6), 0
            )
            for _ in range(2)
        )
        assert topology.wasserstein(a, b, order) == pytest.approx(pot_distance(a, b, order))


def test_distances_by_hand():
    assert topology.wasserstein([], []) == 0
    assert topology.wasserstein([(0, 4)], []) == 2
    assert topology.wasserstein([(1, np.inf), (5, np.inf)], [(4, np.inf), (0, np.inf)]) == 2
    assert topology.wasserstein([(1, np.inf)], []) == np.inf
    # At order 2 it is cheaper to shift both points than to leave the shared one in place.
    assert topology.wasserstein([(0, 10), (0, 11)], [(0, 11), (0, 12)], 2) == pytest.approx(2**0.5)


def test_high_orders_neither_overflow_nor_lose_small_costs():
    assert topology.wasserstein([(0, 2e30)], [], 40) == pytest.approx(1e30)
    a, b = (
        np.array([(0, 1000), (1, 1002), (3, 1000)]),
        np.array([(3, 1000.5), (0, 1000), (1, 1002)]),
    )
    assert topology.wasserstein(a, b, 12) == pytest.approx(0.5)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("seed", range(10))
def test_search_equals_the_square_matrix(seed, order):
    diagrams = random_diagrams(seed, 60)
    square = topology.pairwise(diagrams, order)
    ranked = np.array([row[row != i] for i, row in enumerate(square.argsort(kind="stable"))])
    lengths = np.take_along_axis(square, ranked, 1)
    for k in (1, 7, len(diagrams) - 1):
        positions, distances = topology.nearest(diagrams, k, order)
        assert_array_equal(positions, ranked[:, :k])
        assert_array_equal(distances, lengths[:, :k])
    for radius in (0, np.sort(lengths[0])[5], np.inf):
        positions, distances = topology.within(diagrams, radius, order)
        assert len(positions) == len(diagrams)
        for row, inside in enumerate(lengths <= radius):
            assert_array_equal(positions[row], ranked[row, inside])
            assert_array_equal(distances[row], lengths[row, inside])


def test_search_among_many_equal_diagrams_stays_small():
    diagrams = topology.Diagrams.of([[(0, 1)], [(0, 3)]])[np.arange(100_000) % 2]
    topology.nearest(diagrams[:9], 3), topology.within(diagrams[:9], 1)
    tracemalloc.start()
    positions, _ = topology.nearest(diagrams, 3)
    close, _ = topology.within(diagrams, 0.5)
    assert positions[99_999].tolist() == [1, 3, 5]
    assert len(close[0]) == 49_999
    assert tracemalloc.get_traced_memory()[1] < 40e6
    tracemalloc.stop()
    with pytest.raises(InputError, match="nearest or within"):
        topology.pairwise(diagrams)


def test_capping_merges_and_clips():
    capped = topology.Diagrams.of([[(0, np.inf), (6, 7)], [(0, 9)], [(1, 2)]]).capped(5)
    assert [diagram.tolist() for diagram in capped] == [[[0, 5]], [[0, 5]], [[1, 2]]]
    assert capped.n_shapes == 2


@pytest.mark.parametrize("bad", [[(2, 1)], [(np.nan, 1)], [(0, np.nan)], [1, 2, 3], [(-np.inf, 0)]])
def test_bad_diagrams_are_refused(bad):
    with pytest.raises(InputError):
        topology.wasserstein(bad, [])


@pytest.mark.parametrize("order", [0.5, np.inf, np.nan])
def test_bad_orders_are_refused(order):
    with pytest.raises(InputError, match="order"):
        topology.wasserstein([], [], order)


@pytest.mark.parametrize("order", [1, 2, 7.5])
@pytest.mark.parametrize("cap", [1e16, 1e200, np.finfo(float).max])
def test_a_huge_cap_on_deaths_acts_as_infinity(cap, order):
    for seed in range(10):
        random = np.random.default_rng(seed)
        a, b = np.sort(random.uniform(0, 9, (2, 8, 2)))
        a[:3, 1] = b[:3, 1] = np.inf
        capped = topology.wasserstein(a.clip(max=cap), b.clip(max=cap), order)
        assert_allclose(capped, pot_distance(a, b, order))


@pytest.mark.parametrize("scale", [1e-300, 1, 1e300])
@pytest.mark.parametrize("order", [2000, 1e9])
def test_high_orders_approach_the_bottleneck_distance(order, scale):
    a, b = scale * np.array([[[0, 100], [5, 6]], [[0, 300], [5, 7]]])
    assert_allclose(topology.wasserstein(a, b, order), 150 * scale)
