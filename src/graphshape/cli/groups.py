"""Groups of options, each written once as a signature, and joined to commands by `takes`."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

Function = Callable[..., None]
Text = str | None


def takes(*groups: Function) -> Callable[[Function], Function]:
    """Show Typer the groups' parameters in place of a command's `**options`."""

    def join(command: Function) -> Function:
        parameters = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for function in (command, *groups)
            for parameter in inspect.signature(function).parameters.values()
            if parameter.kind != parameter.VAR_KEYWORD
        ]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return join


def option(metavar: str, text: str, panel: str | None = None, **limits: Any) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel=panel, **limits)


def flag(name: str, text: str, panel: str | None = None) -> Any:
    return typer.Option(name, help=text, rich_help_panel=panel)


EDGES, NODES, SPELLING, TIME = "Edge columns", "Node and label columns", "Spelling", "Time"
SPLITS, STUDIES, ALERTS, RUNNING = "Splits", "Studies", "Alerts", "Running"
Edges = Annotated[
    list[Path],
    typer.Argument(
        metavar="EDGES...",
        help="Tables with a row per transfer, or a graph file. FILE:NAME picks a sheet or a "
        "database's table, and - is standard input.",
    ),
]
Folder = Annotated[Path, typer.Option("--out", metavar="DIR", help="Folder for the results.")]
File = Annotated[
    Path, typer.Option("--out", metavar="FILE", help="The CSV or Parquet file to write.")
]
Hops = Annotated[int | None, option("N", "The neighbourhoods' radius; usually 2.", min=1)]


def one_graph(
    edges: Edges,
    label: Annotated[str, option("COLUMN", "Known labels; empty cells are unknown.")],
    out: Folder,
    nodes: Annotated[Path | None, option("TABLE", "Ids, labels and any features.")] = None,
    method: Annotated[str, option("auto|tri-gnn", "auto blends several.", RUNNING)] = "auto",
) -> None: ...


def many_graphs(
    edges: Annotated[
        list[Path],
        typer.Argument(
            metavar="EDGES...", help="Long tables, a folder or zip of tables, or a TUDataset."
        ),
    ],
    out: Folder,
    graph: Annotated[Text, option("COLUMN", "The graph that a row belongs to.")] = None,
    labels: Annotated[Path | None, option("TABLE", "Graphs' ids and labels.")] = None,
    label: Annotated[Text, option("COLUMN", "Known labels; empty cells are unknown.")] = None,
    nodes: Annotated[Path | None, option("TABLE", "Nodes' ids and features.")] = None,
    method: Annotated[str, option("auto|sa-gcn", "auto blends several.", RUNNING)] = "auto",
    adversarial: Annotated[bool, flag("--adversarial", "Train SA-GCN+; slower.", RUNNING)] = False,
) -> None: ...


def single_transfers(
    edges: Edges,
    label: Annotated[str, option("COLUMN", "Known labels, in EDGES; empty cells are unknown.")],
    out: Folder,
    nodes: Annotated[Path | None, option("TABLE", "Accounts' ids and features.")] = None,
) -> None: ...


def transfer_id(
    transfer_id: Annotated[
        Text, option("COLUMNS", "Each transfer's id; by default its row's number.", EDGES)
    ] = None,
) -> None: ...


def reading(
    source: Annotated[
        Text, option("COLUMNS", "Sender's id; by default found by name.", EDGES)
    ] = None,
    target: Annotated[Text, option("COLUMNS", "Receiver's id; likewise.", EDGES)] = None,
    weight: Annotated[Text, option("COLUMN", "Amount; likewise, or '' for none.", EDGES)] = None,
    time: Annotated[Text, option("COLUMN", "Time; likewise, or '' for none.", EDGES)] = None,
    debit: Annotated[Text, option("COLUMN", "Paid by the account in --source.", EDGES)] = None,
    credit: Annotated[Text, option("COLUMN", "Received by it; alone, signed.", EDGES)] = None,
    currency: Annotated[
        Text, option("COLUMN", "Each amount's currency, or '' if all are alike.", EDGES)
    ] = None,
    rates: Annotated[Path | None, option("TABLE", "Each currency and its value.", EDGES)] = None,
    bipartite: Annotated[
        bool, flag("--bipartite", "The two ends are different kinds of thing.", EDGES)
    ] = False,
    id_case: Annotated[
        Text, option("keep|fold", "For ids that differ only in case.", SPELLING)
    ] = None,
    encoding: Annotated[
        Text, option("NAME", "The files' encoding, if not UTF-8.", SPELLING)
    ] = None,
    decimal: Annotated[Text, option("point|comma", "For numbers such as 1,250.", SPELLING)] = None,
    date_order: Annotated[
        Text, option("ORDER", "For 03/04/26: day-first, month-first or year-first.", SPELLING)
    ] = None,
) -> None: ...


def edge_features(
    edge_features: Annotated[Text, option("COLUMNS", "More about each transfer.", EDGES)] = None,
) -> None: ...


def direction(
    undirected: Annotated[bool, flag("--undirected", "Ignore direction.", EDGES)] = False,
) -> None: ...


def id_column(
    id: Annotated[
        Text, option("COLUMNS", "Id; by default found by name, else the first.", NODES)
    ] = None,
) -> None: ...


def node_features(
    features: Annotated[Text, option("COLUMNS", "Use only these as features.", NODES)] = None,
    ignore: Annotated[Text, option("COLUMNS", "Do not use these as features.", NODES)] = None,
) -> None: ...


def saved(
    model: Annotated[Path, typer.Argument(metavar="DIR", help="The --out of `classify`.")],
    edges: Edges,
    nodes: Annotated[Path | None, option("TABLE", "Nodes' ids and features.")] = None,
    graph: Annotated[Text, option("COLUMN", "The graph that a row belongs to.")] = None,
    label: Annotated[
        Text, option("COLUMN", "Labels in --nodes; by default the fit's column, or ''.")
    ] = None,
    same_ids: Annotated[
        bool, flag("--same-ids", "Ids mean the same: use the fit's labels.")
    ] = False,
    allow_drift: Annotated[bool, flag("--allow-drift", "Accept amounts in another unit.")] = False,
) -> None: ...


def formats(
    format: Annotated[
        str, option("parquet|graphml|gexf", "Also write the predictions so.")
    ] = "csv",
) -> None: ...


def alerts(
    top: Annotated[int | None, option("N", "Also write this many ranked alerts.", ALERTS)] = None,
    wanted: Annotated[
        Text,
        typer.Option(
            "--class",
            metavar="NAME",
            help="The class to rank for; by default the rarest.",
            rich_help_panel=ALERTS,
        ),
    ] = None,
    prevalence: Annotated[
        float | None, option("SHARE", "That class's share among the unlabelled, if known.", ALERTS)
    ] = None,
) -> None: ...


def period(
    as_of: Annotated[Text, option("TIME", "Use only transfers up to then.", TIME)] = None,
    window: Annotated[Text, option("LENGTH", "And only so far back, such as 30d.", TIME)] = None,
) -> None: ...


def validating(
    group_by: Annotated[Text, option("COLUMN", "Labels to hold out together.", SPLITS)] = None,
    time_by: Annotated[Text, option("COLUMN", "When each label was given.", SPLITS)] = None,
) -> None: ...


def text(
    text_model: Annotated[
        Text, option("NAME", "A sentence-transformers model for text and memos.", RUNNING)
    ] = None,
) -> None: ...


def splitting(
    folds: Annotated[int, option("N", "Folds, or periods for --time-by.", SPLITS)] = 5,
    repeats: Annotated[int | None, option("N", "By default 1 for folds, else 5.", SPLITS)] = None,
    test_share: Annotated[
        float | None, option("X", "One split with this share to test.", SPLITS)
    ] = None,
    top: Annotated[int | None, option("N", "The depth for precision in the top.", STUDIES)] = None,
) -> None: ...


def studying(
    split_by: Annotated[Text, option("COLUMN", "Holds train, validation or test.", SPLITS)] = None,
    per: Annotated[Text, option("COLUMN", "Also score each of its values apart.", STUDIES)] = None,
    ablation: Annotated[bool, flag("--ablation", "Which part does the work?", STUDIES)] = False,
    sweep: Annotated[bool, flag("--sweep", "Vary thresholds, hops or width.", STUDIES)] = False,
    robustness: Annotated[bool, flag("--robustness", "Tamper with the edges.", STUDIES)] = False,
    attacked: Annotated[Path | None, option("EDGES", "Your own tampered version.", STUDIES)] = None,
) -> None: ...


def seed(
    seed: Annotated[
        int, option("N", "The same seed repeats a result.", RUNNING, min=0, max=2**32 - 1)
    ] = 0,
) -> None: ...


def threads(
    jobs: Annotated[int | None, option("N", "Threads; by default all cores.", RUNNING)] = None,
) -> None: ...


def scheduler(
    scheduler: Annotated[Text, option("ADDRESS", "A Dask cluster to run on.", RUNNING)] = None,
) -> None: ...


def effort(
    effort: Annotated[str, option("quick|normal|best", "How much to try.", RUNNING)] = "normal",
    time_limit: Annotated[
        float | None, option("SECONDS", "Then keep the best model so far.", RUNNING)
    ] = None,
) -> None: ...


def device(
    device: Annotated[str, option("cpu|cuda", "Where networks train.", RUNNING)] = "cpu",
) -> None: ...
