"""Every example in the manual runs, on small generated files under the names that it uses."""

import re
import shlex
import socket
import subprocess
import sys
import zipfile
from contextlib import ExitStack
from pathlib import Path

import api_page
import networkx as nx
import pandas as pd
import pytest
from typer.testing import CliRunner

from graphshape.cli import app
from graphshape.datasets import bank_ledger, cash_flows, payment_network
from graphshape.evaluate import studies

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"```(python|sh)\n(.*?)```", re.S)


def write_files(folder):
    network, flows = payment_network(100), cash_flows(16, 0, 20, 24)
    network.payments.to_csv(folder / "payments.csv", index=False)
    ledger = bank_ledger(100, prevalence=0.2)
    ledger.transfers.to_csv(folder / "ledger.csv", index=False)
    ledger.accounts.assign(status=ledger.reported(reviewed=30)).to_csv(folder / "reviews.csv")
    labels = ledger.reported(reviewed=30).sample(frac=1, random_state=0)
    days = pd.date_range("2026-03-01", "2026-04-30", len(labels)).date
    labels.to_frame().assign(reviewed=days).to_csv(folder / "dated.csv")
    reviewed = ledger.transfers.assign(status=ledger.transfer_truth[:700])
    reviewed[:900].to_csv(folder / "transfers.csv", index=False)
    reviewed[900:].to_csv(folder / "today.csv", index=False)
    (folder / "confirmed.csv").write_text(
        "graph,verdict\n" + "".join(f"{k},ring\n" for k in range(1, 7))
    )
    network.accounts.assign(role=network.roles[:70]).to_csv(folder / "accounts.csv")
    network.roles[:3].to_csv(folder / "suspects.csv")
    flows.transfers.to_csv(folder / "flows.csv", index=False)
    flows.kinds.to_csv(folder / "cases.csv")
    with zipfile.ZipFile(folder / "cases.zip", "w") as archive:
        for case, rows in flows.transfers.groupby("case"):
            archive.writestr(f"{case}.csv", rows.drop(columns="case").to_csv(index=False))
    parts = {"A": [f"{3 * g + 1}, {3 * g + 2 + g % 2}" for g in range(8)]}
    parts |= {"graph_indicator": [str(n // 3 + 1) for n in range(24)], "graph_labels": "12" * 4}
    with zipfile.ZipFile(folder / "PROTEINS.zip", "w") as archive:
        for name, lines in parts.items():
            archive.writestr(f"PROTEINS/PROTEINS_{name}.txt", "\n".join(lines))
    blogs = nx.barbell_graph(6, 0)
    nx.set_node_attributes(blogs, {node: node // 6 for node in blogs}, "value")
    nx.write_gml(blogs, folder / "polblogs.gml")
    buses = "".join(f"{n} {1 + n % 2} {n % 2} 1 0 0 1 1 0 138 1 1 1;\n" for n in range(1, 13))
    lines = "".join(f"{n} {n + 1} 0.1 0.1 0.{n} 0 0 0 0 0 1 -360 360;\n" for n in range(1, 12))
    (folder / "case118.m").write_text(f"mpc.bus = [\n{buses}];\nmpc.branch = [\n{lines}];\n")


def run_line(line, started):
    program, *arguments = shlex.split(line, comments=True)
    if program == "graphshape":
        result = CliRunner().invoke(app, arguments)
        assert result.exit_code == 0, f"{line}\n{result.stderr}{result.exception!r}"
    elif program == "dask":
        command = [sys.executable, "-m", "dask", *arguments, "--no-dashboard"]
        where = ["--dashboard-address", "127.0.0.1:0"]
        if arguments[0] == "worker":
            where += ["--host", "127.0.0.1", "--nworkers", "1"]
        process = started.enter_context(
            subprocess.Popen(command + where, stderr=subprocess.DEVNULL)
        )
        started.callback(process.terminate)
    else:  # .ci/run and .ci/install do these
        assert program in ("make", "pip")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(p.read_text("utf-8"))], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Less training, and one variant per study, still show that an example runs.
    monkeypatch.setattr(studies, "CHANNELS", ("degree",))
    monkeypatch.setattr(studies, "WIDTHS", (10,))
    monkeypatch.setattr("graphshape.nn.sa_training.FEWEST_STEPS_PER_EPOCH", 1)
    monkeypatch.setattr("graphshape.learners.trees.MOST_TREES", 40)
    write_files(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    names = {}
    with ExitStack() as started:
        for language, example in EXAMPLE.findall(page.read_text("utf-8")):
            example = example.replace("head:8786", address)
            if language == "python":
                exec(example, names)
            for line in example.splitlines() if language == "sh" else ():
                run_line(line, started)


def test_the_api_page_is_current():
    assert api_page.PAGE.read_text("utf-8") == api_page.text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / (name or page.name)
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
