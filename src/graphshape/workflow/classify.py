"""`graphshape classify`."""

from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

from graphshape.errors import InputError
from graphshape.graph.ids import check_classes
from graphshape.io import read_graph, read_graphs
from graphshape.io.output import check_writable, publish
from graphshape.io.table import FilePath, about
from graphshape.parallel import thread_count
from graphshape.progress import step
from graphshape.workflow.methods import check_method, estimator_for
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
    read = partial(read_graph, edges, nodes, label, **reading)
    settings = {"adversarial": False, "random_state": seed, "n_jobs": jobs, "device": device}
    return _classify("nodes", method, read, f"{nodes}, column {label!r}", out, settings)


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
    read = partial(read_graphs, edges, graph, labels, label, **reading)
    settings = {"adversarial": adversarial, "random_state": seed, "n_jobs": jobs, "device": device}
    return _classify("graphs", method, read, labels or edges, out, settings)


def _classify(
    job: str,
    method: str,
    read: partial[Any],
    label_file: FilePath,
    out: FilePath,
    settings: dict[str, Any],
) -> Result:
    check_method(job, method)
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
    model = estimator_for(job, method, **settings).fit(data)
    details = {
        "job": job,
        "method": method,
        "settings": model.get_params() | {"reading": read.keywords},
        **({"members": model.members_.to_dict("index")} if method == "auto" else {}),
        "chosen": model.choices_,
        "times": times | {"fit": perf_counter() - started - times["read"]},
    }
    result = result_of(
        Path(out), data.ids, data.labels, model.classes_, model.out_of_fold_, details
    )
    publish(out, result.files())
    return result
