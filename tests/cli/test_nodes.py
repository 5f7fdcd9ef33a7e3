import json
import subprocess
import sys

import pandas as pd
import pytest
from typer.testing import CliRunner

from graphshape.cli import app

EDGES = "from,to\n007,7\n7,=1+1\n=1+1,NA\nNA,007\n"
NODES = "id,kind\n007,[red]a\n7,=b\n=1+1,[red]a\nNA,\nalone,=b\n"


@pytest.fixture
def classify(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(edges=EDGES, nodes=NODES, options=""):
        for name, text in {"edges.csv": edges, "nodes.csv": nodes}.items():
            if text is not None:
                (tmp_path / name).write_text(text)
        command = f"classify nodes edges.csv --nodes nodes.csv --label kind --out run {options}"
        return CliRunner().invoke(app, command, catch_exceptions=False)

    return run


def test_predictions_cover_every_node_and_keep_text_as_text(classify, tmp_path):
    result = classify()
    assert result.exit_code == 0
    assert "[red]a" in result.stdout
    assert "source 'from'; target 'to'" in result.stderr
    written = (tmp_path / "run" / "predictions.csv").read_bytes()
    table = pd.read_csv(tmp_path / "run" / "predictions.csv", dtype={"id": str}, na_filter=False)
    assert table.columns.tolist() == [
        "id",
        "predicted",
        "confidence",
        "given",
        "unfamiliar",
        "p_=b",
        "p_[red]a",
    ]
    assert table["id"].tolist() == ["007", "7", "'=1+1", "NA", "alone"]
    assert table["given"].tolist() == ["[red]a", "'=b", "[red]a", "", "'=b"]
    assert table["confidence"].equals(table.filter(like="p_").max(axis=1))
    estimate = json.loads((tmp_path / "run" / "metrics.json").read_text())["estimate"]
    assert estimate["accuracy"] == (table["predicted"] == table["given"]).sum() / 4
    assert estimate["interval"][0] <= estimate["accuracy"] <= estimate["interval"][1]

    header, *rows = EDGES.splitlines()
    assert classify("\n".join([header, *reversed(rows)])).exit_code == 0
    assert (tmp_path / "run" / "predictions.csv").read_bytes() == written


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"edges": None}, "edges.csv: There is no such file"),
        ({"edges": "from,to\n"}, "edges.csv: The table is empty"),
        ({"options": "--weight fee"}, "edges.csv: There is no column 'fee' (--weight)"),
        ({"nodes": "id,type\n7,a\n"}, "nodes.csv: There is no column 'kind' (--label)"),
        ({"nodes": "id,kind\n7,a\n007,a\n"}, "nodes.csv, column 'kind': Every label is 'a'"),
        ({"nodes": "id,kind\n7,\n"}, "There are no labels"),
        ({"nodes": "id,kind\n7,a\n007,b\n7,b\n"}, "nodes.csv: '7' has conflicting labels"),
        ({"nodes": "id,kind\nx,a\ny,b\n"}, "None of the node table's ids"),
        ({"options": "--method sa-gcn"}, "--method for nodes must be"),
        ({"options": "--device cuda:99"}, "There is no GPU"),
        ({"options": "--jobs 0"}, "number of jobs"),
        ({"options": "--out edges.csv"}, "not a folder"),
    ],
)
def test_bad_input_gets_one_message_and_no_output(classify, tmp_path, inputs, message):
    result = classify(**inputs)
    assert result.exit_code == 2
    assert result.stderr.count("Error:") == 1
    assert message in result.stderr.splitlines()[-1]
    assert {path.name for path in tmp_path.iterdir()} <= {"edges.csv", "nodes.csv"}


def test_help_loads_neither_torch_nor_numba():
    command = [sys.executable, "-X", "importtime", "-m", "graphshape", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"torch", "numba", "pandas"}
