"""Diagrams, Wasserstein distances and search, beside GUDHI, POT and SciPy.

Our times for diagrams start at the SciPy matrix and include building the Graph. Every result is
checked against the peer's.
"""

from functools import partial

import gudhi
import numpy as np
from common import DATA, Ratio, timed
from gudhi.wasserstein import wasserstein_distance
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from graphshape import Graph, topology
from graphshape.datasets import read_planetoid

SAMPLED_PAIRS = 20_000


def expert_loop(matrix, dimension):
    """Cut out each 2-hop neighbourhood with NumPy and fill GUDHI in batches."""
    rows = np.split(matrix.indices, matrix.indptr[1:-1])
    degrees = np.diff(matrix.indptr)
    places = np.full(matrix.shape[0], -1)
    diagrams = []
    for centre, row in enumerate(rows):
        members = np.unique(np.concatenate([[centre], row, *(rows[node] for node in row)]))
        local = np.arange(len(members))
        places[members] = local
        first = np.repeat(local, degrees[members])
        second = places[np.concatenate([rows[node] for node in members])]
        places[members] = -1
        values = np.bincount(first[second >= 0], minlength=len(members)).astype(float)
        edges = np.stack([first, second])[:, second > first]
        tree = gudhi.SimplexTree()
        tree.insert_batch(local[None], values)
        tree.insert_batch(edges, values[edges].max(axis=0))
        if dimension:
            tree.expansion(dimension + 1)
        tree.compute_persistence(persistence_dim_max=tree.dimension() <= dimension)
        diagrams.append(tree.persistence_intervals_in_dimension(dimension))
    return diagrams


def scipy_distance(a, b):
    """For diagrams whose one essential class comes last."""
    essential, a, b = abs(a[-1, 0] - b[-1, 0]), a[:-1], b[:-1]
    costs = np.zeros((len(a) + len(b),) * 2)
    costs[: len(a), : len(b)] = cdist(a, b, "chebyshev")
    costs[: len(a), len(b) :] = np.diff(a) / 2
    costs[len(a) :, : len(b)] = np.diff(b).T / 2
    return essential + costs[linear_sum_assignment(costs)].sum()


def _matrix(name):
    return read_planetoid(DATA / "planetoid" / f"{name}.npz").graph.adjacency


def _diagrams(matrix, dimension=0):
    return topology.ego_diagrams(Graph(matrix), 2, "degree", dimension)


def diagrams():
    for name, targets in (("pubmed", (120, 50)), ("cora", (80, 20))):
        matrix = _matrix(name)
        for dimension, target in enumerate(targets):
            seconds, expected = timed(partial(expert_loop, matrix, dimension), 3)
            for ours, theirs in zip(_diagrams(matrix, dimension), expected, strict=True):
                assert sorted(map(tuple, ours)) == sorted(map(tuple, theirs))
            own = timed(partial(_diagrams, matrix, dimension), 31)[0]
            job = f"2-hop diagrams of {name}, dimension {dimension}"
            yield Ratio(job, "GUDHI loop", seconds, own, target)


def pairs():
    matrix = _matrix("cora")
    listed = list(_diagrams(matrix))
    topology.pairwise(listed[:9])
    own, square = timed(lambda: topology.pairwise(_diagrams(matrix)), 3)
    first, second = np.triu_indices(len(listed), 1)
    sample = np.random.default_rng(0).choice(len(first), SAMPLED_PAIRS, replace=False)
    sampled = [(listed[first[pair]], listed[second[pair]]) for pair in sample]
    peers = [("GUDHI with POT", wasserstein_distance, 500), ("SciPy loop", scipy_distance, 100)]
    for peer, measure, target in peers:
        measure(*sampled[0])
        seconds, expected = timed(lambda m=measure: [m(a, b) for a, b in sampled])
        np.testing.assert_allclose(square[first[sample], second[sample]], expected)
        seconds *= len(first) / len(sampled)
        yield Ratio("All pairs on cora, Wasserstein-1", peer, seconds, own, target)


def nearest():
    found = _diagrams(_matrix("pubmed"))
    topology.nearest(found[:99]), topology.pairwise(found[:9])
    own, (_, distances) = timed(lambda: topology.nearest(found, 10), 3)
    seconds, square = timed(lambda: topology.pairwise(found))
    rows = slice(None, None, 10)
    np.testing.assert_array_equal(np.sort(square[rows], axis=1)[:, 1:11], distances[rows])
    yield Ratio("Exact 10 nearest shapes, pubmed", "Our own all pairs", seconds, own, 10)
