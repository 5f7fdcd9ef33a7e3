"""Independent references, and random inputs to compare on."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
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
    tree = pytest.importorskip("gudhi").SimplexTree()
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
    distance = pytest.importorskip("gudhi.wasserstein").wasserstein_distance
    return distance(a, b, order=order, internal_p=np.inf)


def renumbered(graph, seed):
    """The same graph with its nodes and its transfers in another order."""
    random = np.random.default_rng(seed)
    order = random.permutation(graph.n_nodes)
    places, rows = np.argsort(order), graph.transfers.take(random.permutation(len(graph.transfers)))
    features = None if graph.features is None else pd.DataFrame(graph.features).iloc[order]
    features = None if features is None else features.reset_index(drop=True)
    rows = rows.between(places[rows.source], places[rows.target])
    return Graph(rows, features, range(graph.n_nodes), graph.directed)


def symmetric_graphs():
    """Where ties and repeated eigenvalues abound, on both sides of the dense solver's limit."""
    networks = [nx.empty_graph(1), nx.empty_graph(7), nx.petersen_graph(), nx.frucht_graph()]
    for size in (4, 9, 130):
        networks += [nx.star_graph(size), nx.complete_graph(size), nx.path_graph(size)]
        networks += [nx.cycle_graph(size), nx.cycle_graph(size, nx.DiGraph), nx.wheel_graph(size)]
        networks += [nx.disjoint_union_all(map(nx.cycle_graph, [3, 3, 6, size]))]
        networks += [nx.random_regular_graph(3, 2 * size, seed=0), nx.barbell_graph(size, 3)]
        networks += [nx.random_labeled_tree(size, seed=0), nx.gnm_random_graph(size, size, seed=0)]
    networks += [nx.star_graph(3000), nx.balanced_tree(3, 5), nx.grid_2d_graph(12, 12)]
    return [from_networkx(network) for network in networks]
