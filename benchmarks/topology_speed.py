"""Diagrams and Wasserstein distances on Cora, beside GUDHI, POT and SciPy.

Our times start at the SciPy matrix and include building the Graph. Every result is checked
against the peer's.
"""

import gudhi
import numpy as np
from common import DATA, print_header, print_row, timed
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


def report(job, peer, peer_seconds, ours):
    ours(None)  # compiles, or loads the compiled kernels
    repeats = 51 if peer_seconds < 10 else 3
    both, one = (timed(lambda jobs=jobs: ours(jobs), repeats)[0] for jobs in (None, 1))
    times = (f"{seconds:.3g} s" for seconds in (peer_seconds, both))
    print_row(job, peer, *times, f"{peer_seconds / both:.0f}x", f"{peer_seconds / one:.0f}x")


def main():
    matrix = read_planetoid(DATA / "planetoid" / "cora.npz").graph.adjacency
    print_header("Job", "Peer", "Peer's time", "Ours", "Ratio", "On one thread")

    def diagrams_of(jobs, dimension=0):
        return topology.ego_diagrams(Graph(matrix), 2, "degree", dimension, n_jobs=jobs)

    for dimension in (0, 1):
        seconds, expected = timed(lambda d=dimension: expert_loop(matrix, d), 5)
        for ours, theirs in zip(diagrams_of(None, dimension), expected, strict=True):
            assert sorted(map(tuple, ours)) == sorted(map(tuple, theirs))
        job = f"2-hop diagrams, dimension {dimension}"
        report(job, "GUDHI loop", seconds, lambda jobs, d=dimension: diagrams_of(jobs, d))

    def square_of(jobs):
        return topology.pairwise(diagrams_of(jobs), n_jobs=jobs)

    diagrams, square = list(diagrams_of(None)), square_of(None)
    first, second = np.triu_indices(len(diagrams), 1)
    sample = np.random.default_rng(0).choice(len(first), SAMPLED_PAIRS, replace=False)
    pairs = [(diagrams[first[pair]], diagrams[second[pair]]) for pair in sample]
    for peer, measure in [("GUDHI with POT", wasserstein_distance), ("SciPy loop", scipy_distance)]:
        measure(*pairs[0])
        seconds, expected = timed(lambda m=measure: [m(a, b) for a, b in pairs])
        np.testing.assert_allclose(square[first[sample], second[sample]], expected)
        report("All pairs, Wasserstein-1", peer, seconds * len(first) / len(pairs), square_of)


if __name__ == "__main__":
    main()
