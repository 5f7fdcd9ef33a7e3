"""`graphshape cut`."""

from pathlib import Path
from typing import Any

from graphshape.io import read_graph
from graphshape.io.accounts import read_accounts
from graphshape.io.exports import publish_table
from graphshape.io.options import ReadOptions
from graphshape.io.output import ONE_FILE, check_writable
from graphshape.io.sources import Source, name_of, paths_in
from graphshape.io.table import FilePath, about
from graphshape.runtime.errors import InputError, check_choice, listed
from graphshape.runtime.progress import step
from graphshape.structure.cutting import WAYS, Cut, cut


def cut_table(
    edges: Source,
    by: str,
    out: FilePath,
    accounts: FilePath | None = None,
    hops: int = 1,
    resolution: float = 1.0,
    id: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **reading: Any,
) -> Cut:
    """Write the long table of groups to `out`. `reading` goes to `read_graph`."""
    out = Path(out)
    check_choice("--by", by, WAYS)
    check_writable(
        out.parent, [out.name], ONE_FILE, paths_in(edges, accounts, reading.get("rates"))
    )
    graph, centres = read_graph(edges, **reading), None
    if accounts is not None:
        options = ReadOptions.given(**graph.extras["reading"])
        centres = read_accounts(accounts, id, graph.ids, options)
    step(f"Cutting by {by}")
    with about(accounts or name_of(edges)):
        result = cut(
            graph, by, centres=centres, hops=hops, resolution=resolution, seed=seed, n_jobs=jobs
        )
    table = result.graphs.edges
    if len(clashes := table.columns[table.columns.duplicated()]):
        raise InputError(
            f"{name_of(edges)}: The output has its own column {listed(clashes)}. Rename yours."
        )
    publish_table(out, table)
    return result
