"""The commands on single transfers."""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from graphshape.cli import app
from graphshape.datasets import bank_ledger

LEDGER = bank_ledger(400, 60, 0.25, seed=2)
TABLE, TRUTH = LEDGER.transfers, LEDGER.transfer_truth
IS_NEW = TABLE["timestamp"] > "2026-02-12"
LABELLED = TABLE.assign(verdict=TRUTH.mask(IS_NEW))


def run(command, status=0):
    result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result.stdout if status == 0 else result.stderr


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("transfers"))
        patch.setattr("graphshape.learners.trees.MOST_TREES", 60)
        LABELLED.to_csv("ledger.csv", index=False)
        run("classify transfers ledger.csv --label verdict --top 30 --out run")
        yield


def test_rows_are_numbered_from_one_and_the_promise_holds():
    predictions, alerts = pd.read_csv("run/predictions.csv"), pd.read_csv("run/alerts.csv")
    assert predictions["id"].tolist() == list(range(1, len(TABLE) + 1))
    assert predictions["given"].isna().tolist() == IS_NEW.tolist()
    right = (TRUTH[alerts["id"] - 1] == "sar").mean()
    assert max(0.5, alerts["precision_low"].iloc[-1]) <= right <= alerts["precision_high"].iloc[-1]
    assert json.loads(Path("run/metrics.json").read_text())["job"] == "transfers"


def test_predict_repeats_the_scores_from_a_file_as_a_spreadsheet_saves_it():
    saved = LABELLED.rename(columns=str.upper).to_csv(index=False, sep=";").splitlines()
    Path("saved.csv").write_text("\n".join(["Export of March", "", *saved[:9], "", *saved[9:]]))
    run("predict run saved.csv --top 30 --out again.csv")
    before, after = (pd.read_csv(name)[IS_NEW] for name in ("run/predictions.csv", "again.csv"))
    pd.testing.assert_frame_equal(before, after, check_dtype=False)


def test_explain_lists_the_transfer_itself():
    number = pd.read_csv("run/alerts.csv")["id"][0]
    assert TABLE["reference"][number - 1] in run(f"explain run ledger.csv --for {number}")


def test_a_column_of_ids_and_a_row_without_a_counterparty():
    LABELLED.assign(receiver=TABLE["receiver"].mask(TABLE.index == 3)).to_csv(
        "gap.csv", index=False
    )
    run("predict run gap.csv --out gap-scores.csv")
    assert pd.read_csv("gap-scores.csv")["id"].tolist()[:5] == [1, 2, 3, 5, 6]
    run("classify transfers ledger.csv --label verdict --transfer-id reference --out named")
    assert pd.read_csv("named/predictions.csv")["id"].equals(TABLE["reference"])
    assert "is '" in run(f"explain named ledger.csv --for {TABLE['reference'].iloc[-1]}")


def test_evaluate_goes_forward_in_time():
    run("evaluate transfers ledger.csv --label verdict --folds 2 --out check")
    periods, tested = pd.read_csv("check/periods.csv"), pd.read_csv("check/test_predictions.csv")
    assert periods["start"].iloc[-1] > periods["end"].iloc[0]
    assert TABLE["timestamp"][tested["id"] - 1].min() > pd.Timestamp("2026-01-10")
    assert set(periods["model"]) == {"blend", "majority class", "amount alone", "own columns alone"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--label missing", "'missing'"),
        ("--label verdict --transfer-id sender", "--source"),
        ("--label verdict --transfer-id memo", "must be distinct"),
        ("--label verdict --format gexf", "--format"),
    ],
)
def test_bad_input(options, message):
    assert message in run(f"classify transfers ledger.csv {options} --out no", 2)
    assert not Path("no").exists()
