"""The analyst's path from a bare ledger: scan, label some groups or accounts, and rank the rest."""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from graphshape.cli import app
from graphshape.datasets import bank_ledger

LEDGER = bank_ledger(900, 60, 0.12, seed=5)
IS_MEMBER = LEDGER.truth == "sar"
REPORTED = LEDGER.reported(0.5, 0)


def run(command, status=0):
    result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result.stdout if status == 0 else result.stderr


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    place = tmp_path_factory.mktemp("scan")
    LEDGER.transfers.to_csv(place / "ledger.csv", index=False)
    REPORTED.to_csv(place / "reported.csv")
    run(f"scan {place}/ledger.csv --out {place}/scan --top 60")
    return place


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr("graphshape.learners.trees.MOST_TREES", 60)


def test_scan_writes_its_three_tables():
    rings, accounts, groups = (
        pd.read_csv(f"scan/{n}.csv") for n in ("rings", "accounts", "groups")
    )
    assert ",".join(rings) == "graph,score,typology,accounts,transfers,amount,start,end"
    assert ",".join(accounts) == "id,score,graph,reasons"
    assert ",".join(groups) == "graph,source,target,weight,time"
    assert rings["graph"].tolist() == list(range(1, 61)) and rings["score"].is_monotonic_decreasing
    totals = groups.groupby("graph")["weight"].sum()
    assert totals.to_numpy() == pytest.approx(rings["amount"].to_numpy())
    assert IS_MEMBER[accounts["id"].head(50)].mean() > 0.9
    run("cut ledger.csv --by flows --out flows.csv")
    pd.testing.assert_frame_equal(pd.read_csv("flows.csv")[list(groups)][: len(groups)], groups)


def test_groups_with_a_few_confirmed_ones_go_into_classify_graphs():
    groups = pd.read_csv("scan/groups.csv")
    is_ring = groups["source"].map(IS_MEMBER).groupby(groups["graph"]).mean() > 0.9
    confirmed = is_ring[is_ring].index[::2]
    pd.DataFrame({"graph": confirmed, "verdict": "ring"}).to_csv("confirmed.csv", index=False)
    said = run(
        "classify graphs scan/groups.csv --labels confirmed.csv --label verdict --top 5 --out g"
    )
    scores = pd.read_csv("g/predictions.csv", index_col="id")["p_ring"].drop(confirmed)
    assert "should hold" in said and roc_auc_score(is_ring[scores.index], scores) > 0.7


def test_one_class_is_ranked_and_only_recall_is_stated():
    read = "ledger.csv --nodes reported.csv"
    said = run(f"classify nodes {read} --label status --top 40 --out run")
    alerts, predictions = pd.read_csv("run/alerts.csv"), pd.read_csv("run/predictions.csv")
    hits, last = IS_MEMBER[alerts["id"]].sum(), alerts.iloc[-1]
    assert hits >= 28 and not alerts["id"].isin(REPORTED.index).any()
    assert last["recall_low"] < hits / (IS_MEMBER.sum() - len(REPORTED)) < last["recall_high"]
    assert alerts["expected_precision"].isna().all() and predictions["predicted"].isna().all()
    assert predictions["given"].count() == len(REPORTED)
    metrics = json.loads(Path("run/metrics.json").read_text(), parse_constant=pytest.fail)
    assert metrics["given"] == {"sar": len(REPORTED)} and "accuracy" not in metrics["estimate"]
    assert (
        "are right (" not in said
        and "labelled &#39;unlabelled" not in Path("run/report.html").read_text()
    )

    share = IS_MEMBER.drop(REPORTED.index).mean()
    run(f"predict run {read} --top 40 --prevalence {share} --out next.csv")
    again = pd.read_csv("next-alerts.csv")
    assert again["id"].tolist() == alerts["id"].tolist()
    # A handful of held-out rings, each scored without its own kind, makes the promise err low.
    assert 0.5 < again["expected_precision"].iloc[-1] <= hits / 40
    assert "only a score" in run(f"explain run {read} --for {alerts['id'][0]}")


def test_with_every_row_labelled_the_alerts_are_the_doubted_labels():
    ids = pd.RangeIndex(120)
    pd.DataFrame({"source": ids, "target": (ids + 1) % 120}).to_csv("loop.csv", index=False)
    table = pd.DataFrame({"id": ids, "height": ids % 2 * 10 + ids % 3, "kind": ids % 2})
    table.loc[[7, 50], "kind"] = 0, 1
    table.to_csv("all.csv", index=False)
    assert "doubts" in run("classify nodes loop.csv --nodes all.csv --label kind --top 2 --out all")
    alerts = pd.read_csv("all/alerts.csv").sort_values("id")
    assert alerts[["id", "given", "predicted"]].to_numpy().tolist() == [[7, 0, 1], [50, 1, 0]]


def test_bad_input_gets_one_message_and_writes_nothing(folder):
    REPORTED.head(2).to_csv("two.csv")
    assert "only 2" in run("classify nodes ledger.csv --nodes two.csv --label status --out no", 2)
    assert "--window must be" in run("scan ledger.csv --window 3 --out no", 2)
    assert not (folder / "no").exists()
    command = "classify nodes ledger.csv --nodes reported.csv --label status --out scan"
    assert "result of scan" in run(command, 2)


def test_a_ledger_with_no_group_still_gets_its_files():
    pd.DataFrame({"source": ["a"], "target": ["b"]}).to_csv("one.csv", index=False)
    assert "no group" in run("scan one.csv --out one")
    assert pd.read_csv("one/rings.csv").empty and len(pd.read_csv("one/accounts.csv")) == 2
