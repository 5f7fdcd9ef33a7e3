"""The topology-induced multigraph representation of TRI-GNN (Chen, Coskunuzer and Gel, 2021)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from graphshape.graph import Graph
from graphshape.runtime.errors import InputError, check_between
from graphshape.topology.diagrams import Diagrams
from graphshape.topology.distances import paired, pairwise
from graphshape.topology.search import close_shapes

SAMPLED_PAIRS = 20_000
MOST_LISTED_EDGES = 200_000_000


@dataclass(frozen=True)
class TIMR:
    """A graph rewired by shape: close pairs gain an edge, and far pairs lose theirs.

    Closeness is stored between distinct shapes, so m equal diagrams take O(m) memory rather than
    a clique. The methods spell the paper's matrices out on request.

    Attributes:
        diagrams: one per node.
        close_below: epsilon 1. A pair at this distance or less is close; `None` adds no edges.
        far_above: epsilon 2. A pair at a greater, finite distance is far; `None` drops none.
        order: that of the Wasserstein distance.
        close: (shapes, shapes) 1 for close shapes, a shape and itself included.
        kept: (n, n) the symmetrised edges that are not far, with their weights.
        dropped: (n, n) the symmetrised edges that are far, with their distances.
    """

    diagrams: Diagrams
    close_below: float | None
    far_above: float | None
    order: float
    close: sparse.csr_array
    kept: sparse.csr_array
    dropped: sparse.csr_array

    @property
    def membership(self) -> sparse.csr_array:
        """(n, shapes) 1 at each node's shape."""
        n_nodes = len(self.diagrams)
        entries = np.ones(n_nodes), self.diagrams.shapes, np.arange(n_nodes + 1)
        return sparse.csr_array(entries, shape=(n_nodes, self.diagrams.n_shapes))

    @property
    def close_counts(self) -> np.ndarray:
        """(shapes,) how many other nodes are close to a node of each shape."""
        sizes = np.bincount(self.diagrams.shapes, minlength=self.diagrams.n_shapes)
        return self.close @ sizes - self.close.diagonal()

    def positive(self) -> sparse.csr_array:
        """(n, n) boolean: the close pairs of distinct nodes (equation 2)."""
        if (count := self.close_counts[self.diagrams.shapes].sum()) > MOST_LISTED_EDGES:
            raise InputError(
                f"The positive graph has {count:,.0f} entries; at most {MOST_LISTED_EDGES:,} are "
                "spelled out. Use `membership` and `close`, or a lower threshold."
            )
        pairs = (self.membership @ self.close @ self.membership.T).tocoo()
        return _only(pairs, pairs.row != pairs.col).astype(bool)

    def negative(self) -> sparse.csr_array:
        """(n, n) boolean: all far pairs, linked or not (equation 2). Computes the square matrix."""
        if self.far_above is None:
            return sparse.csr_array(self.kept.shape, dtype=bool)
        return sparse.csr_array(_is_far(pairwise(self.diagrams, self.order), self.far_above))

    def joint(self) -> sparse.csr_array:
        """(n, n) boolean: the kept edges and the close pairs (equation 3)."""
        marks = np.ones(self.kept.nnz, dtype=bool), self.kept.indices, self.kept.indptr
        return sparse.csr_array(marks, shape=self.kept.shape) + self.positive()


def sampled_distances(
    diagrams: Diagrams, order: float = 1, *, n_jobs: int | None = None
) -> np.ndarray:
    """The finite distances between nodes: of all pairs, or of a fixed sample of 20,000."""
    n_nodes = len(diagrams)
    if n_nodes * (n_nodes - 1) <= 2 * SAMPLED_PAIRS:
        first, second = np.triu_indices(n_nodes, 1)
    else:
        random = np.random.default_rng(0)
        first = random.integers(n_nodes, size=SAMPLED_PAIRS)
        second = (first + random.integers(1, n_nodes, size=SAMPLED_PAIRS)) % n_nodes
    distances = paired(diagrams, first, second, order, n_jobs=n_jobs)
    return distances[np.isfinite(distances)]


def _thresholds(distances: np.ndarray, quantiles: list[float]) -> np.ndarray:
    """The quantiles of the distances, without interpolation, so each is a distance that occurs."""
    for quantile in quantiles:
        check_between("A quantile", quantile, 0, 1)
    return np.quantile(distances if len(distances) else [0.0], quantiles, method="inverted_cdf")


def timr(
    graph: Graph,
    diagrams: Diagrams,
    add: float | None = 0.05,
    drop: float | None = 0.95,
    *,
    quantiles: bool = True,
    order: float = 1,
    window: int | None = None,
    n_jobs: int | None = None,
) -> TIMR:
    """Rewire a graph by the distances between its nodes' diagrams.

    Args:
        add: pairs up to this quantile of distances are joined; `None` joins none.
        drop: edges beyond this quantile are removed; `None` removes none.
        quantiles: `False` takes `add` and `drop` as distances.
        window: compare a shape only with this many on either side in order of total persistence.
            That bounds the cost and may miss close pairs. Without it all is exact.

    >>> from graphshape.topology import ego_diagrams
    >>> path = Graph(sparse.eye_array(4, k=1))
    >>> rewired = timr(path, ego_diagrams(path, hops=1), add=0, drop=None)
    >>> rewired.joint()[[0]].indices.tolist()  # the two ends have the same shape
    [1, 3]
    """
    diagrams = Diagrams.of(diagrams)
    if len(diagrams) != graph.n_nodes:
        raise InputError(f"There are {len(diagrams):,} diagrams for {graph.n_nodes:,} nodes.")
    if add is not None and drop is not None and add > drop:
        raise InputError(f"The threshold to add, {add}, exceeds the one to drop, {drop}.")
    if quantiles:
        low, high = _thresholds(
            sampled_distances(diagrams, order, n_jobs=n_jobs), [add or 0, drop or 0]
        )
        add, drop = None if add is None else float(low), None if drop is None else float(high)
    close = sparse.csr_array((diagrams.n_shapes, diagrams.n_shapes))
    if add is not None:
        close = close_shapes(diagrams, add, order, window=window, n_jobs=n_jobs)
        close.data[:] = 1
    kept, dropped = graph.symmetrised, sparse.csr_array(graph.symmetrised.shape)
    if drop is not None:
        edges = kept.tocoo(copy=False)
        distances = paired(diagrams, edges.row, edges.col, order, n_jobs=n_jobs)
        far = _is_far(distances, drop)
        dropped = _only(sparse.coo_array((distances, edges.coords), shape=edges.shape), far)
        kept = _only(edges, ~far)
    return TIMR(diagrams, add, drop, order, close, kept, dropped)


def _is_far(distances: np.ndarray, threshold: float) -> np.ndarray:
    return (threshold < distances) & (distances < np.inf)


def _only(matrix: sparse.coo_array, keep: np.ndarray) -> sparse.csr_array:
    entries = matrix.data[keep], (matrix.row[keep], matrix.col[keep])
    return sparse.csr_array(entries, shape=matrix.shape)
