"""The commands. Each imports its workflow late, so that `--help` stays quick."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graphshape.cli import groups
from graphshape.cli.groups import option, takes
from graphshape.cli.printing import (
    print_beside_truth,
    print_cut,
    print_evaluation,
    print_scan,
    print_scored,
    print_similar,
    print_summary,
    say,
)
from graphshape.cli.running import running
from graphshape.runtime.version import __version__

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
classify = typer.Typer(no_args_is_help=True, help="Learn from a few labels, and label the rest.")
app.add_typer(classify, name="classify")
evaluate = typer.Typer(no_args_is_help=True, help="See how far to trust a result.")
app.add_typer(evaluate, name="evaluate")

PLACE = groups.threads, groups.scheduler
READING = groups.reading, groups.edge_features, groups.id_column
RUNNING = groups.effort, groups.seed, *PLACE, groups.device
LEARNING = (
    *READING,
    groups.direction,
    groups.node_features,
    groups.validating,
    groups.period,
    groups.text,
    *RUNNING,
)
TRANSFERS = (
    groups.single_transfers,
    groups.transfer_id,
    *READING,
    groups.node_features,
    groups.period,
)
SAVED = (
    groups.saved,
    groups.transfer_id,
    groups.reading,
    groups.id_column,
    groups.period,
    *PLACE,
    groups.device,
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"graphshape {__version__}")
        raise typer.Exit


@app.callback()
def graphshape(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Label the nodes of a network, or whole networks, by their shape."""


@classify.command("nodes")
@takes(groups.one_graph, groups.formats, groups.alerts, *LEARNING)
def classify_nodes(**options: Any) -> None:
    """Label every node of one network."""
    with running(options):
        from graphshape.workflow.classify import classify_nodes

        result = classify_nodes(**options)
    print_summary(result)


@classify.command("graphs")
@takes(groups.many_graphs, groups.formats, groups.alerts, *LEARNING)
def classify_graphs(**options: Any) -> None:
    """Label every graph of a set."""
    with running(options):
        from graphshape.workflow.classify import classify_graphs

        result = classify_graphs(**options)
    print_summary(result)


@classify.command("transfers")
@takes(*TRANSFERS, groups.effort, groups.formats, groups.alerts, groups.seed, *PLACE)
def classify_transfers(**options: Any) -> None:
    """Label every transfer of a ledger, from the transfers before it."""
    with running(options):
        from graphshape.workflow.classify import classify_transfers

        result = classify_transfers(**options)
    print_summary(result)


@app.command()
@takes(*SAVED, groups.alerts)
def predict(out: groups.File, **options: Any) -> None:
    """Score new nodes, graphs or transfers with a saved model."""
    with running(options):
        from graphshape.workflow.predict import predict

        result = predict(out, **options)
    print_scored(result)


@app.command()
@takes(*SAVED)
def explain(
    subject: Annotated[
        str, typer.Option("--for", metavar="ID", help="The node, graph or transfer.")
    ],
    wanted: Annotated[
        str | None, typer.Option("--class", metavar="NAME", help="By default the predicted one.")
    ] = None,
    out: Annotated[
        Path | None, option("FILE", "The drawing, .png or .svg; by default in DIR.")
    ] = None,
    **options: Any,
) -> None:
    """Give the reasons for one prediction of a saved model, with a drawing."""
    with running(options):
        from graphshape.workflow.explain import explain

        lines = explain(subject, wanted, out, **options)
    for line in lines:
        say(line)


@app.command()
@takes(groups.reading, groups.direction, *PLACE)
def similar(
    edges: groups.Edges,
    to: Annotated[str, option("ID", "The node to compare with.")],
    top: Annotated[int, option("N", "How many to list.")] = 10,
    hops: groups.Hops = None,
    out: Annotated[Path | None, option("FILE", "Also write them to a file.")] = None,
    **options: Any,
) -> None:
    """List the nodes whose neighbourhoods are shaped most like one node's."""
    with running(options):
        from graphshape.workflow.shape import similar

        table = similar(edges, to, top, hops, out, **options)
    print_similar(table)


