"""A ledger with some reported rings and some cleared accounts, through the commands."""

import json
import re
import shlex

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from graphshape.cli import app
from graphshape.datasets import bank_ledger

LEDGER = bank_ledger(1200, 60, 0.1, seed=3)
LABELS = LEDGER.reported(0.6, 150)
READ = "ledger.csv --nodes accounts.csv"


def run(command):
    return CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    place, days = (
        tmp_path_factory.mktemp("bank"),
        np.resize(np.arange(30, 60), len(LEDGER.accounts)),
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(place)
        LEDGER.transfers.to_csv("ledger.csv", index=False)
        accounts = LEDGER.accounts.assign(status=LABELS)
        accounts.to_csv("accounts.csv")
        accounts.assign(seen=pd.Timestamp("2026-01-01") + pd.to_timedelta(days, "D")).to_csv(
            "dated.csv"
        )
        said = run(f"classify nodes {READ} --label status --top 40 --out run").stdout
        (place / "said.txt").write_text(said)
    return place


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def test_the_promise_holds_and_is_the_headline(folder):
    alerts, metrics = (
        pd.read_csv("run/alerts.csv"),
        json.loads((folder / "run/metrics.json").read_text()),
    )
    true, last = (LEDGER.truth[alerts["id"]] == "sar").mean(), alerts.iloc[-1]
    assert 0.5 < true <= last["precision_high"] and last["precision_low"] <= true
    assert metrics["estimate"]["ranking"]["precision"] == pytest.approx(
        last["expected_precision"], abs=0.01
    )
    said = (folder / "said.txt").read_text()
    assert "Average precision is" in said and "of the time" not in said


def test_a_reason_lists_its_transfers_as_the_ledger_has_them():
    said = run(
        f"explain run {READ} --class sar --for {pd.read_csv('run/alerts.csv')['id'][0]}"
    ).stdout
    listed = re.findall(
        r"(\w+) -> (\w+): ([\d,.]+) EUR, (.*), reference (\w+)",
        said.partition("Transfers behind")[2],
    )
    assert len(listed) > 1
    for sender, receiver, amount, time, reference in listed:
        row = LEDGER.transfers.set_index("reference").loc[reference]
        expected = row[["sender", "receiver", "amount", "timestamp"]].tolist()
        assert [sender, receiver, float(amount.replace(",", "")), pd.Timestamp(time)] == expected


def test_as_of_gives_what_the_earlier_file_gave():
    LEDGER.transfers[LEDGER.transfers["timestamp"] < "2026-02-10"].to_csv("early.csv", index=False)
    run(f"predict run {READ} --as-of 2026-02-09 --window 30d --out one.csv")
    run("predict run early.csv --nodes accounts.csv --as-of 2026-02-09 --window 30d --out two.csv")
    run(f"predict run {READ} --out all.csv --prevalence 0.01")
    one, two, whole = (pd.read_csv(f"{name}.csv") for name in ("one", "two", "all"))
    assert one.equals(two)
    assert whole.loc[whole["given"].isna(), "p_sar"].mean() == pytest.approx(0.01, rel=0.4)


def test_classify_by_time_leaves_out_later_labels_and_predicts_every_row():
    options = "--label status --time-by seen --as-of 2026-02-20 --method tri-gnn --out timed"
    result, table = (
        run(f"classify nodes ledger.csv --nodes dated.csv {options}"),
        pd.read_csv("timed/predictions.csv"),
    )
    known = pd.read_csv("dated.csv").query("seen <= '2026-02-20'")["status"].count()
    assert f"Left out {len(LABELS) - known} labels" in result.stderr
    assert table["given"].count() == known and table["confidence"].notna().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--prevalence 2", "between 0 and 1"),
        ("--window month", "such as 30d"),
        ("--group-by ring", "'ring'"),
        ("--method tri-gnn --text-model any", "--method auto"),
    ],
)
def test_a_bad_option_is_named(options, message):
    result = run(f"classify nodes {READ} --label status --out bad {options}")
    assert result.exit_code == 2 and message in result.stderr
