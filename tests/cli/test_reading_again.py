"""`predict` reads as the fit did, and no command replaces what is not its own."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from graphshape import load
from graphshape.cli import app
from graphshape.datasets import payment_network

NETWORK = payment_network(120)
# In cents, so that all but one look like 1.250, which a file with tabs leaves unclear.
PAYMENTS = NETWORK.payments.assign(
    amount=np.clip(NETWORK.payments["amount"] * 100, 1000, 999_999).round(), currency="EUR"
)
PAYMENTS.loc[0, "amount"] = 5.5
NODES = "--nodes accounts.csv"


def run(command):
    return CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)


def write(table, name):
    text = table["amount"].map(lambda n: f"{n:,g}".translate(str.maketrans(",.", ".,")))
    table.assign(amount=text).to_csv(name, sep="\t", index=False, encoding="utf-16")


@pytest.fixture(scope="module", autouse=True)
def fitted(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("again"))
        write(PAYMENTS, "march.tsv")
        NETWORK.accounts.assign(role=NETWORK.roles[::2]).to_csv("accounts.csv", encoding="utf-16")
        fit = f"classify nodes march.tsv {NODES} --label role --encoding utf-16 --out run"
        assert run(fit).exit_code == 0
        yield


def scores(edges, options=""):
    result = run(f"predict run {edges} {NODES} --out scores.csv {options}")
    assert result.exit_code == 0, result.stderr
    return pd.read_csv("scores.csv")


def test_the_model_holds_the_resolved_options():
    reading = load("run").reading_
    assert (reading["source"], reading["weight"]) == (["sender"], ["amount"])
    assert (reading["label"], reading["rates"]) == ("role", {"EUR": 1})
    assert reading["conventions"]["amount"] == "comma"


def test_new_columns_and_unclear_numbers_change_nothing():
    april = PAYMENTS[1:]
    april.set_axis(["from", "to", "value", "ccy"], axis=1).to_parquet("other.parquet")
    write(april.assign(weight=1, source="web"), "april.tsv")
    pd.testing.assert_frame_equal(scores("april.tsv"), scores("other.parquet"))


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (PAYMENTS.assign(currency="JPY"), "no rate for 'JPY'"),
        (PAYMENTS.drop(columns="amount").assign(weight=2), "no column 'amount'"),
    ],
)
def test_other_amounts_are_refused(table, message):
    table.to_parquet("bad.parquet")
    result = run(f"predict run bad.parquet {NODES} --out bad.csv")
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_labelled_accounts_raise_no_alert():
    write(PAYMENTS[1:], "april.tsv")
    assert scores("april.tsv", "--top 20")["given"].count() == 60
    assert not pd.read_csv("scores-alerts.csv")["id"].isin(NETWORK.roles.index[::2]).any()
    assert scores("april.tsv", "--label ''")["given"].count() == 0


def test_no_output_replaces_an_input_or_another_commands_result():
    assert run("cut march.tsv --encoding utf-16 --by components --out groups.csv").exit_code == 0
    before = Path("groups.csv").read_bytes(), Path("run/predictions.csv").read_bytes()
    for command, message in {
        "cut groups.csv --by communities --out groups.csv": "an input",
        "embed 'group*.csv' --out run/../groups.csv": "an input",
        f"predict run march.tsv {NODES} --out run/predictions.csv": "a result of classify",
    }.items():
        result = run(command)
        assert (result.exit_code, message in result.stderr) == (2, True)
    assert (Path("groups.csv").read_bytes(), Path("run/predictions.csv").read_bytes()) == before


def test_classify_and_evaluate_keep_each_others_report():
    Path("ring.csv").write_text("from,to\n" + "".join(f"{n},{(n + 1) % 12}\n" for n in range(12)))
    Path("kinds.csv").write_text("id,kind\n" + "".join(f"{n},{'xyy'[n % 3]}\n" for n in range(12)))
    arguments = "nodes ring.csv --nodes kinds.csv --label kind --method tri-gnn --out both"
    said = run(f"evaluate {arguments} --test-share 0.5 --repeats 1").stderr
    assert "examples of 'x'" in said
    evaluation = Path("both/report.html").read_bytes()
    assert run(f"classify {arguments}").exit_code == 0
    assert Path("both/evaluation.html").read_bytes() == evaluation
    report = Path("both/report.html").read_bytes()
    assert "evaluation.html" in run(f"evaluate {arguments} --test-share 0.5 --repeats 1").stdout
    assert Path("both/report.html").read_bytes() == report != evaluation
