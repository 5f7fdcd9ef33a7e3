"""`graphshape classify`."""

from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from graphshape.graph.ids import check_classes, has_one_class
from graphshape.io.exports import FORMATS, table_bytes
from graphshape.io.output import check_writable, publish
from graphshape.io.ownership import is_ours
from graphshape.io.sources import Source, name_of, paths_in
from graphshape.io.table import FilePath, about
from graphshape.runtime.effort import check_effort
from graphshape.runtime.errors import InputError, check_choice, check_prevalence
from graphshape.runtime.parallel import thread_count
from graphshape.runtime.progress import note, step
from graphshape.workflow.labelled import read_labelled
from graphshape.workflow.methods import check_method, estimator_for
from graphshape.workflow.names import ALERTS, ALWAYS, DRAWING, METRICS, REPORT, SECOND_REPORT
from graphshape.workflow.predictions import wanted_class

if TYPE_CHECKING:
    from graphshape.workflow.results import Result


def classify_nodes(
    edges: Source, nodes: FilePath | None, label: str, out: FilePath, **options: Any
) -> Result:
    """Label every node, and write the results to `out`. Options are as on the command line."""
    label_file = f"{nodes or name_of(edges)}, column {label!r}"
    return _classify("nodes", edges, label_file, out, nodes=nodes, label=label, **options)


def classify_graphs(
    edges: Source,
    graph: str | None,
    labels: FilePath | None,
    label: str | None,
    out: FilePath,
    **options: Any,
) -> Result:
    """Label every graph, and write the results to `out`. Options are as on the command line."""
    options |= {"labels": labels, "label": label, "graph": graph}
    return _classify("graphs", edges, labels or name_of(edges), out, **options)


def classify_transfers(edges: Source, label: str, out: FilePath, **options: Any) -> Result:
    """Label every transfer, and write the results to `out`. Options are as on the command line."""
    return _classify(
        "transfers", edges, f"{name_of(edges)}, column {label!r}", out, label=label, **options
    )


def _classify(
    job: str,
    edges: Source,
    label_file: FilePath,
    out: FilePath,
    *,
    method: str = "auto",
    adversarial: bool = False,
    text_model: str | None = None,
    group_by: str | None = None,
    time_by: str | None = None,
    as_of: str | None = None,
    window: str | None = None,
    top: int | None = None,
    wanted: str | None = None,
    prevalence: float | None = None,
    format: str = "csv",
    effort: str = "normal",
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    device: str = "cpu",
    **reading: Any,
) -> Result:
    check_method(job, method, text_model)
    check_effort(effort, time_limit)
    check_prevalence(prevalence)
    thread_count(jobs)
    check_choice("--format", format, FORMATS[: 2 if job == "transfers" else None])
    names = [*ALWAYS, f"predictions.{format}"] + [ALERTS] * (top is not None)
    inputs = paths_in(edges, *(reading.get(name) for name in ("labels", "nodes", "rates")))
    holds_evaluation = _holds_evaluation(Path(out))
    check_writable(out, [SECOND_REPORT, REPORT] * holds_evaluation, "evaluate")
    check_writable(out, set(names) - ({REPORT} if holds_evaluation else set()), "classify", inputs)
    started = perf_counter()
    asked = {"group-by": group_by, "time-by": time_by}
    data, columns = read_labelled(job, edges, reading, asked, as_of, window)
    with about(label_file):
        if data.labels is None:
            raise InputError("There are no labels. Pass a table of them with --labels.")
        if not has_one_class(data.labels, len(data.ids)):
            check_classes(data.labels)
        ranked_for = wanted_class(wanted, top, data.labels.value_counts())
    times = {"read": perf_counter() - started}

    step("Loading the model")
    from graphshape.features import FeatureStore  # late, so that bad input is refused quickly
    from graphshape.workflow.results import result_of

    store = FeatureStore(data)
    model = estimator_for(
        job, method, adversarial, text_model, random_state=seed, n_jobs=jobs, device=device
    )
    model.set_params(prevalence=prevalence and {ranked_for: prevalence})
    model.set_params(effort=effort, time_limit=time_limit)
    groups, given_at = (
        columns[o].reindex(data.labels.index) if o in columns else None for o in asked
    )
    model.fit(store, groups=groups, times=given_at)
    period = {"group_by": group_by, "time_by": time_by, "as_of": as_of, "window": window}
    times["fit"] = perf_counter() - started - times["read"]
    details = {
        "job": job,
        "method": method,
        "settings": model.get_params()
        | period
        | {"prevalence": prevalence, "reading": reading | model.reading_},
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
