"""On a real cluster of two worker processes, on this machine."""

import os
import signal
import socket
import time

import dask
import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from numpy.testing import assert_array_equal
from typer.testing import CliRunner

import graphshape as gs
from graphshape import structure, topology
from graphshape.cli import app
from graphshape.datasets import cash_flows, payment_network
from graphshape.evaluate import evaluate, make_splits
from graphshape.runtime import remote
from graphshape.runtime.parallel import map_jobs

LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


@pytest.fixture(scope="module")
def workers():
    with LocalCluster(n_workers=2, memory_limit=0, **LOCAL) as started:
        yield started


@pytest.fixture
def both(workers, monkeypatch):
    """Gives `work()` on threads and on the cluster, having seen that the cluster did some of it."""
    tasks, original = [], remote.Cluster.map

    def counted(self, work, chunks, *rest):
        tasks.extend(chunks)
        return original(self, work, chunks, *rest)

    monkeypatch.setattr(remote.Cluster, "map", counted)

    def run(work):
        here = work()
        tasks.clear()
        with gs.cluster(workers.scheduler_address):
            there = work()
        assert len(tasks) > 1
        return here, there

    return run


def test_diagrams_and_search_equal_the_threaded_ones(both):
    graph = gs.Graph.from_edges(payment_network(2200).payments)
    for dimension in (1, 0):
        here, there = both(
            lambda d=dimension: topology.ego_diagrams(graph, 2, "degree", d, max_size=30)
        )
        assert_array_equal(here.points, there.points), assert_array_equal(here.shapes, there.shapes)
    diagrams, pairs = here, np.random.default_rng(0).integers(2000, size=(2, 40_000))
    assert_array_equal(*both(lambda: topology.nearest(diagrams, 3)))
    assert_array_equal(*both(lambda: topology.paired(diagrams, *pairs)))
    assert_array_equal(*both(lambda: np.concatenate(topology.within(diagrams, 4)[0][:99])))


def test_alignment_equals_the_threaded_one(both):
    graphs = gs.GraphSet.from_edges(cash_flows(600, 0, 20, 25).transfers, "case")
    assert_array_equal(*both(lambda: structure.align(graphs, width=5).tensor()))


@pytest.mark.parametrize(
    "model",
    [gs.NodeClassifier(folds=3), gs.TRIGNN(folds=2, epochs=10), gs.SAGCN(folds=2, epochs=1)],
)
def test_folds_equal_the_threaded_ones(both, model):
    network, flows = payment_network(120), cash_flows(16, 0, 20, 25)
    data, labels = gs.Graph.from_edges(network.payments), network.roles[::2]
    if isinstance(model, gs.SAGCN):
        data, labels = gs.GraphSet.from_edges(flows.transfers, "case"), flows.kinds
    model.set_params(random_state=0)
    assert_array_equal(*both(lambda: model.fit(data, labels).out_of_fold_))
    assert model.predict_proba(data[:3] if isinstance(model, gs.SAGCN) else data).shape[1] == 4


def test_a_sweep_equals_the_threaded_one_and_sends_the_data_once(both, monkeypatch):
    flows, sent = cash_flows(16, 0, 20, 25), []
    graphs = gs.GraphSet.from_edges(flows.transfers, "case", flows.kinds)
    monkeypatch.setattr(gs.GraphSet, "__getstate__", lambda own: sent.append(1) or vars(own))
    options = {"model": gs.SAGCN(epochs=1), "studies": ["sweep"]}
    splits = make_splits(graphs.labels, test_share=0.25, repeats=1)
    pd.testing.assert_frame_equal(
        *both(lambda: evaluate(graphs, splits=splits, **options).tables["runs"])
    )
    assert len(sent) == 1


def test_results_stand_when_a_worker_dies_midway(workers, monkeypatch):
    graph, original, killed = (
        gs.Graph.from_edges(payment_network(6000).payments),
        remote.Cluster.map,
        [],
    )

    def with_a_death(self, work, chunks, send):
        def kill(number, result):
            if not killed:
                killed.append(min(self.client.run(os.getpid).values()))
                os.kill(killed[0], signal.SIGKILL)

        return original(self, work, chunks * 20, send, kill)[-len(chunks) :]

    monkeypatch.setattr(remote.Cluster, "map", with_a_death)
    with gs.cluster(workers.scheduler_address):
        there = topology.ego_diagrams(graph, dimension=1)
    here = topology.ego_diagrams(graph, dimension=1)
    assert killed
    assert_array_equal(here.points, there.points), assert_array_equal(here.shapes, there.shapes)


def test_the_command_uses_the_cluster_and_leaves_nothing_there(workers, tmp_path):
    payment_network(2200).payments.to_csv(edges := tmp_path / "edges.csv", index=False)
    before = workers.scheduler.n_tasks
    for name, where in (("here", []), ("there", ["--scheduler", workers.scheduler_address])):
        arguments = ["embed", str(edges), "--out", str(tmp_path / name), *where]
        assert CliRunner().invoke(app, arguments).exit_code == 0
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()
    assert workers.scheduler.n_tasks > before
    assert not any(name.startswith("graphshape") for name in workers.scheduler.worker_plugins)


def test_an_unreachable_scheduler_is_a_clear_error(monkeypatch, tmp_path):
    monkeypatch.setattr(remote, "SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as unused:  # bound, so that nothing else has the port, but deaf
        unused.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{unused.getsockname()[1]}", "smoke://signals"):
            arguments = ["embed", "edges.csv", "--out", str(tmp_path / "x"), "--scheduler", address]
            result = CliRunner().invoke(app, arguments)
            assert result.exit_code == 2 and "No Dask scheduler answers" in result.stderr


def test_a_cluster_without_workers_is_a_clear_error(monkeypatch):
    monkeypatch.setattr(remote, "SECONDS_TO_WAIT_FOR_WORKERS", 0.2)
    with (
        LocalCluster(n_workers=0, **LOCAL) as empty,
        pytest.raises(gs.InputError, match="has no workers"),
        gs.cluster(empty.scheduler_address),
    ):
        pass


def test_a_scheduler_that_stops_midway_is_a_clear_error():
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
        LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOCAL) as brief,
        pytest.raises(gs.InputError, match="was lost"),
        gs.cluster(brief.scheduler_address),
    ):
        map_jobs(time.sleep, [0, 1, 1], None, 1, (), lambda *_: brief.sync(brief.scheduler.close))
