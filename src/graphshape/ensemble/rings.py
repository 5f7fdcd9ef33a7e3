"""Whether the labels come in whole rings, so that the rows to be found lie in other rings.

Random folds then leave each held-out node beside its labelled ring-mates, where no unlabelled node
lies. Where only some members of each ring are labelled, that nearness is real evidence. The
unlabelled nodes tell the two cases apart.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse, stats

from graphshape.graph import Graph
from graphshape.structure.cutting import communities
from graphshape.tasks.folds import UNKNOWN

FEWEST_MEMBERS, FEWEST_UNLABELLED_SHARE = 10, 0.2
LINKED, STANDARD_ERRORS = 0.15, 4.0  # the excess contact from which a class counts as linked
CLUSTERED = 1.3  # how much more often its neighbours are labelled than other nodes' are
LIKE_MEMBERS, SURPRISING = 0.5, 0.01


@dataclass(frozen=True)
class Contacts:
    """For one class: how many labelled members each node touches, and how many by chance."""

    counts: np.ndarray
    expected: np.ndarray
    is_member: np.ndarray

    @classmethod
    def of(cls, links: sparse.csr_array, is_member: np.ndarray) -> Contacts:
        degrees = np.diff(links.indptr)
        expected = degrees * degrees[is_member].sum() / max(degrees.sum(), 1)
        return cls(links @ is_member.astype(np.float32), expected, is_member)

    def excess(self, nodes: np.ndarray) -> float:
        """Return the share of these nodes that touch a member, less the share by chance."""
        return float(np.mean((self.counts[nodes] > 0) + np.expm1(-self.expected[nodes])))

    def extra_count(self, nodes: np.ndarray) -> float:
        """Return how many more members these nodes touch on average than by chance."""
        return float(np.mean(self.counts[nodes] - self.expected[nodes]))

    def surplus(self, nodes: np.ndarray) -> tuple[float, float]:
        """Return how many more of these nodes touch surprisingly many than by chance, and that."""
        means, places = np.unique(self.expected[nodes], return_inverse=True)
        least = np.maximum(2, np.nan_to_num(stats.poisson.isf(SURPRISING, means)) + 1)
        by_chance = float(stats.poisson.sf(least - 1, means)[places].sum())
        return float(np.sum(self.counts[nodes] >= least[places])) - by_chance, by_chance


def linked_classes(graph: Graph, known: np.ndarray) -> dict[int, float]:
    """Return the excess contact of each class whose labelled nodes clearly link to each other."""
    links, excesses = _links(graph), {}
    for code in np.flatnonzero(np.bincount(known + 1)[1:] >= FEWEST_MEMBERS).tolist():
        excess = Contacts.of(links, is_member := known == code).excess(is_member)
        if excess > max(LINKED, STANDARD_ERRORS * 0.5 / is_member.sum() ** 0.5):
            excesses[code] = excess
    return excesses


def classes_in_whole_rings(
    graph: Graph, known: np.ndarray, scores: Callable[[], np.ndarray]
) -> list[int]:
    """Return the linked classes whose labelled nodes have no like neighbours left unlabelled.

    `scores` gives (nodes, classes) probabilities from a model that reads no neighbour's label. It
    is called only if the labels of some class are clustered.
    """
    unlabelled, links = np.flatnonzero(known == UNKNOWN), _links(graph)
    if len(unlabelled) < FEWEST_UNLABELLED_SHARE * len(known):
        return []
    degrees = np.diff(links.indptr)
    labelled_share = links @ (known != UNKNOWN).astype(np.float32) / np.maximum(degrees, 1)
    usual = labelled_share[unlabelled].sum() / max(np.count_nonzero(degrees[unlabelled]), 1)
    linked = linked_classes(graph, known)
    clustered = [c for c in linked if labelled_share[known == c].mean() > CLUSTERED * usual]
    probabilities, whole = scores() if clustered else np.empty(0), []
    for code in clustered:
        contacts = Contacts.of(links, known == code)
        count = max(FEWEST_MEMBERS, contacts.is_member.sum() // 4)
        suspects = unlabelled[np.argsort(-probabilities[unlabelled, code], kind="stable")[:count]]
        # If the model is too weak to find ring-mates, they still show by touching several members.
        (hidden, by_chance), (members, _) = map(contacts.surplus, (unlabelled, contacts.is_member))
        has_mates = hidden > max(0.5 * members, STANDARD_ERRORS * (by_chance + 1) ** 0.5)
        touched, by_members = map(contacts.extra_count, (suspects, contacts.is_member))
        if touched < LIKE_MEMBERS * by_members and not has_mates:
            whole.append(code)
    return whole


def ring_groups(graph: Graph, known: np.ndarray, classes: list[int]) -> np.ndarray:
    """Return a group for each node: its community among these classes' members, or else its own."""
    members, groups = np.flatnonzero(np.isin(known, classes)), np.arange(len(known))
    among = graph.symmetrised[members][:, members]
    among.data = stats.rankdata(among.data)  # rings link by larger amounts than relatives do
    groups[members] = len(known) + communities(among, 1.0, 0)
    return groups


def _links(graph: Graph) -> sparse.csr_array:
    edges = graph.symmetrised
    return sparse.csr_array(
        (np.ones(edges.nnz, np.float32), edges.indices, edges.indptr), edges.shape
    )
