"""`graphshape evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphshape.graph.ids import check_classes
from graphshape.io.exports import csv_bytes
from graphshape.io.output import check_writable, publish
from graphshape.io.ownership import is_ours
from graphshape.io.sources import name_of, paths_in
from graphshape.io.table import FilePath, about
from graphshape.runtime.effort import check_effort
from graphshape.runtime.progress import step
from graphshape.workflow.labelled import read_labelled
from graphshape.workflow.methods import check_method, estimator_for
from graphshape.workflow.names import METRICS, REPORT, SECOND_REPORT

if TYPE_CHECKING:
    from graphshape.evaluate import Evaluation

DRAWN = (
    "scores",
    "confusion",
    "calibration",
    "periods",
    "ablation",
    "sweep",
    "distances",
    "robustness",
)
FILES = [f"{name}.csv" for name in (*DRAWN, "runs", "test_predictions", "per_value")]
FILES += [f"{name}.png" for name in DRAWN]
JOURNAL = ".graphshape-fits"


def evaluate_files(
    job: str,
    edges: FilePath,
    out: FilePath,
    *,
    method: str = "auto",
    adversarial: bool = False,
    folds: int = 5,
    repeats: int | None = None,
    test_share: float | None = None,
    split_by: str | None = None,
    group_by: str | None = None,
    time_by: str | None = None,
    as_of: str | None = None,
    window: str | None = None,
    text_model: str | None = None,
    per: str | None = None,
    top: int | None = None,
    ablation: bool = False,
    sweep: bool = False,
    robustness: bool = False,
    attacked: FilePath | None = None,
    effort: str = "normal",
    time_limit: float | None = None,
    seed: int = 0,
    jobs: int | None = None,
    device: str = "cpu",
    **reading: Any,
) -> tuple[Evaluation, list[str], Path]:
    """Evaluate the "nodes", "graphs" or "transfers" job, and write the results to `out`.

    Gives the evaluation, its verdict and the report's path. `reading` goes to the job's reader.
    """
    check_method(job, method, text_model)
    check_effort(effort, time_limit)
    tables = edges, attacked, *(reading.get(name) for name in ("nodes", "labels", "rates"))
    check_writable(out, [*FILES, _report_name(out)], "evaluate", paths_in(*tables))
    asked = {"split-by": split_by, "group-by": group_by, "time-by": time_by, "per": per}
    data, columns = read_labelled(job, edges, reading, asked, as_of, window)
    tampered = (
        None if attacked is None else read_labelled(job, attacked, reading, asked, as_of, window)[0]
    )

    step("Loading the models")
    from graphshape.evaluate import evaluate, make_splits  # late, as in `classify`
    from graphshape.features import FeatureStore
    from graphshape.report.page import page
    from graphshape.report.plots import PLOTS
    from graphshape.report.style import picture
    from graphshape.workflow.reporting import after_evaluating

    with about(reading.get("labels") or reading.get("nodes") or name_of(edges)):
        check_classes(data.labels)
        by = (columns.get(option) for option in ("split-by", "group-by", "time-by"))
        ways = dict(zip(("parts", "groups", "times"), by, strict=True))
        store = FeatureStore(data)
        splits = make_splits(
            data.labels, folds, repeats, test_share=test_share, data=store, seed=seed, **ways
        )
    chosen = {"ablation": ablation, "sweep": sweep, "robustness": robustness}
    result = evaluate(
        store,
        splits=splits,
        model=estimator_for(
            job, method, adversarial, text_model, effort=effort, time_limit=time_limit
        ),
        studies=[name for name, is_chosen in chosen.items() if is_chosen],
        attacked=tampered,
        per=columns.get("per"),
        top=top,
        journal=Path(out) / JOURNAL,
        seed=seed,
        n_jobs=jobs,
        device=device,
    )
    step("Explaining the top cases")
    findings = after_evaluating(result, store, top)
    step("Drawing")
    files = {f"{name}.csv": csv_bytes(table, "%.6g") for name, table in result.tables.items()}
    files |= {
        f"{name}.png": picture(PLOTS[name](table))
        for name, table in result.tables.items()
        if name in DRAWN
    }
    report = _report_name(out)
    publish(out, files | {report: page(findings)}, [*FILES, SECOND_REPORT], "evaluate")
    return result, findings.verdict(), Path(out) / report


def _report_name(out: FilePath) -> str:
    return SECOND_REPORT if is_ours(Path(out) / METRICS) else REPORT
