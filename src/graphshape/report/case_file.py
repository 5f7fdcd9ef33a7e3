"""The page that `scan` writes: each ring with its drawing, timeline, members and transfers."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphshape.explain.details import transfers_table
from graphshape.explain.explanation import stated_amount
from graphshape.graph import Graph
from graphshape.graph.history import duration_in_words, has_dates, moment_in_words
from graphshape.report.ring_drawing import WIDTH, Drawing, drawing_of, timeline_marks
from graphshape.report.templates import rendered
from graphshape.scanning import Scan

MOST_RINGS, MOST_ACCOUNTS, MOST_TRANSFERS = 300, 200, 120


class Timeline(NamedTuple):
    marks: list[tuple[int, int]]
    end: str
    largest: float


class RingCase(NamedTuple):
    """`ring` is a row of `Scan.rings`. Each member comes with its other groups on the page."""

    ring: Any
    summary: str
    start: str
    drawing: Drawing
    timeline: Timeline | None
    members: list[tuple[Any, list[int]]]
    transfers: pd.DataFrame


def case_file(result: Scan) -> bytes:
    """Render the first rings and accounts of a scan as one HTML page."""
    rings, is_dated = result.rings.head(MOST_RINGS), has_dates(result.groups.union)
    members = result.members[result.members["graph"].isin(rings["graph"])]
    groups_of = members.groupby("id")["graph"].agg(list).to_dict()
    cases = [
        _case(ring, result.groups[place], own_members, groups_of, is_dated)
        for place, (ring, (_, own_members)) in enumerate(
            zip(rings.itertuples(), members.groupby("graph"), strict=True)
        )
    ]
    return rendered(
        "case_file.html",
        "graphshape case file",
        verdict=result.verdict(),
        cases=cases,
        n_rings=len(result.rings),
        accounts=list(result.accounts.head(MOST_ACCOUNTS).fillna({"graph": 0}).itertuples()),
        directed=result.groups.union.directed,
        width=WIDTH,
    )


def _case(
    ring: Any, graph: Graph, members: pd.DataFrame, groups_of: dict[Any, list[int]], is_dated: bool
) -> RingCase:
    transfers, start, timeline = graph.transfers, "", None
    times = np.full(len(transfers), np.nan) if transfers.time is None else transfers.time
    summary = f"{ring.transfers:,} transfers among {ring.accounts:,} accounts"
    if (has_time := np.isfinite(times)).any():
        dated, sizes = times[has_time], np.abs(transfers.amount[has_time])
        start, end = (moment_in_words(time, is_dated) for time in (dated.min(), dated.max()))
        timeline = Timeline(timeline_marks(dated, sizes), end, sizes.max())
        summary += f" within {duration_in_words(np.ptp(dated), is_dated)}" * bool(np.ptp(dated))
    rows = transfers_table(graph, np.argsort(times, kind="stable")[:MOST_TRANSFERS])
    table = {"From": rows["source"], "To": rows["target"]}
    table["Amount"] = list(map(stated_amount, rows.to_dict("records")))
    if timeline is not None:
        table["Time"] = [moment_in_words(time, is_dated) for time in rows["time"]]
    if "reference" in rows:
        table["Reference"] = rows["reference"].fillna("")
    by_turnover = members.iloc[np.argsort(-(members["received"] + members["sent"]), kind="stable")]
    return RingCase(
        ring,
        summary,
        start,
        drawing_of(graph, members["role"].tolist()),
        timeline,
        [
            (row, [g for g in groups_of[row.id] if g != ring.graph])
            for row in by_turnover.itertuples()
        ],
        pd.DataFrame(table),
    )
