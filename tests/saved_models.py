"""The data and settings of the models in `tests/saved`. Run this file to write them anew."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from graphshape import SAGCN, TRIGNN, Graph, GraphClassifier, GraphSet, NodeClassifier
from graphshape.models.blend import blending, trees, weights

FOLDER = Path(__file__).parent / "saved"
KINDS = ["NodeClassifier", "TRIGNN", "GraphClassifier", "SAGCN"]


def data_for(kind, size=60):
    """Made by arithmetic, so that no change to a generator or to NumPy's streams can alter it."""
    steps = np.arange(4 * size)
    source = steps % size
    edges = pd.DataFrame(
        {
            "from": source,
            "to": (source + 2 * (steps**2 % 7) + 2) % size,
            "amount": 1 + steps**3 % 17 + 9 * (source % 2),
        }
    )
    if kind in KINDS[2:]:
        edges["case"] = source
        edges["from"], edges["to"] = steps % 7, (steps**2 + source % 2) % 5
        return GraphSet.from_edges(edges)
    nodes = np.arange(size)
    if kind == "TRIGNN":
        table = pd.DataFrame(
            {"id": nodes, "age": nodes**2 % 11, "area": np.resize(list("nse"), size)}
        )
        return Graph.from_edges(edges, table)
    words = (nodes[:, None] ** 2 + 3 * np.arange(100)) % 14 == 0
    return Graph(Graph.from_edges(edges).adjacency, words)


def write():
    trees.MOST_TREES = 10
    # Every kind of member is kept, so that each one's format is on record.
    blending.FEWEST_TO_JUDGE, weights.EVIDENCE, weights.SHRINKAGE = np.inf, 0, 1e4
    small = {"folds": 2, "random_state": 0}
    models = [
        NodeClassifier(shape=False, **small),
        TRIGNN("attribute", add=0.05, alpha=0.3, mu=0.5, hidden=4, epochs=20, **small),
        GraphClassifier(**small),
        SAGCN(hidden=4, epochs=3, **small),
    ]
    for kind, model in zip(KINDS, models, strict=True):
        model.fit(data_for(kind), {row: ["even", "odd"][row % 2] for row in range(40)})
        shutil.rmtree(FOLDER / kind, ignore_errors=True)
        model.save(FOLDER / kind)
        (FOLDER / kind / ".graphshape.json").unlink()
        found = [model.predict_proba(data_for(kind, size))[:, 0] for size in (60, 44)]
        np.savetxt(FOLDER / f"{kind}.txt", np.concatenate(found), "%.6f")


if __name__ == "__main__":
    write()
