"""`graphshape classify`."""

from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

from graphshape.errors import InputError, check_choice
from graphshape.graph.ids import check_classes
from graphshape.io import read_graph, read_graphs
from graphshape.io.output import check_writable, publish
from graphshape.io.table import FilePath, about
from graphshape.parallel import thread_count
from graphshape.progress import step
from graphshape.workflow.results import FILES, Result, result_of


def classify_nodes(
    edges: FilePath,
    nodes: FilePath,
    label: str,
    out: FilePath,
    method: str = "auto",
    seed: int = 0,
    jobs: int | None = None,
    device: str = "cpu",
    **reading: Any,
) -> Result:
    """Label every node, and write the results to `out`. `reading` goes to `read_graph`."""
    check_choice("--method for nodes", method, ("auto", "tri-gnn"))
    read = partial(read_graph, edges, nodes, label, **reading)
    settings = {"random_state": seed, "n_jobs": jobs, "device": device}
    return _classify("nodes", read, f"{nodes}, column {label!r}", out, settings)


def classify_graphs(
    edges: FilePath,
    graph: str | None,
    labels: FilePath | None,
    label: str | None,
    out: FilePath,
    method: str = "auto",
    adversarial: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    device: str = "cpu",
    **reading: Any,
) -> Result:
    """Label every graph, and write the results to `out`. `reading` goes to `read_graphs`."""
    check_choice("--method for graphs", method, ("auto", "sa-gcn"))
    read = partial(read_graphs, edges, graph, labels, label, **reading)
    settings = {"adversarial": adversarial, "random_state": seed, "n_jobs": jobs, "device": device}
    return _classify("graphs", read, labels or edges, out, settings)


def _classify(
    job: str, read: partial[Any], label_file: FilePath, out: FilePath, settings: dict[str, Any]
) -> Result:
    thread_count(settings["n_jobs"])
    check_writable(out, FILES)
    started = perf_counter()
    data = read()
    with about(label_file):
        if data.labels is None:
            raise InputError("There are no labels. Pass a table of them with --labels.")
        check_classes(data.labels)
    times = {"read": perf_counter() - started}

    step("Loading the model")
    from graphshape.models import SAGCN, TRIGNN  # late, so that bad input is refused sooner

    model = (TRIGNN if job == "nodes" else SAGCN)(**settings).fit(data)
    details = {
        "job": job,
        "method": "tri-gnn" if job == "nodes" else "sa-gcn",
        "settings": model.get_params() | {"reading": read.keywords},
        "chosen": model.choices_,
        "times": times | {"fit": perf_counter() - started - times["read"]},
    }
    result = result_of(
        Path(out), data.ids, data.labels, model.classes_, model.out_of_fold_, details
    )
    publish(out, result.files())
    return result
