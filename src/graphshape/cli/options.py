"""The options that commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _option(group: str, metavar: str, text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, metavar=metavar, rich_help_panel=group, **settings)


_EDGES, _NODES, _FILES, _RUN = "Edge columns", "Node and label columns", "Spelling", "Running"
_Text = str | None

Edges = Annotated[Path, typer.Argument(metavar="EDGES", help="CSV table with a row per transfer.")]
Label = Annotated[
    str, typer.Option("--label", metavar="COLUMN", help="Known labels; empty cells are unknown.")
]
Folder = Annotated[Path, typer.Option("--out", metavar="DIR", help="Folder for the results.")]

Source = Annotated[_Text, _option(_EDGES, "COLUMNS", "Sender's id; by default found by name.")]
Target = Annotated[_Text, _option(_EDGES, "COLUMNS", "Receiver's id; by default found by name.")]
Weight = Annotated[
    _Text, _option(_EDGES, "COLUMN", "Amount; by default found by name, '' for none.")
]
Time = Annotated[_Text, _option(_EDGES, "COLUMN", "Time; by default found by name, '' for none.")]
EdgeFeatures = Annotated[
    _Text, _option(_EDGES, "COLUMNS", "Further columns that describe a transfer.")
]
Undirected = Annotated[
    bool, typer.Option("--undirected", help="Ignore direction.", rich_help_panel=_EDGES)
]

Id = Annotated[_Text, _option(_NODES, "COLUMNS", "Id; by default found by name, else the first.")]
Features = Annotated[_Text, _option(_NODES, "COLUMNS", "Use only these as features.")]
Ignore = Annotated[_Text, _option(_NODES, "COLUMNS", "Do not use these as features.")]

IdCase = Annotated[_Text, _option(_FILES, "keep|fold", "For ids that differ only in letter case.")]
Encoding = Annotated[str, _option(_FILES, "NAME", "The files' text encoding.")]
Decimal = Annotated[_Text, _option(_FILES, "point|comma", "For numbers such as 1,250.")]
DateOrder = Annotated[
    _Text, _option(_FILES, "day-first|month-first", "For dates such as 03/04/2026.")
]

Seed = Annotated[int, _option(_RUN, "N", "The same seed repeats a result.", min=0, max=2**32 - 1)]
Jobs = Annotated[int | None, _option(_RUN, "N", "Threads; by default all cores.")]
Device = Annotated[str, _option(_RUN, "cpu|cuda", "Where networks train.")]
NodeMethod = Annotated[str, _option(_RUN, "auto|tri-gnn", "The model; auto is TRI-GNN.")]
GraphMethod = Annotated[str, _option(_RUN, "auto|sa-gcn", "The model; auto is SA-GCN.")]
Adversarial = Annotated[
    bool,
    typer.Option("--adversarial", help="Train SA-GCN+, which takes longer.", rich_help_panel=_RUN),
]

ManyEdges = Annotated[
    Path,
    typer.Argument(
        metavar="EDGES", help="One long CSV table, a folder or zip of tables, or a TUDataset."
    ),
]
GraphColumn = Annotated[
    _Text, typer.Option(metavar="COLUMN", help="The graph that a row belongs to.")
]
GraphLabels = Annotated[Path | None, typer.Option(metavar="TABLE", help="Graphs' ids and labels.")]
GraphLabel = Annotated[
    _Text, typer.Option(metavar="COLUMN", help="Known labels; empty cells are unknown.")
]
GraphNodes = Annotated[Path | None, typer.Option(metavar="TABLE", help="Nodes' ids and features.")]

Accounts = Annotated[Path | None, typer.Option(metavar="TABLE", help="For ego: the centres' ids.")]
Resolution = Annotated[
    float, typer.Option(metavar="X", help="For communities: higher gives smaller ones.")
]
