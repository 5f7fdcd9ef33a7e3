"""Independent references, and random inputs to compare on."""

import gudhi
import networkx as nx
import numpy as np
from gudhi.wasserstein import wasserstein_distance
from scipy import sparse

from graphshape import Graph


def from_networkx(network, **options):
    matrix = nx.to_scipy_sparse_array(network, nodelist=sorted(network))
    return Graph(matrix, directed=network.is_directed(), **options)


def random_graph(seed, largest=28, **options):
    """Directed, with tied and zero weights, self-loops, and often several components."""
    random = np.random.default_rng(seed)
    n = random.integers(1, largest)
    count = random.integers(0, 1 + n * random.choice([1, 2, 4, 7]))
    ends = random.integers(n, size=(2, count))
    weights = random.integers(0, 5, count) if seed % 2 else random.random(count)
    return Graph(sparse.coo_array((weights, tuple(ends)), shape=(n, n)), **options)


def undirected(graph):
    network = nx.empty_graph(graph.n_nodes)
    pairs = zip(graph.transfers.source.tolist(), graph.transfers.target.tolist(), strict=True)
    network.add_edges_from((u, v) for u, v in pairs if u != v)
    return network


def gudhi_diagram(network, node_value, edge_value, dimension):
    tree = gudhi.SimplexTree()
    for node in network:
        tree.insert([node], node_value(node))
    for u, v in network.edges:
        tree.insert([u, v], edge_value(u, v) if edge_value else max(node_value(u), node_value(v)))
    tree.expansion(dimension + 1)
    tree.compute_persistence(persistence_dim_max=True)
    return tree.persistence_intervals_in_dimension(dimension)


def ordered(diagram):
    return np.array(sorted(map(tuple, diagram))).reshape(-1, 2)


def random_diagrams(seed, count):
    """Ties, repeats, equal births, empty diagrams and essential classes, by turns."""
    random = np.random.default_rng(seed)
    diagrams = []
    for _ in range(count):
        size = random.choice([0, 1, 3, 8, 25])
        points = random.integers(0, 5, (size, 2)) if seed % 2 else random.random((size, 2)) * 4
        points = np.cumsum(points * [seed % 3 > 0, 1], axis=1, dtype=float)
        essential = [(random.integers(4), np.inf) for _ in range(random.choice([0, 2, 2, 2]))]
        diagrams.append(np.array([*points, *essential * (seed % 5 > 1)]).reshape(-1, 2))
    return [*diagrams, *diagrams[: count // 3]]


def pot_distance(a, b, order):
    return wasserstein_distance(a, b, order=order, internal_p=np.inf)
