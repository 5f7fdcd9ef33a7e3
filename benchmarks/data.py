"""The public data sets, and the splits that each is scored on."""

import json
import tarfile
import zipfile
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from common import DATA
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.model_selection import train_test_split

from graphshape import Graph, GraphSet, read_graph, read_graphs
from graphshape.datasets import cash_flows, read_amlworld, read_planetoid
from graphshape.evaluate import Split, make_splits
from graphshape.evaluate.attacks import add_fake_edges

RUNS = 10
CITATIONS = ["cora", "citeseer", "pubmed"]
GRIDS = ["case118", "case_ACTIVSg200", "case_ACTIVSg500", "case_ACTIVSg2000"]


@dataclass(frozen=True)
class Problem:
    """A graph or a set of graphs, its labels by id, and a split for each run."""

    data: Graph | GraphSet
    labels: pd.Series
    splits: list[Split]

    def on(self, data):
        return replace(self, data=data)


def drawn_splits(labels, train, validation):
    """Stratified, with the given shares; the rest is the test."""
    splits = []
    for seed in range(RUNS):
        share = train + validation
        seen, test = train_test_split(labels, train_size=share, stratify=labels, random_state=seed)
        parts = train_test_split(seen, train_size=train / share, stratify=seen, random_state=seed)
        splits.append(Split(*(part.index for part in (*parts, test))))
    return splits


def _undirected(edges, n_nodes, features=None):
    adjacency = sparse.coo_array((np.ones(len(edges)), tuple(edges.T)), shape=(n_nodes, n_nodes))
    return Graph(adjacency, features, directed=False)


def _stored_matrix(arrays, name):
    parts = tuple(arrays[f"{name}_{part}"] for part in ("data", "indices", "indptr"))
    return sparse.csr_array(parts, shape=tuple(arrays[f"{name}_shape"]))


def citations(name):
    """The public split, for every run."""
    path = DATA / "planetoid" / f"{name}.npz"
    task, labels = read_planetoid(path), pd.Series(np.load(path)["labels"])
    split = Split(task.train.index, task.validation.index, task.test.index)
    return Problem(task.graph, labels[labels >= 0], [split] * RUNS)


def without_features(problem):
    graph = problem.data
    return problem.on(Graph(graph.transfers, None, graph.ids, graph.directed))


def attacked_citations(name, attack):
    """Pro-GNN's largest component and split, under "metattack" at 25% or 100% "random" edges."""
    folder = DATA / "prognn"
    arrays = np.load(folder / "clean" / f"{name}.npz")
    adjacency = _stored_matrix(arrays, "adj")
    parts = connected_components(adjacency, directed=False)[1]
    kept = np.flatnonzero(parts == np.bincount(parts).argmax())
    edges = sparse.triu((adjacency + adjacency.T)[kept][:, kept], 1).astype(bool)
    if attack == "metattack":
        edges = sparse.load_npz(folder / "meta" / f"{name}_meta_adj_0.25.npz")
    graph = Graph(edges, _stored_matrix(arrays, "attr")[kept], directed=False)
    graph = add_fake_edges(graph, 1.0) if attack == "random" else graph
    rows = json.loads((folder / "splits" / f"{name}_prognn_splits.json").read_text())
    split = Split(*(pd.Index(rows[f"idx_{part}"]) for part in ("train", "val", "test")))
    return Problem(graph, pd.Series(arrays["labels"][kept]), [split] * RUNS)


def grid(name, charged_only=False):
    """Loads against generators, 10/20/70. `charged_only` gives the paper's branches and weights."""
    buses, branches = (pd.read_csv(DATA / "grids" / name / f"{t}.csv") for t in ("bus", "branch"))
    lines = branches.rename(columns={"fbus": "source", "tbus": "target", "b": "weight"})
    lines = lines[["source", "target", "weight"]]
    lines = lines[lines["weight"] != 0] if charged_only else lines.drop(columns="weight")
    buses = buses.set_index("bus_i")
    graph = Graph.from_edges(lines, buses[["Pd", "Qd", "Vm", "Va", "baseKV"]], directed=False)
    labels = buses["type"].clip(upper=2)
    return Problem(graph, labels, drawn_splits(labels, 0.1, 0.2))


def airports(name):
    folder = DATA / "airports"
    files = folder / f"{name}-airports.edgelist", folder / f"labels-{name}-airports.txt"
    graph = read_graph(*files, label="label", undirected=True)
    return Problem(graph, graph.labels, drawn_splits(graph.labels, 0.65, 0.15))


def heterophilous(name):
    """The ten splits that come with the data."""
    arrays = np.load(DATA / "heterophilous" / f"{name}.npz")
    labels = pd.Series(arrays["node_labels"])
    masks = zip(*(arrays[f"{part}_masks"] for part in ("train", "val", "test")), strict=True)
    splits = [Split(*(labels.index[mask] for mask in parts)) for parts in masks]
    graph = _undirected(arrays["edges"], len(labels), arrays["node_features"])
    return Problem(graph, labels, splits)


