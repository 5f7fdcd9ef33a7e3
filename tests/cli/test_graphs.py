import json

import pandas as pd
import pytest
from typer.testing import CliRunner

from graphshape import read_graphs
from graphshape.cli import app

# Twenty components that collect or pay out.
LEDGER = "from,to,amount,date\n" + "".join(
    f"h{n},{n}.{leaf},{leaf + 1},2026-01-0{leaf + 1}\n" if n % 2 else f"{n}.{leaf},h{n},2.125,\n"
    for n in range(20)
    for leaf in range(4)
)
FLOWS = "case,from,to\nx,a,b\ny,a,a\nz,b,c\n"
CLASSIFY = "classify graphs flows.csv --labels cases.csv --label kind --out run"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write_and_run(command, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text)
        return CliRunner().invoke(app, command, catch_exceptions=False)

    return write_and_run


def test_from_a_ledger_to_labelled_graphs(run, tmp_path):
    accounts = "".join(f"h{n}\n" for n in range(20))
    result = run(
        "cut ledger.csv --by ego --accounts list.csv --out flows.csv",
        ledger=LEDGER + "0.0,1.0,5,\n",
        list=accounts,
    )
    assert "Wrote 20 graphs of 5 to 5 nodes, in 80 rows" in result.stdout
    assert "1 transfers fell between" in result.stdout
    assert read_graphs("flows.csv")[1].edges.iloc[0].tolist() == ["h1", "1.0", 1, 1767225600]

    kinds = pd.Series(["in", "out"] * 10, accounts.split())
    cases = "account,kind\nabsent,in\n" + kinds[:14].to_csv(header=False)
    result = run(CLASSIFY + " --graph graph", cases=cases)
    assert "not there: 'absent'" in result.stderr
    table = pd.read_csv("run/predictions.csv", index_col="id")
    assert table["predicted"].to_dict() == kinds.to_dict()
    assert table["given"].count() == 14
    assert json.loads((tmp_path / "run" / "metrics.json").read_text())["estimate"]["accuracy"] == 1


@pytest.mark.parametrize("by", ["components", "communities"])
def test_cut_keeps_every_transfer_of_separate_groups(run, by):
    result = run(f"cut ledger.csv --by {by} --out flows.csv.gz", ledger=LEDGER)
    assert "0 transfers fell between" in result.stdout
    assert read_graphs("flows.csv.gz").sizes.tolist() == [5] * 20


@pytest.mark.parametrize("text", ["ann\ncy\n", "who\nann\ncy\n", "name,id\nx,ann\ny,cy\n"])
def test_a_list_of_accounts_loses_no_first_line(run, text):
    run(
        "cut ledger.csv --by ego --accounts list.csv --out flows.csv",
        ledger="from,to\nann,bo\ncy,di\n",
        list=text,
    )
    assert read_graphs("flows.csv").ids.tolist() == ["ann", "cy"]


@pytest.mark.parametrize(
    ("command", "cases", "message"),
    [
        (CLASSIFY, "case,kind\nx,a\ny,b\nx,b\n", "cases.csv: 'x' has conflicting labels"),
        (CLASSIFY, "case,kind\np,a\nq,b\n", "cases.csv: None of its ids ('p', 'q')"),
        (CLASSIFY, "case,kind\nx,a\ny,a\n", "cases.csv: Every label is 'a'"),
        (CLASSIFY + " --graph ring", "case,kind\nx,a\n", "flows.csv: There is no column 'ring'"),
        (CLASSIFY + " --method tri-gnn", "", "--method for graphs"),
        ("classify graphs flows.csv --out run", "", "--labels"),
        ("cut flows.csv --by ego --out run", "", "--accounts"),
        ("cut flows.csv --by components --out flows.csv", "", "will not be replaced"),
    ],
)
def test_bad_input_gets_one_message_and_no_output(run, tmp_path, command, cases, message):
    result = run(command, flows=FLOWS, cases=cases)
    assert result.exit_code == 2
    assert message in result.stderr.splitlines()[-1]
    assert {path.name for path in tmp_path.iterdir()} == {"flows.csv", "cases.csv"}


def test_a_model_of_a_tudataset_scores_it_again(run, tmp_path):
    (tmp_path / "set").mkdir()
    texts = {"A": "1, 2\n2, 1\n3, 4\n4, 3\n4, 5\n5, 4\n", "graph_indicator": "1\n1\n2\n2\n2\n"}
    for name, text in (
        texts | {"graph_labels": "0\n1\n", "node_labels": "0\n1\n0\n1\n1\n"}
    ).items():
        (tmp_path / "set" / f"T_{name}.txt").write_text(text)
    run("classify graphs set --out run")
    assert run("predict run set --out again.csv").exit_code == 0
    assert pd.read_csv("again.csv")["id"].tolist() == [1, 2]
