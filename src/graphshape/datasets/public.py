"""Readers for the layouts of public benchmarks. No data ships with the package."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.graph import Graph, GraphSet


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


def read_amlworld(path: str | Path) -> GraphSet:
    """The laundering attempts in an IBM AMLworld pattern file, labelled by typology.

    Weights are the amounts paid, each in its own currency. Times are left out.
    """
    rows: list[tuple[int, str, str, float]] = []
    kinds: dict[int, str] = {}
    for line in Path(path).read_text(encoding="utf-8").splitlines():
        if line.startswith("BEGIN"):
            kinds[len(kinds) + 1] = line.split(" - ", 1)[1].split(":")[0].strip()
        elif line.strip() and not line.startswith("END"):
            cells = line.split(",")
            rows.append((len(kinds), ":".join(cells[1:3]), ":".join(cells[3:5]), float(cells[7])))
    return GraphSet.from_edges(
        pd.DataFrame(rows, columns=["graph", "from", "to", "amount"]), labels=kinds
    )
