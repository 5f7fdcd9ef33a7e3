"""The commands. Each imports its workflow late, so that `--help` stays quick."""

from pathlib import Path
from typing import Annotated, Any

import typer

from graphshape import __version__
from graphshape.cli import groups
from graphshape.cli.groups import option, takes
from graphshape.cli.printing import (
    print_beside_truth,
    print_cut,
    print_evaluation,
    print_summary,
    running,
)

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
classify = typer.Typer(no_args_is_help=True, help="Learn from a few labels, and label the rest.")
app.add_typer(classify, name="classify")
evaluate = typer.Typer(no_args_is_help=True, help="See how far to trust a result.")
app.add_typer(evaluate, name="evaluate")

LEARNING = groups.reading, groups.learning, groups.threads, groups.device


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
@takes(groups.one_graph, *LEARNING)
def classify_nodes(**options: Any) -> None:
    """Label every node of one network."""
    with running():
        from graphshape.workflow.classify import classify_nodes

        result = classify_nodes(**options)
    print_summary(result)


@classify.command("graphs")
@takes(groups.many_graphs, *LEARNING)
def classify_graphs(**options: Any) -> None:
    """Label every graph of a set."""
    with running():
        from graphshape.workflow.classify import classify_graphs

        result = classify_graphs(**options)
    print_summary(result)


@evaluate.command("nodes")
@takes(groups.one_graph, groups.studying, *LEARNING)
def evaluate_nodes(**options: Any) -> None:
    """Score the model beside simpler methods, on the labelled nodes."""
    _evaluate("nodes", options)


@evaluate.command("graphs")
@takes(groups.many_graphs, groups.studying, *LEARNING)
def evaluate_graphs(**options: Any) -> None:
    """Score the model beside simpler methods, on the labelled graphs."""
    _evaluate("graphs", options)


def _evaluate(job: str, options: dict[str, Any]) -> None:
    with running():
        from graphshape.workflow.evaluate import evaluate_files

        result = evaluate_files(job, **options)
    print_evaluation(result, options["out"])


@app.command()
@takes(groups.reading, groups.threads)
def cut(
    edges: groups.Edges,
    by: Annotated[str, option("components|communities|ego", "How to group.")],
    out: Annotated[Path, option("FILE", "The long table to write, as CSV.")],
    accounts: Annotated[Path | None, option("TABLE", "For ego: the centres' ids.")] = None,
    hops: Annotated[int, option("N", "For ego: the radius.", min=1)] = 1,
    resolution: Annotated[float, option("X", "For communities: higher gives smaller ones.")] = 1.0,
    **options: Any,
) -> None:
    """Split one table of transfers into many graphs, for `classify graphs`."""
    with running():
        from graphshape.workflow.cut import cut_table

        result = cut_table(edges, by, out, accounts, hops, resolution, **options)
    print_cut(result, out)


@app.command()
@takes(groups.threads, groups.device)
def demo(out: groups.Folder = Path("graphshape-demo"), **options: Any) -> None:
    """Generate a payment network and a set of cash flows, label both, and check the results."""
    from graphshape.workflow.demo import demo_graphs, demo_nodes

    for job in (demo_nodes, demo_graphs):
        with running():
            result, truth = job(out, **options)
        print_summary(result)
        print_beside_truth(result, truth)
