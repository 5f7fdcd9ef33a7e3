"""Graph classification."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.graph import Graph, GraphSet
from graphshape.structure.aggregates import SUMMARIES, groups_of
from graphshape.tasks.base import Task
from graphshape.tasks.overlap import overlap_groups


@dataclass(eq=False)
class GraphClassification(Task):
    """Each graph of a set is a row. Node columns are pooled over its nodes, and its best linked."""

    key = "graphs"
    data: GraphSet

    @property
    def graph(self) -> Graph:
        return self.data.union

    @cached_property
    def members(self) -> sparse.csr_array:
        return groups_of(self.data.owners, len(self.data))

    @property
    def poolings(self) -> dict[str, list[str]]:
        return {"nodes": list(SUMMARIES), "best linked nodes": ["mean"]}

    def pooling_steps(self, name: str) -> list[sparse.csr_array]:
        if name == "nodes":
            return [self.members]
        degrees = np.diff(self.graph.symmetrised.indptr)
        greatest = np.maximum.reduceat(degrees, self.data.offsets[:-1])
        best_linked = self.members.multiply(degrees == greatest[self.data.owners]).tocsr()
        best_linked.eliminate_zeros()
        return [best_linked]

    def sizes(self) -> pd.DataFrame:
        edges = np.diff(self.graph.symmetrised.indptr[self.data.offsets]) / 2
        return pd.DataFrame({"nodes": self.data.sizes, "edges": edges})

    def groups(self, rows: np.ndarray) -> np.ndarray | None:
        return overlap_groups(self.data, rows)

    def with_transfers(self, kept: np.ndarray) -> Task:
        return GraphClassification(self.data.with_transfers(kept))

    def subset(self, rows: np.ndarray) -> Task:
        return GraphClassification(self.data[rows])

    def blocks(self, rows: np.ndarray) -> list[np.ndarray]:
        return self.data.blocks(rows)
