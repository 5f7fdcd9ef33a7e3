"""The commands. Each imports its workflow late, so that `--help` stays quick."""

from pathlib import Path
from typing import Annotated

import typer

from graphshape import __version__
from graphshape.cli import options as o
from graphshape.cli.printing import print_beside_truth, print_cut, print_summary, running

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False)
classify = typer.Typer(no_args_is_help=True, help="Learn from a few labels, and label the rest.")
app.add_typer(classify, name="classify")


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
def classify_nodes(
    context: typer.Context,
    edges: o.Edges,
    nodes: Annotated[Path, typer.Option(metavar="TABLE", help="Ids, labels and any features.")],
    label: o.Label,
    out: o.Folder,
    source: o.Source = None,
    target: o.Target = None,
    weight: o.Weight = None,
    time: o.Time = None,
    edge_features: o.EdgeFeatures = None,
    undirected: o.Undirected = False,
    id: o.Id = None,
    features: o.Features = None,
    ignore: o.Ignore = None,
    id_case: o.IdCase = None,
    encoding: o.Encoding = "utf-8",
    decimal: o.Decimal = None,
    date_order: o.DateOrder = None,
    method: o.NodeMethod = "auto",
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    device: o.Device = "cpu",
) -> None:
    """Label every node of one network."""
    with running():
        from graphshape.workflow.classify import classify_nodes

        result = classify_nodes(**context.params)
    print_summary(result)


@classify.command("graphs")
def classify_graphs(
    context: typer.Context,
    edges: o.ManyEdges,
    out: o.Folder,
    graph: o.GraphColumn = None,
    labels: o.GraphLabels = None,
    label: o.GraphLabel = None,
    nodes: o.GraphNodes = None,
    source: o.Source = None,
    target: o.Target = None,
    weight: o.Weight = None,
    time: o.Time = None,
    edge_features: o.EdgeFeatures = None,
    undirected: o.Undirected = False,
    id: o.Id = None,
    features: o.Features = None,
    ignore: o.Ignore = None,
    id_case: o.IdCase = None,
    encoding: o.Encoding = "utf-8",
    decimal: o.Decimal = None,
    date_order: o.DateOrder = None,
    method: o.GraphMethod = "auto",
    adversarial: o.Adversarial = False,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    device: o.Device = "cpu",
) -> None:
    """Label every graph of a set."""
    with running():
        from graphshape.workflow.classify import classify_graphs

        result = classify_graphs(**context.params)
    print_summary(result)


@app.command()
def cut(
    context: typer.Context,
    edges: o.Edges,
    by: Annotated[str, typer.Option(metavar="components|communities|ego", help="How to group.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The long table to write, as CSV.")],
    accounts: o.Accounts = None,
    hops: Annotated[int, typer.Option(metavar="N", min=1, help="For ego: the radius.")] = 1,
    resolution: o.Resolution = 1.0,
    source: o.Source = None,
    target: o.Target = None,
    weight: o.Weight = None,
    time: o.Time = None,
    edge_features: o.EdgeFeatures = None,
    id: o.Id = None,
    id_case: o.IdCase = None,
    encoding: o.Encoding = "utf-8",
    decimal: o.Decimal = None,
    date_order: o.DateOrder = None,
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
) -> None:
    """Split one table of transfers into many graphs, for `classify graphs`."""
    with running():
        from graphshape.workflow.cut import cut_table

        result = cut_table(**context.params)
    print_cut(result, out)


@app.command()
def demo(
    out: o.Folder = Path("graphshape-demo"),
    seed: o.Seed = 0,
    jobs: o.Jobs = None,
    device: o.Device = "cpu",
) -> None:
    """Generate a payment network and a set of cash flows, label both, and check the results."""
    from graphshape.workflow.demo import demo_graphs, demo_nodes

    for job in (demo_nodes, demo_graphs):
        with running():
            result, truth = job(out, seed, jobs=jobs, device=device)
        print_summary(result)
        print_beside_truth(result, truth)
