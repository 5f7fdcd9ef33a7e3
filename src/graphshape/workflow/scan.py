"""`graphshape scan`."""

from typing import TYPE_CHECKING, Any

from graphshape.io import read_graph
from graphshape.io.exports import csv_bytes
from graphshape.io.output import check_writable, publish
from graphshape.io.sources import Source, paths_in
from graphshape.io.table import FilePath
from graphshape.runtime.parallel import thread_count
from graphshape.runtime.progress import step
from graphshape.workflow.labelled import within_period
from graphshape.workflow.names import ACCOUNTS, GROUPS, REPORT, RINGS

if TYPE_CHECKING:
    from graphshape.scanning import Scan


def scan_files(
    edges: Source,
    out: FilePath,
    nodes: FilePath | None = None,
    top: int = 200,
    as_of: str | None = None,
    window: str | None = None,
    seed: int = 0,
    jobs: int | None = None,
    **reading: Any,
) -> Scan:
    """Write a ledger's rings, accounts and case file to `out`. `reading` goes to `read_graph`."""
    thread_count(jobs)
    inputs = paths_in(edges, nodes, reading.get("rates"))
    check_writable(out, [RINGS, ACCOUNTS, GROUPS, REPORT], "scan", inputs)
    graph = within_period(read_graph(edges, nodes=nodes, **reading), as_of, window)

    from graphshape.report.case_file import case_file  # late, so that bad input is refused quickly
    from graphshape.scanning import scan

    result = scan(graph, top, random_state=seed, n_jobs=jobs)
    step("Writing the case file")
    files = {
        RINGS: csv_bytes(result.rings.round({"score": 3}), "%.15g"),
        ACCOUNTS: csv_bytes(result.accounts, "%.6g"),
        GROUPS: csv_bytes(result.groups.edges.iloc[:, : 4 + (graph.transfers.time is not None)]),
        REPORT: case_file(result),
    }
    publish(out, files, command="scan")
    return result
