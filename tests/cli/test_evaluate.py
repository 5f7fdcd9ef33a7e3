from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from graphshape.cli import app
from graphshape.datasets import cash_flows, payment_network

NODES = "evaluate nodes edges.csv --nodes nodes.csv --label role --out run "


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    network = payment_network(200)
    network.payments.to_csv("edges.csv", index=False)
    network.accounts.assign(
        role=network.roles.replace({"mule": "$x^$", "employer": "=1+1"}),
        part=np.resize(["train", "test"], 200),
        team=network.roles + np.resize(list("123"), 200),
        opened=pd.date_range("2026-01-01", periods=200).strftime("%d/%m/%Y"),
    ).to_csv("nodes.csv")
    return lambda command: CliRunner().invoke(app, command, catch_exceptions=False)


def test_the_users_split_scores_per_value_and_a_rerun(run, tmp_path):
    options = "--split-by PART --repeats 2 --method tri-gnn --ignore team --per region"
    result = run(NODES + options + " --ablation")
    assert "features 'months_open', 'region'." in result.stderr
    scores = pd.read_csv("run/scores.csv", index_col="model")
    assert f"{100 * scores['accuracy']['TRI-GNN']:.1f} +/-" in result.stdout
    tested = pd.read_csv("run/test_predictions.csv")
    assert tested["id"].tolist() == [f"A{number:06d}" for number in range(1, 200, 2)] * 2
    assert (tested["given"] == tested["predicted"]).mean() == pytest.approx(
        scores["accuracy"]["TRI-GNN"]
    )
    assert pd.read_csv("run/per_value.csv")["rows"].sum() == 100
    assert (tmp_path / "run" / "confusion.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "run" / "ablation.png").exists()
    run(NODES + options)
    assert not list((tmp_path / "run").glob("ablation.*"))


def test_a_column_that_splits_is_no_feature(run):
    # Each team holds one role, so as a feature it would give the label away.
    result = run(NODES + "--group-by team --folds 2 --features team,months_open")
    assert "features 'months_open'." in result.stderr
    assert pd.read_csv("run/scores.csv")["model"][:2].tolist() == ["blend", "TRI-GNN"]
    assert "Top cases" in Path("run/report.html").read_text("utf-8")


def test_graphs_by_time(run):
    flows = cash_flows(40, smallest=20, largest=25)
    flows.transfers.to_csv("flows.csv", index=False)
    flows.kinds.to_frame().assign(day=range(40, 0, -1)).to_csv("cases.csv")
    run(
        "evaluate graphs flows.csv --labels cases.csv --label kind --out run "
        "--time-by day --folds 3 --method sa-gcn"
    )
    assert set(pd.read_csv("run/test_predictions.csv")["id"]) == set(flows.kinds.index[:30])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--split-by region", "nodes.csv: Column 'region' holds"),
        ("--per city", "nodes.csv: There is no column 'city' (--per)"),
        ("--time-by region", "is not a date"),
        ("--attacked absent.csv", "no such file"),
    ],
)
def test_bad_input_gets_one_message_and_no_output(run, tmp_path, options, message):
    result = run(NODES + options)
    assert result.exit_code == 2
    assert message in result.stderr.splitlines()[-1]
    assert not (tmp_path / "run").exists()
