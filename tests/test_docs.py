import re
from pathlib import Path

import pytest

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
