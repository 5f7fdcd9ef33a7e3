"""Reading data with its labels, and the other columns of the label table that options name."""

from typing import Any

import pandas as pd

from graphshape.graph.edge_table import sided_ids
from graphshape.graph.history import are_dates, moment_of
from graphshape.graph.tables import as_floats, node_columns
from graphshape.io import read_graph, read_graphs, read_transfers
from graphshape.io.columns import column_by_id
from graphshape.io.graphs import graph_names, label_columns
from graphshape.io.networks import is_network, read_network
from graphshape.io.options import ReadOptions, wanted_names
from graphshape.io.sources import one_or_many, read_node_table
from graphshape.io.table import about
from graphshape.runtime.errors import InputError
from graphshape.runtime.progress import note

READERS: dict[str, Any] = {"nodes": read_graph, "graphs": read_graphs, "transfers": read_transfers}


def read_labelled(
    job: str,
    edges: Any,
    reading: dict[str, Any],
    asked: dict[str, str | None],
    as_of: Any = None,
    window: Any = None,
) -> tuple[Any, dict[str, pd.Series]]:
    """Return the data of a job as of a time, and by option in `asked` the column that it names.

    `reading` goes to the job's reader. No such column is a feature, but that of "per".
    """
    columns, keys = _side_columns(
        job, {o: name for o, name in asked.items() if name is not None}, edges, reading
    )
    if job == "nodes" and (hidden := [c.name for option, c in columns.items() if option != "per"]):
        reading = reading | {"ignore": [*wanted_names(reading.get("ignore")), *hidden]}
    data: Any = READERS[job](edges, **reading)
    if job == "graphs":
        columns = {
            option: c.set_axis(graph_names(c.index, data.ids)) for option, c in columns.items()
        }
    elif columns and reading.get("bipartite"):
        ends = ReadOptions.given(**data.extras["reading"]).ends
        columns = {
            option: c.set_axis(sided_ids(c.index, keys[0], ends, data.ids))
            for option, c in columns.items()
        }
    if as_of is not None and "time-by" in columns and data.labels is not None:
        times = as_floats(columns["time-by"].reindex(data.labels.index))
        if (is_later := times > moment_of(as_of, are_dates(times))).any():
            note(f"Left out {is_later.sum():,} labels that were given after {as_of}.")
            data.labels = data.labels[~is_later]
    return within_period(data, as_of, window), columns


def within_period(data: Any, as_of: Any, window: Any) -> Any:
    return data if as_of is None and window is None else data.as_of(as_of, window)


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
