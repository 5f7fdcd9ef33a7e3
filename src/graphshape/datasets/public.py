"""Readers for the layouts of public benchmarks. No data ships with the package."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.graph import Graph


@dataclass(frozen=True)
class NodeTask:
    """A graph without labels, and its labels by id in three parts."""

    graph: Graph
    train: pd.Series
    validation: pd.Series
    test: pd.Series


def read_planetoid(path: str | Path) -> NodeTask:
    """A citation graph with its public split, from an `.npz` file.

    The arrays are `edges` (each once), `feat_data`, `feat_indices`, `feat_indptr`, `feat_shape`
    (CSR), `labels`, and the node numbers `train`, `val` and `test`.
    """
    with np.load(path) as arrays:
        parts = tuple(arrays[f"feat_{part}"] for part in ("data", "indices", "indptr"))
        features = sparse.csr_array(parts, shape=tuple(arrays["feat_shape"]))
        edges, labels = arrays["edges"], pd.Series(arrays["labels"])
        splits = [labels.iloc[arrays[name]] for name in ("train", "val", "test")]
    adjacency = sparse.coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(len(labels),) * 2)
    return NodeTask(Graph(adjacency, features, directed=False), *splits)
