"""The data and settings of the models in `tests/saved`.

Run this file to write those of the current format. Those of a released format are never rewritten.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from graphshape import (
    SAGCN,
    TRIGNN,
    Graph,
    GraphClassifier,
    GraphSet,
    NodeClassifier,
    TransferClassifier,
    load,
    read_transfers,
)
from graphshape.ensemble import stacking, weights
from graphshape.features import FAMILIES
from graphshape.learners import LEARNERS, trees
from graphshape.persist.files import FORMAT

FOLDER = Path(__file__).parent / "saved"
KINDS = ["NodeClassifier", "TRIGNN", "GraphClassifier", "SAGCN"]
# Blends on tables, with networks from folds that lack a class.
CASES = [*KINDS, "NodeClassifier-table", "GraphClassifier-table"]
LATER_CASES = ["NodeClassifier-memos", "GraphClassifier-memos", "TransferClassifier-table"]
# Those are from format 2 on.
NODE_FAMILIES = [key for key, family in FAMILIES.items() if "nodes" in (family.tasks or ["nodes"])]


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
    if is_table := kind.endswith(("table", "memos")):
        edges["time"], edges["how"] = steps**2 % 101, np.resize(list("aab"), len(steps))
    options = {"edge_features": "how"} if is_table else {}
    if kind.endswith("memos"):
        edges["memo"], options = np.where(steps % 3 == source % 2, "rent for the flat", "lunch"), {}
    if kind.startswith("Transfer"):
        rows = edges[:size].assign(time=steps[:size] // 2, id=steps[:size])
        return read_transfers(rows, transfer_id="id")
    if kind.startswith(("Graph", "SAGCN")):
        edges["case"] = source
        edges["from"], edges["to"] = steps % 7, (steps**2 + source % 2) % 5
        table = pd.DataFrame({"id": range(7), "age": np.arange(7) / 3, "area": list("nsnsees")})
        return GraphSet.from_edges(edges, nodes=table if is_table else None, **options)
    nodes = np.arange(size)
    if kind == "TRIGNN" or is_table:
        table = pd.DataFrame(
            {"id": nodes, "age": nodes**2 % 11, "area": np.resize(list("nse"), size)}
        )
        return Graph.from_edges(edges, table, **options)
    words = (nodes[:, None] ** 2 + 3 * np.arange(100)) % 14 == 0
    return Graph(Graph.from_edges(edges).adjacency, words)


def write():
    trees.MOST_TREES = 10
    # Every kind of member is kept, so that each one's format is on record.
    stacking.FEWEST_TO_DROP, weights.EVIDENCE, weights.SHRINKAGE = np.inf, 0, 1e4
    small = {"folds": 2, "random_state": 0}
    for_ledgers = ["trees on transfers", "logistic regression with nearby labels"]
    for_ledgers += ["TRI-GNN with nearby labels"]
    left_out = ["TRI-GNN", *for_ledgers]
    node_learners = [
        k
        for k, each in LEARNERS.items()
        if "nodes" in (each.tasks or ["nodes"]) and k not in left_out
    ]
    models = [
        NodeClassifier(learners=node_learners, shape=False, **small),
        TRIGNN("attribute", add=0.05, alpha=0.3, mu=0.5, hidden=4, epochs=20, **small),
        GraphClassifier(**small),
        SAGCN(hidden=4, epochs=3, **small),
        NodeClassifier(**small),
        GraphClassifier(adversarial=False, **small),
        NodeClassifier(
            learners=for_ledgers, features=list(NODE_FAMILIES), class_weight={"odd": 2}, **small
        ),
        GraphClassifier(learners=["trees"], **small),
        TransferClassifier(**small),
    ]
    for kind, model in zip(CASES + LATER_CASES, models, strict=True):
        labels = {row: ["even", "odd"][row % 2] for row in range(40)}
        model.fit(data_for(kind), labels | ({7: "lone"} if kind.endswith("table") else {}))
        shutil.rmtree(folder := FOLDER / f"format_{FORMAT}" / kind, ignore_errors=True)
        model.save(folder)
        (folder / ".graphshape.json").unlink()
        first = [model.predict_proba(data_for(kind, size))[:, 0] for size in (60, 44)]
        np.savetxt(folder.with_suffix(".txt"), np.concatenate(first), "%.6f")
        reasons = load(folder).explain(data_for(kind), 50).reasons
        reasons[["kind", "column", "over", "effect"]].to_csv(
            folder.with_suffix(".csv"), index=False, float_format="%.4f"
        )


if __name__ == "__main__":
    write()
