"""Writes docs/api.md from the signatures and docstrings. Run it after changing either."""

import inspect
from importlib import import_module
from pathlib import Path
from typing import Protocol

import graphshape

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
PACKAGES = [
    "",
    ".topology",
    ".structure",
    ".features",
    ".learners",
    ".scanning",
    ".evaluate",
    ".report",
    ".nn",
    ".datasets",
]
OPENING = """# API reference

Every public name, with its arguments and their defaults. `help(name)` explains each argument and
gives the shapes; [Library](library.md) has examples.
"""
METHODS = {
    "Graph": "from_edges from_networkx from_igraph from_pyg to_networkx to_igraph to_pyg to_scipy",
    "GraphSet": "from_edges with_labels",
    "NodeClassifier": "fit predict_proba predict score explain unfamiliar drift save",
    "GraphClassifier": "fit predict_proba predict score explain unfamiliar drift save",
    "TransferClassifier": "fit predict_proba predict score explain follow update save",
    "TRIGNN": "literal",
    "FeatureFamily": "fit transform describe",
    "Learner": "applies fit predict_proba attribute state from_state",
    "Diagrams": "of capped",
    "TIMR": "positive negative joint",
    "Alignment": "tensor",
}


def is_protocol_base(kind):
    return Protocol in kind.__bases__


def row(name, thing):
    arguments = ""
    if not (inspect.isclass(thing) and (issubclass(thing, Exception) or is_protocol_base(thing))):
        signature = inspect.signature(thing)
        own = [
            p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
        ]
        arguments = str(inspect.Signature(own))
    summary = " ".join(inspect.getdoc(thing).split("\n\n")[0].split()).replace("|", "\\|")
    return f"| `{name}{arguments}` | {summary} |"


def text():
    lines = [OPENING]
    for package in PACKAGES:
        module = import_module(graphshape.__name__ + package)
        lines += [f"## {module.__name__}", "", "| Name | What it is |", "|---|---|"]
        for name in module.__all__:
            lines.append(row(name, thing := getattr(module, name)))
            lines += [row(f"{name}.{m}", getattr(thing, m)) for m in METHODS.get(name, "").split()]
        if not package:
            lines += [
                "",
                "`TRIGNN` has `NodeClassifier`'s methods, and `SAGCN` has `GraphClassifier`'s.",
            ]
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(text(), "utf-8")
