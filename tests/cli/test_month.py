"""Fit on one month, score the next, explain an alert."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from graphshape.cli import app
from graphshape.datasets import cash_flows, payment_network

MARCH, APRIL = payment_network(400), payment_network(300, seed=1)
APRILS = "march april.csv --nodes april_accounts.csv"


def run(command):
    return CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)


def branches(accounts, names):
    return accounts.assign(branch=np.resize(names, len(accounts)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    place = tmp_path_factory.mktemp("month")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(place)
        MARCH.payments.rename(columns={"amount": "paid"}).to_csv("march.csv", index=False)
        branches(MARCH.accounts, ["7", "8", "x"]).assign(role=MARCH.roles[::2]).to_csv(
            "accounts.csv"
        )
        APRIL.payments.rename(columns={"amount": "paid"}).to_csv("april.csv", index=False)
        branches(APRIL.accounts, ["7", "8"]).to_csv("april_accounts.csv")
        options = "--label role --weight paid --out march --top 20 --class MULE"
        (place / "said.txt").write_text(
            run(f"classify nodes march.csv --nodes accounts.csv {options}").stdout
        )
    return place


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def test_alerts_are_the_likeliest_unlabelled_rows_with_their_expected_precision(folder):
    alerts, table = pd.read_csv("march/alerts.csv"), pd.read_csv("march/predictions.csv")
    chances = table.loc[table["given"].isna(), "p_mule"].nlargest(20)
    assert alerts["probability"].tolist() == chances.tolist()
    assert alerts["expected_precision"].iloc[-1] == pytest.approx(chances.mean(), abs=0.2)
    expected, low, high = alerts.filter(like="precision").iloc[-1]
    assert low <= (MARCH.roles[alerts["id"]] == "mule").mean() <= high < low + 0.5
    assert f"expect {expected:.0%} to be right" in (folder / "said.txt").read_text()
    metrics = json.loads((folder / "march" / "metrics.json").read_text())
    assert metrics["estimate"]["covered"] == 1 - table["unfamiliar"].mean() > 0.9
    assert sum(member["weight"] for member in metrics["members"].values()) == pytest.approx(1)


def test_the_saved_model_repeats_the_fitted_predictions():
    run("predict march march.csv --nodes accounts.csv --out again.csv")
    first, again = (pd.read_csv(name) for name in ("march/predictions.csv", "again.csv"))
    assert first["given"].equals(again["given"])
    assert first[first["given"].isna()].equals(again[again["given"].isna()])


def test_a_new_month_is_scored_however_its_columns_are_spelled():
    result = run(f"predict {APRILS} --out scores.csv --top 5 --class mule")
    scores = pd.read_csv("scores.csv", index_col="id")
    assert (scores["predicted"] == APRIL.roles).mean() > 0.88
    assert scores["given"].isna().all()
    assert (
        pd.read_csv("scores-alerts.csv")["id"].tolist()
        == scores["p_mule"].nlargest(5).index.tolist()
    )
    assert "'branch is x'" in result.stdout
    assert re.search(r"'branch is 7' +1[67]%", result.stdout)  # still a category, not a number

    other = (
        branches(APRIL.accounts, ["7", "8"])
        .iloc[:, ::-1]
        .assign(role="mule", region=lambda t: t["region"].str.upper())
    )
    other.rename(columns=str.upper).to_csv("other.csv", sep=";")
    run("predict march april.csv --nodes other.csv --label '' --out other_scores.csv")
    assert pd.read_csv("other_scores.csv", index_col="id").equals(scores)


def test_labels_come_from_the_node_table_or_from_the_fit():
    branches(APRIL.accounts, ["new"]).assign(role=APRIL.roles[:50].str.upper()).to_csv("known.csv")
    run("predict march april.csv --nodes known.csv --label role --out known_scores.csv")
    assert pd.read_csv("known_scores.csv")["given"].dropna().tolist() == APRIL.roles[:50].tolist()
    branches(APRIL.accounts, ["new"]).assign(role="closed").to_csv("closed.csv")
    run("predict march april.csv --nodes closed.csv --out closed_scores.csv")
    assert set(pd.read_csv("closed_scores.csv")["given"]) == {"closed"}
    run(f"predict {APRILS} --same-ids --out same.csv")
    assert pd.read_csv("same.csv")["given"].dropna().tolist() == MARCH.roles[:300:2].tolist()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict march wei.csv --nodes april_accounts.csv", "wei.csv: The median amount is"),
        ("predict march april.csv --nodes short.csv", "short.csv: There is no column 'branch'"),
        ("predict march april.csv", "--nodes"),
        ("predict nowhere april.csv", "no saved model"),
        (f"predict {APRILS} --top 3 --class thief", "no class 'thief'"),
        (f"predict {APRILS} --graph case", "labels nodes"),
        ("rewire april.csv --add lots", "--add must be a quantile"),
        ("similar april.csv --weight paid --to nobody", "april.csv: There is no id 'nobody'"),
    ],
)
def test_bad_input_gets_one_message_and_no_output(folder, command, message):
    APRIL.payments.assign(paid=APRIL.payments["amount"] * 1e18).to_csv("wei.csv", index=False)
    APRIL.accounts.to_csv("short.csv")
    result = run(command + " --out refused.csv")
    assert result.exit_code == 2
    assert message in result.stderr.splitlines()[-1]
    assert not (folder / "refused.csv").exists()


def test_an_alert_is_explained_with_a_drawing(folder):
    alert = pd.read_csv("march/alerts.csv").iloc[0]
    said = run(f"explain march march.csv --nodes accounts.csv --for {alert['id']}").stdout
    assert f"'{alert['id']}' is 'mule' with probability {alert['probability']:.1%}" in said
    assert "Transfers that mattered" in said
    assert (folder / "march" / "explanation.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("method", ["auto", "sa-gcn"])
def test_the_same_path_for_whole_graphs(folder, method):
    flows = cash_flows(16, smallest=20, largest=25)
    flows.transfers.rename(columns={"case": "file"}).to_csv("flows.csv", index=False)
    flows.kinds[:12].rename_axis("file").to_csv("cases.csv")
    options = f"--labels cases.csv --label kind --method {method} --out graphs"
    run(f"classify graphs flows.csv --graph file {options}")
    flows.transfers[flows.transfers["case"] > "C00011"].to_csv("new.csv", index=False)
    run("predict graphs new.csv --graph case --out new_scores.csv")
    fitted, scored = (
        pd.read_csv(name).filter(like="p_") for name in ("graphs/predictions.csv", "new_scores.csv")
    )
    assert np.allclose(fitted[12:], scored, atol=1e-4)
    assert "Most similar" in run("explain graphs flows.csv --for C00013 --out case.svg").stdout
    assert b"<svg" in (folder / "case.svg").read_bytes()


def test_shape_without_labels():
    said = run("similar april.csv --weight paid --to A000003 --top 4 --out similar.csv").stdout
    assert all(name in said for name in pd.read_csv("similar.csv")["id"])
    run("embed april.csv --weight paid --out columns.csv.gz")
    sent = pd.read_csv("columns.csv.gz", index_col="id")["out_amount"]
    assert sent.to_dict() == pytest.approx(
        APRIL.payments.groupby("sender")["amount"].sum().reindex(sent.index, fill_value=0).to_dict()
    )
    run("rewire april.csv --weight paid --drop none --out changes.csv")
    assert set(pd.read_csv("changes.csv")["change"]) == {"added"}