def amazon_photo():
    arrays = np.load(DATA / "amazon" / "amazon_electronics_photo.npz")
    graph = Graph(_stored_matrix(arrays, "adj"), _stored_matrix(arrays, "attr"), directed=False)
    labels = pd.Series(arrays["labels"])
    return Problem(graph, labels, drawn_splits(labels, 0.025, 0.025))


def amazon(name):
    """Computers or Photo, with the 60/20/20 split of Luo et al., for every run."""
    if name == "photo":
        problem, parts = amazon_photo(), np.load(DATA / "shchur" / "amazon_photo_split.npz")
        graph, labels, prefix = problem.data, problem.labels, ""
    else:
        parts, prefix = np.load(DATA / "shchur" / "amazon_computers.npz"), "split_"
        graph = Graph(_stored_matrix(parts, "adj"), _stored_matrix(parts, "attr"), directed=False)
        labels = pd.Series(parts["labels"])
    split = Split(*(pd.Index(parts[prefix + part]) for part in ("train", "valid", "test")))
    return Problem(graph, labels, [split] * RUNS)


def twitch():
    folder = DATA / "musae"
    labels = pd.read_csv(folder / "ENGB_target.csv", index_col="new_id")["mature"].sort_index()
    lists = json.loads((folder / "ENGB.json").read_text())
    places = np.array([(int(node), word) for node, words in lists.items() for word in set(words)])
    words = sparse.csr_array((np.ones(len(places)), tuple(places.T)))
    graph = _undirected(pd.read_csv(folder / "ENGB_edges.csv").to_numpy(), len(labels), words)
    return Problem(graph, labels, drawn_splits(labels, 0.1, 0.1))


def github():
    labels = pd.read_csv(DATA / "musae" / "git_target.csv", index_col="id")["ml_target"]
    graph = _undirected(pd.read_csv(DATA / "musae" / "git_edges.csv.gz").to_numpy(), len(labels))
    return Problem(graph, labels, drawn_splits(labels, 0.1, 0.1))


def eth_accounts():
    """Its own 70/30 split, with amounts but no times. A fifth of the 70 validates."""
    folder = DATA / "eth_accounts"
    graph = Graph.from_edges(pd.read_csv(folder / "edges.csv.gz")[["from", "to", "amount"]])
    nodes = pd.read_csv(folder / "nodes_train_test_split.csv.gz", index_col="id").dropna()
    parts = nodes["is_train"].map({True: "train", False: "test"})
    return Problem(graph, nodes["label"], make_splits(nodes["label"], repeats=RUNS, parts=parts))


def amlsim():
    """10/10/80, without the column `fraudStep`, which gives the label away."""
    name = "20K_fanin200cycle200"
    with tarfile.open(DATA / "amlsim" / f"{name}.tgz") as archive:
        nodes, transfers = (
            pd.read_csv(archive.extractfile(f"{name}/{table}.csv"))
            for table in ("nodes", "transactions")
        )
    nodes = nodes.set_index("nodeid")
    graph = Graph.from_edges(transfers, nodes[["init_balance"]])
    return Problem(graph, nodes["isFraud"], drawn_splits(nodes["isFraud"], 0.1, 0.1))


def graph_set(name):
    """TUDatasets have node labels but no attributes; phishing graphs, amounts but no times."""
    if name == "generated":
        flows = cash_flows()
        return GraphSet.from_edges(flows.transfers, "case", flows.kinds)
    if name == "amlworld":
        return read_amlworld(DATA / "amlworld" / "HI-Small_Patterns.txt")
    if not name.startswith("eth"):
        has_labels = not name.startswith(("IMDB", "COLLAB", "REDDIT"))
        return read_graphs(DATA / "tu" / f"{name}.zip", features="label" if has_labels else None)
    number = name[3]
    path = DATA / "eth_phishing" / f"Ethereum{number}_TN.zip"
    graphs = read_graphs(path, time="")
    with zipfile.ZipFile(path) as archive, archive.open(f"label{number}.Label") as file:
        labels = pd.read_csv(file, sep=r"\s+", names=["centre", "id", "kind"], dtype=str)
    if name.endswith("shares"):
        edges = graphs.edges
        edges["weight"] /= edges.groupby("graph")["weight"].transform("sum").replace(0, 1)
        graphs = GraphSet.from_edges(edges, "graph")
    return graphs.with_labels(labels.set_index("id")["kind"][graphs.ids])


def graphs(name):
    """Ten stratified folds."""
    found = graph_set(name)
    return Problem(found, found.labels, make_splits(found.labels, RUNS))
