"""`graphshape classify`."""

from dataclasses import asdict
from pathlib import Path
from time import perf_counter
from typing import Any

from graphshape.errors import check_choice
from graphshape.io import read_graph
from graphshape.io.output import check_writable, publish
from graphshape.io.table import about
from graphshape.parallel import thread_count
from graphshape.progress import step
from graphshape.workflow.results import FILES, Result, result_of


def classify_nodes(
    edges: Path,
    nodes: Path,
    label: str,
    out: Path,
    method: str = "auto",
    seed: int = 0,
    jobs: int | None = None,
    device: str = "cpu",
    **reading: Any,
) -> Result:
    """Label every node, and write the results to `out`. `reading` goes to `read_graph`."""
    check_choice("--method for nodes", method, ("auto", "tri-gnn"))
    thread_count(jobs)
    check_writable(out, FILES)
    started = perf_counter()
    graph = read_graph(edges, nodes, label, **reading)
    read = perf_counter()

    step("Loading the model")
    from graphshape.models import TRIGNN  # late, so that bad input is refused without this wait
    from graphshape.models.folds import check_classes

    with about(f"{nodes}, column {label!r}"):
        check_classes(graph.labels)
    model = TRIGNN(random_state=seed, n_jobs=jobs, device=device).fit(graph)
    details = {
        "job": "nodes",
        "method": "tri-gnn",
        "settings": model.get_params() | {"reading": reading},
        "chosen": {"neighbourhoods": asdict(model.reach_), "folds": model.choices_},
        "times": {"read": read - started, "fit": perf_counter() - read},
    }
    result = result_of(out, graph.ids, graph.labels, model.classes_, model.out_of_fold_, details)
    publish(out, result.files())
    return result
