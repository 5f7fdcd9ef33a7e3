"""`graphshape classify`."""

from functools import partial
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from graphshape.graph.ids import check_classes
from graphshape.io import read_graph, read_graphs
from graphshape.io.exports import FORMATS, table_bytes
from graphshape.io.output import check_writable, publish
from graphshape.io.ownership import is_ours
from graphshape.io.sources import Source, name_of, paths_in
from graphshape.io.table import FilePath, about
from graphshape.runtime.errors import InputError, check_choice
from graphshape.runtime.parallel import thread_count
from graphshape.runtime.progress import note, step
from graphshape.workflow.methods import check_method, estimator_for
from graphshape.workflow.names import ALERTS, ALWAYS, DRAWING, METRICS, REPORT, SECOND_REPORT
from graphshape.workflow.predictions import wanted_class

if TYPE_CHECKING:
    from graphshape.workflow.results import Result

NOT_FOR_READING = ("method", "adversarial", "top", "wanted", "format", "seed", "jobs", "device")


def classify_nodes(
    edges: Source, nodes: FilePath | None, label: str, out: FilePath, **options: Any
) -> Result:
    """Label every node, and write the results to `out`. Options are as on the command line."""
    running = {name: options.pop(name) for name in NOT_FOR_READING if name in options}
    read = partial(read_graph, edges, nodes, label, **options)
    return _classify("nodes", read, f"{nodes or name_of(edges)}, column {label!r}", out, **running)


def classify_graphs(
    edges: Source,
    graph: str | None,
    labels: FilePath | None,
    label: str | None,
    out: FilePath,
    **options: Any,
) -> Result:
    """Label every graph, and write the results to `out`. Options are as on the command line."""
    running = {name: options.pop(name) for name in NOT_FOR_READING if name in options}
    read = partial(read_graphs, edges, labels=labels, label=label, graph=graph, **options)
    return _classify("graphs", read, labels or name_of(edges), out, **running)


def _classify(
    job: str,
    read: partial[Any],
    label_file: FilePath,
    out: FilePath,
    method: str = "auto",
    adversarial: bool = False,
    top: int | None = None,
    wanted: str | None = None,
    format: str = "csv",
    seed: int = 0,
    jobs: int | None = None,
    device: str = "cpu",
) -> Result:
    check_method(job, method)
    thread_count(jobs)
    check_choice("--format", format, FORMATS)
    names = [*ALWAYS, f"predictions.{format}"] + [ALERTS] * (top is not None)
    tables = *read.args[:2], read.keywords.get("labels"), read.keywords.get("nodes")
    inputs = paths_in(*tables, read.keywords.get("rates"))
    holds_evaluation = _holds_evaluation(Path(out))
    check_writable(out, [SECOND_REPORT, REPORT] * holds_evaluation, "evaluate")
    check_writable(out, set(names) - ({REPORT} if holds_evaluation else set()), "classify", inputs)
    started = perf_counter()
    data = read()
    with about(label_file):
        if data.labels is None:
            raise InputError("There are no labels. Pass a table of them with --labels.")
        check_classes(data.labels)
        ranked_for = wanted_class(wanted, top, data.labels.value_counts())
    times = {"read": perf_counter() - started}

    step("Loading the model")
    from graphshape.features import FeatureStore  # late, so that bad input is refused quickly
    from graphshape.workflow.results import result_of

    store = FeatureStore(data)
    model = estimator_for(job, method, adversarial, random_state=seed, n_jobs=jobs, device=device)
    model.fit(store)
    times["fit"] = perf_counter() - started - times["read"]
    details = {
        "job": job,
        "method": method,
        "settings": model.get_params() | {"reading": read.keywords | model.reading_},
        **({"members": model.members_.to_dict("index")} if method == "auto" else {}),
        "chosen": model.choices_,
        "times": times,
    }
    result = result_of(Path(out), store, model, ranked_for, top, details)
    times["report"] = perf_counter() - started - sum(times.values())
    files = result.files()
    if (name := f"predictions.{format}") not in files:
        files[name] = table_bytes(name, result.predictions, data=data)
    if _holds_evaluation(Path(out)):
        page = (Path(out) / REPORT).read_bytes()
        publish(out, {SECOND_REPORT: page}, [REPORT], "evaluate")
        note(f"The report of evaluate is now {Path(out) / SECOND_REPORT}.")
    earlier = [ALERTS, DRAWING, *(f"predictions.{other}" for other in FORMATS)]
    kept = {path.resolve() for path in inputs}
    publish(out, files, [n for n in earlier if (Path(out) / n).resolve() not in kept], "classify")
    return result


def _holds_evaluation(out: Path) -> bool:
    """Whether the report in this folder is that of `evaluate`, whose tables then lie beside it."""
    is_evaluated = is_ours(out / "runs.csv") and not is_ours(out / METRICS)
    return is_evaluated and is_ours(out / REPORT)
