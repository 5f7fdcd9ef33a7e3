"""`graphshape similar`, `embed` and `rewire`: shape without labels."""

from pathlib import Path
from typing import Any

import pandas as pd

from graphshape import features
from graphshape.io import read_graph, read_graphs
from graphshape.io.exports import publish_table
from graphshape.io.members import has_members
from graphshape.io.output import ONE_FILE, check_writable
from graphshape.io.sources import Source, name_of, one_or_many, paths_in
from graphshape.io.table import about
from graphshape.runtime.errors import InputError, check_between, quoted
from graphshape.workflow.ids import id_named


def similar(
    edges: Source,
    to: str,
    top: int,
    hops: int | None,
    out: Path | None,
    jobs: int | None,
    **reading: Any,
) -> pd.DataFrame:
    if out is not None:
        _check_out(out, edges, reading)
    graph = read_graph(edges, **reading)
    with about(name_of(edges)):
        table = features.similar(
            graph, id_named(to, graph.ids), top, hops=hops or "auto", n_jobs=jobs
        )
    if out is not None:
        publish_table(out, table, "%.6g")
    return table


def embed(
    edges: Source, out: Path, graph: str | None, jobs: int | None, **reading: Any
) -> pd.DataFrame:
    """A row per node; with `graph`, or from a folder or zip of graphs, a row per graph."""
    _check_out(out, edges, reading)
    if graph is None and not has_members(one_or_many(edges)):
        table = features.NodeFeatures(n_jobs=jobs).fit_transform(read_graph(edges, **reading))
    else:
        table = features.GraphFeatures(n_jobs=jobs).fit_transform(
            read_graphs(edges, graph, **reading)
        )
    publish_table(out, table.rename_axis("id").reset_index(), "%.15g")
    return table


def rewire(
    edges: Source,
    out: Path,
    add: str,
    drop: str,
    per_node: int | None,
    hops: int | None,
    jobs: int | None,
    **reading: Any,
) -> pd.DataFrame:
    quantiles = _quantile("--add", add), _quantile("--drop", drop)
    _check_out(out, edges, reading)
    graph = read_graph(edges, **reading)
    table = features.rewired_edges(
        graph, *quantiles, per_node=per_node, hops=hops or "auto", n_jobs=jobs
    )
    publish_table(out, table, "%.6g")
    return table


def _check_out(out: Path, edges: Source, reading: dict[str, Any]) -> None:
    check_writable(out.parent, [out.name], ONE_FILE, paths_in(edges, reading.get("rates")))


def _quantile(option: str, text: str) -> float | None:
    if text.lower() == "none":
        return None
    try:
        quantile = float(text)
    except ValueError:
        raise InputError(f"{option} must be a quantile or 'none', not {quoted(text)}.") from None
    check_between(option, quantile, 0, 1)
    return quantile
