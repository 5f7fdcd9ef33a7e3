"""Fits among other code: its threads, its settings of torch, and labels in its own forms."""

import os
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.exceptions import NotFittedError
from torch_geometric.data import HeteroData
from torch_geometric.utils import from_networkx

from graphshape import SAGCN, TRIGNN, Graph, GraphClassifier, InputError, NodeClassifier, load
from graphshape.runtime.native import lightgbm_with

GRAPHS = [make(n) for n in range(4, 12) for make in (nx.path_graph, nx.cycle_graph)]
KINDS = [0, 1] * 8
CLUB = nx.karate_club_graph()
SIDES = {node: int(club == "Officer") for node, club in CLUB.nodes(data="club")}
WORDS = Graph(nx.to_scipy_sparse_array(CLUB), np.random.default_rng(0).random((34, 120)) < 0.05)


def fit_both():
    nodes = NodeClassifier(folds=2, random_state=0).fit(WORDS, SIDES)
    graphs = GraphClassifier(folds=2, random_state=0).fit(GRAPHS, KINDS)
    alone = TRIGNN(epochs=3, folds=2, random_state=0).fit(WORDS, SIDES)
    for model, data in ((nodes, WORDS), (graphs, GRAPHS), (alone, WORDS)):
        model.explain(data, 0)
    return np.vstack([model.probabilities_ for model in (nodes, graphs, alone)])


@pytest.fixture(scope="module")
def usual():
    return fit_both()


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_the_callers_torch_settings_change_nothing_and_stay(usual, mode):
    threads, filters = torch.get_num_threads(), list(warnings.filters)
    torch.set_default_dtype(torch.float64)
    torch.set_num_threads(3)
    try:
        with mode():
            np.testing.assert_array_equal(fit_both(), usual)
            assert not torch.is_grad_enabled()
        with ThreadPoolExecutor(1) as pool:
            assert pool.submit(torch.get_num_threads).result() == torch.get_num_threads() == 3
        assert warnings.filters == filters
    finally:
        torch.set_default_dtype(torch.float32)
        torch.set_num_threads(threads)


def test_a_seed_repeats_among_threads():
    graphs = [nx.gnp_random_graph(12, 0.3, seed) for seed in range(120)]

    def opinions(_):
        model = GraphClassifier(shape=False, adversarial=False, folds=2, random_state=0, n_jobs=1)
        return model.fit(graphs, [0, 1, 2] * 40).members_["log_loss"].tolist()

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(opinions, range(3))) == [opinions(0)] * 3


def test_lightgbm_never_runs_with_two_thread_counts_at_once():
    running, seen = [], []

    def call(wanted):
        with lightgbm_with(wanted) as (_, threads):
            running.append(threads)
            time.sleep(0.002)
            seen.append(set(running))
            running.remove(threads)

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(call, [1, 2, 3] * 10))
    assert max(map(len, seen)) == 1


FORKED = """
import multiprocessing, torch
import graphshape as gs
network = gs.datasets.payment_network(100)
graph = gs.Graph.from_edges(network.payments, network.accounts)

def fit(n_jobs):
    return len(gs.NodeClassifier(n_jobs=n_jobs, folds=2).fit(graph, network.roles).predict(graph))

fit(2)
torch.set_num_threads(2)
torch.ones(1 << 20).softmax(0).exp()  # starts OpenMP's threads, which a fork does not copy
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(pool.map_async(fit, [1, 2]).get(120))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not fork by choice")
def test_a_forked_child_can_fit():
    env = {name: value for name, value in os.environ.items() if "NUM_THREADS" not in name}
    said = subprocess.run([sys.executable, "-c", FORKED], env=env, capture_output=True, text=True)
    assert said.stdout == "[100, 100]\n"


def quick_sagcn():
    return SAGCN(width=5, epochs=2, folds=1, random_state=0)


@pytest.mark.parametrize(
    "y",
    [
        torch.tensor(KINDS),
        torch.tensor(KINDS)[:, None],
        list(torch.tensor(KINDS)),
        np.array(KINDS)[:, None],
        pd.DataFrame({"kind": KINDS}),
    ],
)
def test_labels_as_tensors_and_columns(y):
    assert quick_sagcn().fit(GRAPHS, y).labels_.tolist() == KINDS


def with_y(y):
    data = from_networkx(nx.cycle_graph(6))
    data.y = y
    return data


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda: TRIGNN().fit(with_y(torch.eye(6).long()[:, :2])), "one label"),
        (lambda: TRIGNN().fit(GRAPHS[0], {0: ["a"], 1: ["a", "b"]}), "one label"),
        (lambda: SAGCN().fit(GRAPHS, np.eye(16)[:, :2]), "one label"),
        (lambda: SAGCN().fit([with_y(torch.ones(1, 3))] * 4), "one label"),
        (lambda: TRIGNN().fit(with_y(torch.linspace(0, 1, 6))), "regression"),
        (lambda: TRIGNN().fit(CLUB, {n: f"{n / 7:.2f}" for n in CLUB}), "regression"),
        (lambda: TRIGNN().fit(HeteroData(), {}), "to_homogeneous"),
    ],
)
def test_labels_that_are_no_classes_are_refused(fit, message):
    with pytest.raises(InputError, match=message):
        fit()


def test_an_attribute_that_restates_the_labels_is_no_feature():
    network = CLUB.copy()
    for node, side in SIDES.items():
        network.nodes[node].update(table=2 * side + node % 2, age=node % 5)
    model = TRIGNN(epochs=2, folds=1).fit(network, {n: SIDES[n] for n in range(24)})
    assert model.schema_.node_columns == ["age"]


@pytest.mark.parametrize("method", ["unfamiliar", "drift"])
def test_an_unfitted_model_says_so(method):
    with pytest.raises(NotFittedError):
        getattr(NodeClassifier(), method)(CLUB)


def test_rows_that_lack_the_labelled_ones_attributes_are_unfamiliar(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))
    table[150:] = table[:1] = np.nan
    graph = Graph(nx.to_scipy_sparse_array(nx.cycle_graph(200)), table)
    TRIGNN(epochs=2, folds=1).fit(graph, {n: n % 2 for n in range(100)}).save(tmp_path / "model")
    unfamiliar = load(tmp_path).unfamiliar(graph)
    assert unfamiliar[150:].all()
    assert unfamiliar[100:150].mean() < 0.2
