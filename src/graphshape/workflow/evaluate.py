"""`graphshape evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from graphshape.graph.edge_table import sided_ids
from graphshape.graph.ids import check_classes
from graphshape.graph.tables import node_columns
from graphshape.io import read_graph, read_graphs
from graphshape.io.columns import column_by_id
from graphshape.io.exports import csv_bytes
from graphshape.io.graphs import graph_names, label_columns
from graphshape.io.networks import is_network, read_network
from graphshape.io.options import ReadOptions, wanted_names
from graphshape.io.output import check_writable, publish
from graphshape.io.ownership import is_ours
from graphshape.io.sources import name_of, one_or_many, paths_in, read_node_table
from graphshape.io.table import FilePath, about
from graphshape.runtime.errors import InputError
from graphshape.runtime.progress import step
from graphshape.workflow.methods import check_method, estimator_for
from graphshape.workflow.names import METRICS, REPORT, SECOND_REPORT

if TYPE_CHECKING:
    from graphshape.evaluate import Evaluation

DRAWN = ("scores", "confusion", "calibration", "ablation", "sweep", "distances", "robustness")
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
    per: str | None = None,
    top: int | None = None,
    ablation: bool = False,
    sweep: bool = False,
    robustness: bool = False,
    attacked: FilePath | None = None,
    seed: int = 0,
    jobs: int | None = None,
    device: str = "cpu",
    **reading: Any,
) -> tuple[Evaluation, list[str], Path]:
    """Evaluate the "nodes" or "graphs" job, and write the results to `out`.

    Gives the evaluation, its verdict and the report's path. `reading` goes to `read_graph` or
    `read_graphs`.
    """
    check_method(job, method)
    tables = edges, attacked, *(reading.get(name) for name in ("nodes", "labels", "rates"))
    check_writable(out, [*FILES, _report_name(out)], "evaluate", paths_in(*tables))
    asked = {"split-by": split_by, "group-by": group_by, "time-by": time_by, "per": per}
    columns, keys = _side_columns(
        job, {o: name for o, name in asked.items() if name is not None}, edges, reading
    )
    if job == "nodes" and (hidden := [c.name for option, c in columns.items() if option != "per"]):
        reading["ignore"] = [*wanted_names(reading.get("ignore")), *hidden]
    read: Any = read_graph if job == "nodes" else read_graphs
    data = read(edges, **reading)
    tampered = None if attacked is None else read(attacked, **reading)
    if job == "nodes" and reading.get("bipartite"):
        ends = ReadOptions.given(**data.extras["reading"]).ends
        columns = {
            option: c.set_axis(sided_ids(c.index, keys[0], ends, data.ids))
            for option, c in columns.items()
        }
    if job == "graphs":
        columns = {
            option: c.set_axis(graph_names(c.index, data.ids)) for option, c in columns.items()
        }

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
        splits = make_splits(data.labels, folds, repeats, test_share=test_share, seed=seed, **ways)
    chosen = {"ablation": ablation, "sweep": sweep, "robustness": robustness}
    result = evaluate(
        store := FeatureStore(data),
        splits=splits,
        model=estimator_for(job, method, adversarial),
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
    findings = after_evaluating(result, store)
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


def _side_columns(
    job: str, asked: dict[str, str], edges: Any, reading: dict[str, Any]
) -> tuple[dict[str, pd.Series], list[str]]:
    """By option, the column that it names in the table of labels; and that table's id columns."""
    if not asked:
        return {}, []
    path, id, label = (
        reading.get(key) for key in ("nodes" if job == "nodes" else "labels", "id", "label")
    )
    options = ReadOptions.given(
        **{k: v for k, v in reading.items() if k not in ("nodes", "labels")}
    )
    if path is not None:
        table = read_node_table(path, options, wanted=asked.values())
    elif is_network(edges := one_or_many(edges)):
        table, id = read_network(edges, options.encoding).nodes, "id"
    else:
        raise InputError(f"--{next(iter(asked))} names a column of the label table. Pass that.")
    with about(table.name):
        if job == "nodes":
            keys = node_columns(table.cells, id, label).id
        else:
            own_id = id if reading.get("nodes") is None else None
            keys = label_columns(table.cells, reading.get("graph"), own_id, label).id
    return {
        option: column_by_id(table, keys, name, option, options, as_time=option == "time-by")
        for option, name in asked.items()
    }, keys