@app.command()
@takes(groups.reading, groups.edge_features, groups.direction, *PLACE)
def embed(
    edges: groups.Edges,
    out: groups.File,
    graph: Annotated[str | None, option("COLUMN", "Write a row per graph, not per node.")] = None,
    **options: Any,
) -> None:
    """Write named columns of shape and flow, for any other model."""
    with running(options):
        from graphshape.workflow.shape import embed

        rows, columns = embed(edges, out, graph, **options).shape
    say(f"Wrote {columns:,} columns for {rows:,} ids to {out}.")


@app.command()
@takes(groups.reading, *PLACE)
def rewire(
    edges: groups.Edges,
    out: groups.File,
    add: Annotated[str, option("Q|none", "Join pairs up to this quantile of distance.")] = "0.01",
    drop: Annotated[str, option("Q|none", "Drop edges beyond this quantile.")] = "0.95",
    per_node: Annotated[
        int | None, option("N", "Join a node to its N nearest at most.", min=1)
    ] = None,
    hops: groups.Hops = None,
    **options: Any,
) -> None:
    """Write the edges that TIMR adds between like shapes, and drops between unlike ones."""
    with running(options):
        from graphshape.workflow.shape import rewire

        changes = rewire(edges, out, add, drop, per_node, hops, **options)["change"]
    added = (changes == "added").sum()
    say(f"Wrote {added:,} added and {len(changes) - added:,} dropped edges to {out}.")


@evaluate.command("nodes")
@takes(groups.one_graph, groups.splitting, groups.studying, *LEARNING)
def evaluate_nodes(**options: Any) -> None:
    """Score the model beside simpler methods, on the labelled nodes."""
    _evaluate("nodes", options)


@evaluate.command("graphs")
@takes(groups.many_graphs, groups.splitting, groups.studying, *LEARNING)
def evaluate_graphs(**options: Any) -> None:
    """Score the model beside simpler methods, on the labelled graphs."""
    _evaluate("graphs", options)


@evaluate.command("transfers")
@takes(*TRANSFERS, groups.effort, groups.splitting, groups.seed, *PLACE)
def evaluate_transfers(**options: Any) -> None:
    """Score the model beside simpler methods, going forward in time."""
    _evaluate("transfers", options)


def _evaluate(job: str, options: dict[str, Any]) -> None:
    with running(options):
        from graphshape.workflow.evaluate import evaluate_files

        result, verdict, report = evaluate_files(job, **options)
    print_evaluation(result, verdict, report)


@app.command()
@takes(*READING, groups.direction, groups.node_features, groups.period, groups.seed, groups.threads)
def scan(
    edges: groups.Edges,
    out: groups.Folder,
    nodes: Annotated[Path | None, option("TABLE", "Ids and any features.")] = None,
    top: Annotated[int, option("N", "Groups to list, unless more are alarms.", min=1)] = 200,
    **options: Any,
) -> None:
    """Find rings and odd accounts, without any labels."""
    with running(options):
        from graphshape.workflow.scan import scan_files

        result = scan_files(edges, out, nodes, top, **options)
    print_scan(result, out)


@app.command()
@takes(*READING, groups.seed, groups.threads)
def cut(
    edges: groups.Edges,
    by: Annotated[str, option("components|communities|ego|flows", "How to group.")],
    out: Annotated[Path, option("FILE", "The long table to write.")],
    accounts: Annotated[Path | None, option("TABLE", "For ego: the centres' ids.")] = None,
    hops: Annotated[int, option("N", "For ego: the radius.", min=1)] = 1,
    resolution: Annotated[float, option("X", "For communities: higher gives smaller ones.")] = 1.0,
    **options: Any,
) -> None:
    """Split one table of transfers into many graphs, for `classify graphs`."""
    with running(options):
        from graphshape.workflow.cut import cut_table

        result = cut_table(edges, by, out, accounts, hops, resolution, **options)
    print_cut(result, out)


@app.command()
@takes(*RUNNING)
def demo(out: groups.Folder = Path("graphshape-demo"), **options: Any) -> None:
    """Generate a payment network, cash flows and a ledger; label them, and check the results."""
    from graphshape.workflow.demo import demo_graphs, demo_ledger, demo_nodes

    for job in (demo_nodes, demo_graphs, demo_ledger):
        with running(job_options := dict(options)):
            result, truth = job(out, **job_options)
        print_summary(result)
        print_beside_truth(result, truth)
