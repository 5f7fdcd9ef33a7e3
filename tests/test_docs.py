import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from graphshape.cli import app
from graphshape.datasets import payment_network
from graphshape.workflow import demo

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("page", ["README.md", "docs/library.md", "docs/evaluate.md"])
def test_examples_run_on_the_demo_files(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(demo, "N_GRAPHS", 24)
    monkeypatch.setattr(demo, "classify_nodes", lambda *_, **__: None)
    monkeypatch.setattr(demo, "classify_graphs", lambda *_, **__: None)
    demo.demo_nodes(tmp_path, 0), demo.demo_graphs(tmp_path, 0)
    names = {}
    for example in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S):
        exec(example, names)
    assert names["graph"].n_nodes == 2000


def test_the_analysts_commands_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    network = payment_network(100)
    network.payments.to_csv("payments.csv", index=False)
    network.accounts.assign(role=network.roles[::2]).to_csv("accounts.csv")
    commands = re.findall(r"(?m)^graphshape (.*)", (ROOT / "docs/analyst.md").read_text("utf-8"))
    assert [CliRunner().invoke(app, command).exit_code for command in commands] == [0] * 4
