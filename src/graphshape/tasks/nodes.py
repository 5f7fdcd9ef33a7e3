"""Node classification."""

from dataclasses import dataclass
from functools import cached_property

from scipy import sparse

from graphshape.graph import Graph
from graphshape.structure.aggregates import SUMMARIES
from graphshape.structure.flows import links
from graphshape.tasks.base import Task

TWO_STEPS = "neighbours' neighbours"


def neighbours_by_direction(graph: Graph) -> dict[str, sparse.csr_array]:
    """Return (n, n) matrices that store each node's receivers and senders, or its neighbours."""
    if not graph.directed:
        return {"neighbours": graph.symmetrised}
    outgoing = links(graph)
    return {"receivers": outgoing, "senders": outgoing.T.tocsr()}


@dataclass(eq=False)
class NodeClassification(Task):
    """Each node of one graph is a row. Node columns are pooled over its neighbours."""

    key = "nodes"
    rows_are_nodes = True
    data: Graph

    @property
    def members(self) -> sparse.csr_array:
        return sparse.eye_array(self.data.n_nodes, dtype=bool, format="csr")

    @property
    def poolings(self) -> dict[str, list[str]]:
        summaries = ["mean", "least", "greatest"] if self.data.directed else list(SUMMARIES)
        return dict.fromkeys(self._neighbours, summaries) | {TWO_STEPS: ["mean"]}

    def pooling_steps(self, name: str) -> list[sparse.csr_array]:
        edges = self.data.symmetrised
        return [edges, edges] if name == TWO_STEPS else [self._neighbours.get(name, edges)]

    @cached_property
    def _neighbours(self) -> dict[str, sparse.csr_array]:
        return neighbours_by_direction(self.data)
