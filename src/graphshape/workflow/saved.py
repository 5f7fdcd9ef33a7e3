"""A saved model, and new data read as that model knows it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from graphshape.estimators import load
from graphshape.estimators.schema import Schema
from graphshape.graph import Graph, GraphSet, TransferTable
from graphshape.graph.columns import named_columns
from graphshape.io.cells import respelled
from graphshape.io.graph import graph_from
from graphshape.io.graphs import graphs_from
from graphshape.io.networks import is_network
from graphshape.io.options import ReadOptions
from graphshape.io.output import MODEL_FILES
from graphshape.io.sources import Source, name_of, one_or_many, paths_in
from graphshape.io.table import FilePath, about
from graphshape.io.transfers import transfers_from
from graphshape.runtime.errors import InputError
from graphshape.runtime.parallel import thread_count
from graphshape.runtime.torch_state import checked_device
from graphshape.tasks import task_of
from graphshape.workflow.labelled import within_period


@dataclass(frozen=True)
class Opened:
    """`options` go to the model's `predict_proba` and `explain`."""

    model: Any
    data: Any
    known: pd.Series | None
    options: dict[str, Any]


def open_saved(
    model: FilePath,
    edges: Source,
    nodes: FilePath | None = None,
    label: str | None = None,
    same_ids: bool = False,
    allow_drift: bool = False,
    as_of: str | None = None,
    window: str | None = None,
    jobs: int | None = None,
    device: str = "cpu",
    **reading: Any,
) -> Opened:
    """Options that are left out are those of the fit."""
    thread_count(jobs), checked_device(device)
    fitted = load(model).set_params(n_jobs=jobs, device=device)
    schema: Schema = fitted.schema_
    asked, job = ReadOptions.given(label=label, **reading), fitted.task
    has_own_nodes = is_network(one_or_many(edges)) or job == "graphs"
    if schema.node_columns and nodes is None and not has_own_nodes:
        raise InputError("The model was fitted with a node table. Pass one with --nodes.")
    if job == "graphs" and (label is not None or same_ids):
        raise InputError("This model labels whole graphs, and takes no --label or --same-ids.")
    if job == "transfers" and same_ids:
        raise InputError("This model labels transfers, and takes no --same-ids. Label the rows.")
    for option, owner in {"graph": "graphs", "transfer_id": "transfers"}.items():
        if job != owner and getattr(asked, option) is not None:
            raise InputError(f"This model labels {job}, and takes no --{option.replace('_', '-')}.")
    asked = schema.reading(asked, fitted.reading_, reading.get("encoding"))
    options: dict[str, Any] = {"allow_drift": allow_drift}
    if job == "graphs":
        graphs, known = within_period(graphs_from(edges, nodes, None, asked), as_of, window), None
        parts = _renamed(graphs.union, schema), graphs.offsets, graphs.node_ids, graphs.ids
        data: Any = GraphSet.from_union(*parts)
    else:
        read = graph_from if job == "nodes" else transfers_from
        data = within_period(read(edges, nodes, asked), as_of, window)
        known = data.labels
        if known is not None:
            classes = {str(name): name for name in fitted.classes_}
            known = respelled(known, list(classes)).map(lambda name: classes.get(name, name))
        renamed = _renamed(task_of(data).graph, schema)
        data = renamed if job == "nodes" else TransferTable(renamed, data.ids)
        # Unless it was asked for, a column with a class that is new since the fit is no error.
        options["known"] = known if known is None or label else known[known.isin(fitted.classes_)]
        options |= {"same_ids": same_ids} if job == "nodes" else {}
    with about(name_of(edges)):
        schema.check(task_of(data).graph, allow_drift)
    return Opened(fitted, data, known, options)


def saved_inputs(arguments: dict[str, Any]) -> list[Path]:
    """The files that `open_saved` reads, given its arguments."""
    folder = Path(arguments["model"])
    model = [up / name for up in (folder, folder / "model") for name in MODEL_FILES]
    return model + paths_in(*(arguments.get(name) for name in ("edges", "nodes", "rates")))


def _renamed(graph: Graph, schema: Schema) -> Graph:
    """With the columns' names as they were spelled in the fit."""

    def select(table: Any, names: list[Any]) -> pd.DataFrame | None:
        if table is None or not names:
            return None
        return table[named_columns(table, names, "features")].set_axis(names, axis=1)

    rows = replace(graph.transfers, features=select(graph.transfers.features, schema.edge_columns))
    return Graph(rows, select(graph.features, schema.node_columns), graph.ids, graph.directed)
