"""TRIGNN() on public node tasks, beside a GCN and a forest on the same splits.

Usage: node_accuracy.py [cora citeseer pubmed airports eth]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from common import DATA, print_header, print_row, run_command, spread
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split
from torch_geometric.nn import GCN

from graphshape import TRIGNN, read_graph
from graphshape.datasets import NodeTask, read_planetoid
from graphshape.features.encoding import TableEncoder
from graphshape.structure import flow_statistics

SEEDS = range(10)


def split(labels, share, seed):
    return train_test_split(labels, test_size=share, stratify=labels, random_state=seed)


def airports(seed):
    folder = DATA / "airports"
    files = folder / "usa-airports.edgelist", folder / "labels-usa-airports.txt"
    graph = read_graph(*files, label="label", undirected=True)
    rest, test = split(graph.labels, 0.2, seed)
    return NodeTask(graph, *split(rest, 15 / 80, seed), test)


def baseline_features(graph):
    """Words as shares of their row, as GCNs usually get them; without words, flow statistics."""
    if graph.features is None:
        flows = flow_statistics(graph)
        return TableEncoder.fit(flows)(flows)
    words = graph.features.toarray().astype(np.float32)
    return words / np.maximum(words.sum(axis=1, keepdims=True), 1e-9)


def forest(task, seed):
    rows, features = task.graph.ids.get_indexer, baseline_features(task.graph)
    model = RandomForestClassifier(300, random_state=seed, n_jobs=-1)
    model.fit(features[rows(task.train.index)], task.train)
    return model.score(features[rows(task.test.index)], task.test)


def gcn(task, seed):
    """Kipf and Welling's sizes; 200 epochs, of which validation picks one."""
    torch.manual_seed(seed)
    classes = pd.Index(task.train.unique())
    train, validation, test = (
        (task.graph.ids.get_indexer(part.index), torch.tensor(classes.get_indexer(part)))
        for part in (task.train, task.validation, task.test)
    )
    x = torch.tensor(baseline_features(task.graph))
    edges = torch.tensor(np.array(task.graph.symmetrised.tocoo().coords)).long()
    network = GCN(x.shape[1], 16, 2, len(classes), dropout=0.5, cached=True)
    optimiser, history = torch.optim.Adam(network.parameters(), 0.01, weight_decay=5e-4), []
    for _ in range(200):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network.train()(x, edges)[train[0]], train[1]).backward()
        optimiser.step()
        with torch.no_grad():
            guess = network.eval()(x, edges).argmax(1)
        history.append([(guess[rows] == y).float().mean() for rows, y in (validation, test)])
    return float(max(history, key=lambda scores: scores[0])[1])


def trignn(task, seed):
    model = TRIGNN(random_state=seed).fit(task.graph, task.train, task.validation)
    return model.score(task.graph, task.test)


def library_row(name, task_for):
    tasks = {seed: task_for(seed) for seed in SEEDS}
    models = trignn, gcn, forest
    print_row(name, *(spread([model(tasks[seed], seed) for seed in SEEDS]) for model in models))


def command_row(folder):
    """On the 70/30 split that comes with the data; the command sees only the 70."""
    edges, known, out = folder / "edges.csv", folder / "known.csv", folder / "run"
    columns = ["from", "to", "amount"]
    pd.read_csv(DATA / "eth_accounts" / "edges.csv.gz", dtype=str)[columns].to_csv(
        edges, index=False
    )
    nodes = pd.read_csv(DATA / "eth_accounts" / "nodes_train_test_split.csv.gz", dtype=str)
    labels = nodes.set_index("id")["label"].rename("kind")
    train, test = (labels[(nodes[part] == "True").to_numpy()] for part in ("is_train", "is_test"))
    graph, runs = read_graph(edges), []
    for seed in SEEDS:
        train.to_csv(known)
        options = "--nodes", known, "--label", "kind", "--out", out, "--seed", seed
        run_command("classify", "nodes", edges, "--method", "tri-gnn", *options)
        predicted = pd.read_csv(out / "predictions.csv", dtype=str, index_col="id")["predicted"]
        assert len(predicted) == graph.n_nodes
        others = (
            gcn(NodeTask(graph, *split(train, 0.2, seed), test), seed),
            forest(NodeTask(graph, train, None, test), seed),
        )
        runs.append([(predicted[test.index] == test).mean(), *others])
    print_row("eth_accounts, by the command", *map(spread, np.transpose(runs)))


def main(names):
    print_header("Data", "TRIGNN()", "GCN", "Random forest")
    for name in names:
        if name == "eth":
            with tempfile.TemporaryDirectory() as folder:
                command_row(Path(folder))
        elif name == "airports":
            library_row(name, airports)
        else:
            library_row(
                name, lambda _, name=name: read_planetoid(DATA / "planetoid" / f"{name}.npz")
            )


if __name__ == "__main__":
    main(sys.argv[1:] or ["cora", "citeseer", "pubmed", "airports", "eth"])
