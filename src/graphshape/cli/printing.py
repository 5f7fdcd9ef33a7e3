"""Summaries on standard output."""

import math
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from graphshape.runtime.errors import printable, quoted

if TYPE_CHECKING:
    import pandas as pd

    from graphshape.evaluate import Evaluation
    from graphshape.scanning import Scan
    from graphshape.structure import Cut
    from graphshape.workflow.predict import Scored
    from graphshape.workflow.results import Result

MOST_CLASSES_SHOWN, RINGS_SHOWN = 12, 10


def plain(value: Any) -> Text:
    """Wrap a user's value so that it is read neither as Rich markup nor as terminal codes."""
    return Text(printable(value))


def say(message: str, stderr: bool = False) -> None:
    Console(stderr=stderr).print(plain(message), soft_wrap=True)


def _print_table(header: list[Any], rows: list[list[Any]]) -> None:
    table = Table(box=None)
    for place, name in enumerate(header):
        table.add_column(plain(name), justify="right" if place else "left", overflow="fold")
    for name, *cells in rows:
        table.add_row(plain(name), *(c if isinstance(c, str) else f"{c:,}" for c in cells))
    Console().print(table)


def print_summary(result: Result) -> None:
    metrics = result.metrics
    given, job = metrics["given"], metrics["job"]
    known = sum(given.values())
    say("")
    verb = "Labelled" if metrics["predicted"] else "Ranked"
    say(f"{verb} {metrics['rows']:,} {job}, learning from {known:,} known labels.")
    shown = sorted(given, key=given.get, reverse=True)[:MOST_CLASSES_SHOWN]
    if metrics["predicted"]:
        rows = [[name, given[name], metrics["predicted"][name]] for name in shown]
        _print_table(["class", "given", "predicted among the rest"], rows)
    if members := metrics.get("members"):
        used = sorted(((row["weight"], name) for name, row in members.items()), reverse=True)
        say(f"The blend: {', '.join(f'{name} {w:.0%}' for w, name in used if w >= 0.005)}.")
    for sentence in result.summary:
        say(sentence)
    say(f"Results are in {result.folder}; start with report.html.")


def print_scored(result: Scored) -> None:
    say("")
    counts = result.predictions["predicted"].value_counts().head(MOST_CLASSES_SHOWN)
    if len(counts):
        _print_table(["class", "predicted"], [list(pair) for pair in counts.items()])
    for sentence in result.summary:
        say(sentence)
    if result.drift.empty:
        say("No column has drifted since the fit.")
        return
    say("These columns have drifted since the fit; a shift of 100% means no overlap:")
    rows = [
        [row.column, f"{row.shift:.0%}", f"{row.median_before:,.6g}", f"{row.median_now:,.6g}"]
        for row in result.drift.itertuples()
    ]
    _print_table(["column", "shift", "median before", "now"], rows)


def print_scan(result: Scan, out: Any) -> None:
    say("")
    rows = [
        [
            ring.graph,
            f"{ring.score:.1f}",
            ring.typology,
            ring.accounts,
            ring.transfers,
            round(ring.amount),
        ]
        for ring in result.rings.head(RINGS_SHOWN).itertuples()
    ]
    if rows:
        _print_table(["group", "score", "typology", "accounts", "transfers", "amount"], rows)
    for sentence in result.verdict():
        say(sentence)
    say(f"Ranked {len(result.accounts):,} accounts. Results are in {out}; start with report.html.")


def print_similar(table: pd.DataFrame) -> None:
    rows = [[name, f"{shape:.4g}", f"{flow:.3g}"] for name, shape, flow in table.to_numpy()]
    _print_table(["id", "shape distance", "flow distance"], rows)


