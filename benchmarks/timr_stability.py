"""The TRI-GNN paper's theorem 1 and its conjecture, measured on ACTIVSg200."""

import data
import networkx as nx
import numpy as np
from common import print_header, print_row
from matplotlib.figure import Figure
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import laplacian
from scoring import save_figure

from graphshape import Graph, topology

HOPS, SWAPS, REPEATS, ADDED_EDGES = 2, (1, 2, 4, 8, 16, 32, 64), 15, 300
GRID = data.grid("case_ACTIVSg200").data
NETWORK = nx.from_scipy_sparse_array(GRID.symmetrised)
FEATURES = ((GRID.features - GRID.features.mean()) / GRID.features.std()).to_numpy()


class Rewiring:
    """TIMR with the thresholds of the unchanged grid held fixed, as both statements require."""

    def __init__(self, filtration, cap, add, drop):
        self.filtration, self.cap = filtration, cap
        first = topology.timr(*self.shapes(NETWORK), add, drop)
        self.thresholds = first.close_below, first.far_above

    def shapes(self, network):
        graph = Graph(nx.to_scipy_sparse_array(network, weight=None), FEATURES, directed=False)
        return graph, topology.ego_diagrams(graph, HOPS, self.filtration).capped(self.cap)

    def __call__(self, network):
        return topology.timr(*self.shapes(network), *self.thresholds, quantiles=False)


def local_distance(first, second):
    """The least total distance between diagrams over all matchings of the two graphs' nodes."""
    costs = topology.pairwise([*first, *second])[: len(first), len(first) :]
    return costs[linear_sum_assignment(costs)].sum()


def theorem():
    rewire = Rewiring("degree", max(degree for _, degree in NETWORK.degree) + 1, 0.05, 0.95)
    before, points = rewire(NETWORK), []
    for swaps in SWAPS:
        for seed in range(REPEATS):
            after = rewire(nx.double_edge_swap(NETWORK.copy(), swaps, 10_000, 1000 * swaps + seed))
            change = abs(after.joint().nnz - before.joint().nnz) / GRID.n_nodes
            points.append((local_distance(before.diagrams, after.diagrams), change))
    return np.transpose(points)


def connectivity(matrix):
    return np.linalg.eigvalsh(laplacian(matrix.astype(float)).toarray())[1]


def conjecture():
    cap = np.linalg.norm(np.ptp(FEATURES, axis=0))
    rewire = Rewiring("attribute", cap, 0.05, None)  # dropping no edge keeps TIMR connected
    before = connectivity(GRID.symmetrised), connectivity(rewire(NETWORK).joint())
    assert min(before) > 1e-9
    free, points = list(nx.non_edges(NETWORK)), []
    for place in np.random.default_rng(0).choice(len(free), ADDED_EDGES, replace=False):
        network = NETWORK.copy()
        network.add_edge(*free[place])
        plain = nx.to_scipy_sparse_array(network, weight=None)
        after = connectivity(plain), connectivity(rewire(network).joint())
        points.append(np.abs(np.subtract(after, before)))
    return np.transpose(points)


def main():
    figure = Figure(figsize=(10, 4), layout="constrained")
    panels = {
        "Theorem 1": (theorem, "Local 2-distance", "Change in TIMR's average degree"),
        "Conjecture": (conjecture, "Change in the graph's connectivity", "Change in TIMR's"),
    }
    print_header("Claim", "Trials", "Median ratio", "Largest ratio", "Rank correlation")
    for axes, (name, (measure, *labels)) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        cause, effect = measure()
        ratios = effect[cause > 0] / cause[cause > 0]
        assert not effect[cause == 0].any()
        correlation = np.corrcoef(cause.argsort().argsort(), effect.argsort().argsort())[0, 1]
        print_row(
            name, len(cause), *(f"{v:.3g}" for v in (np.median(ratios), ratios.max(), correlation))
        )
        axes.loglog(cause[effect > 0], effect[effect > 0], ".")
        axes.set(title=name, xlabel=labels[0], ylabel=labels[1])
    save_figure(figure, "stability")


if __name__ == "__main__":
    main()
