import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from truth import from_networkx, pot_distance, random_graph, undirected

from graphshape import InputError, topology


@pytest.mark.filterwarnings("ignore:Cardinality of essential parts")
@pytest.mark.parametrize("seed", range(10))
def test_equations_1_to_3_with_pot(seed):
    graph = random_graph(seed, largest=20)
    diagrams = topology.ego_diagrams(graph, 1 + seed % 2, dimension=int(seed > 6))
    square = np.array([[pot_distance(a, b, 1) for b in diagrams] for a in diagrams])
    others = ~np.eye(graph.n_nodes, dtype=bool)
    finite = square[others & np.isfinite(square)]
    low, high = np.quantile(finite if len(finite) else [0], [0.2, 0.6], method="inverted_cdf")
    positive, negative = (square <= low) & others, (high < square) & (square < np.inf)
    edges = nx.to_numpy_array(undirected(graph))

    rewired = topology.timr(graph, diagrams, add=0.2, drop=0.6)
    assert (rewired.close_below, rewired.far_above) == (low, high)
    assert_array_equal(rewired.positive().toarray(), positive)
    assert_array_equal(rewired.negative().toarray(), negative)
    assert_array_equal(rewired.joint().toarray(), edges + positive - negative > 0)
    assert_array_equal(rewired.dropped.toarray(), np.where(negative & (edges > 0), square, 0))
    assert_array_equal(topology.timr(graph, diagrams, None, None).joint().toarray(), edges > 0)


def test_equal_diagrams_are_stored_as_one_group():
    graph = from_networkx(nx.star_graph(30_000))
    rewired = topology.timr(graph, topology.ego_diagrams(graph, 1), 0, None, quantiles=False)
    assert rewired.close.nnz == 2
    assert rewired.close_counts.tolist() == [0, 29_999]
    with pytest.raises(InputError, match="membership"):
        rewired.positive()


def test_a_window_finds_a_subset_of_the_close_pairs():
    graph = from_networkx(nx.powerlaw_cluster_graph(200, 2, 0.3, seed=0))
    diagrams = topology.ego_diagrams(graph)
    exact, bounded = (topology.timr(graph, diagrams, 0.2, window=w).close for w in (None, 3))
    assert diagrams.n_shapes < bounded.nnz <= 7 * diagrams.n_shapes < exact.nnz
    assert (exact - bounded).min() == 0


def test_crossed_thresholds_are_refused():
    graph = random_graph(0)
    with pytest.raises(InputError, match="exceeds"):
        topology.timr(graph, topology.ego_diagrams(graph), add=0.9, drop=0.1)