def print_beside_truth(result: Result, truth: pd.Series) -> None:
    predicted = result.predictions.set_index("id")["predicted"][truth.index]
    classes = result.metrics["classes"]
    say("")
    say(f"The data is generated, so the {len(truth):,} hidden labels can be checked:")
    rows = [[true, *((predicted[truth == true] == c).sum() for c in classes)] for true in classes]
    _print_table(["truth \\ predicted", *classes], rows)
    if "ranking" not in result.metrics["estimate"]:
        say(f"True accuracy: {(predicted == truth).mean():.1%}.")
    if alerts := result.metrics.get("alerts"):
        chances = result.predictions.set_index("id")[f"p_{alerts['class']}"][truth.index]
        right = (truth[chances.nlargest(alerts["top"]).index] == alerts["class"]).sum()
        say(f"Of the top {alerts['top']:,} alerts, {right:,} are right.")


def print_cut(result: Cut, out: Any) -> None:
    graphs = result.graphs
    sizes = f" of {graphs.sizes.min():,} to {graphs.sizes.max():,} nodes" if len(graphs) else ""
    say(f"Wrote {len(graphs):,} graphs{sizes}, in {len(graphs.union.transfers):,} rows, to {out}.")
    say(f"{result.transfers_between:,} transfers fell between groups and are left out.")


def _percent(row: Any, metric: str) -> str:
    mean, spread = 100 * row[metric], 100 * row[f"{metric}_spread"]
    return f"{mean:.1f}" if math.isnan(spread) else f"{mean:.1f} +/- {spread:.1f}"


def print_evaluation(result: Evaluation, verdict: list[str], report: Any) -> None:
    tables = {name: table.to_dict("records") for name, table in result.tables.items()}
    say("")
    say(f"Mean and standard deviation over {result.n_splits} splits, in percent:")
    shown = {"accuracy": "accuracy", "macro_f1": "macro F1", "roc_auc": "ROC AUC"}
    if (metric := result.headline) != "accuracy":
        shown = {
            metric: "average precision",
            "precision_at_top": "precision at top",
            "roc_auc": "ROC AUC",
        }
    rows = [[row["model"], *(_percent(row, m) for m in shown)] for row in tables["scores"]]
    _print_table(["model", *shown.values()], rows)
    ours, rival = tables["scores"][0], result.rival
    lead, chance = 100 * (ours[metric] - rival[metric]), result.p_value
    judgement = "more than chance explains" if chance < 0.05 else "which may be chance"
    side = "ahead of" if lead >= 0 else "behind"
    name = ours["model"].replace("blend", "The blend")
    say(
        f"{name} is {abs(lead):.1f} points {side} the best simpler method, "
        f"{rival['model']}, {judgement} (p = {chance:.2g})."
    )
    if metric == "accuracy":
        precision = _percent(ours, "precision_at_top")
        say(f"Precision at the top of the ranking for {quoted(result.rarest)}: {precision}.")
    for sentence in verdict[metric == "accuracy" :]:
        say(sentence)
    if "ablation" in tables:
        say("")
        rows = [
            [
                row["model"],
                _percent(row, "accuracy"),
                row["against"],
                f"{100 * row['accuracy_change']:+.1f}",
                f"{row['p_value']:.2g}",
            ]
            for row in tables["ablation"]
        ]
        _print_table(["variant", "accuracy", "against", "change", "p"], rows)
    for study in ("sweep", "robustness"):
        lines: dict[str, list[str]] = {}
        for row in tables.get(study, []):
            point = f"{100 * row['accuracy']:.1f} at {row['value']:g}"
            lines.setdefault(f"{row['model']}, {row['setting']}", []).append(point)
        for name, points in lines.items():
            say(f"{name}: {', '.join(points)}")
    if "per_value" in tables:
        say("")
        worst = sorted(tables["per_value"], key=lambda row: row["accuracy"])[:MOST_CLASSES_SHOWN]
        rows = [[row["value"], row["rows"], f"{100 * row['accuracy']:.1f}"] for row in worst]
        _print_table(["value, worst first", "rows", "accuracy"], rows)
    say(f"Tables and plots are in {report.parent}; start with {report.name}.")
