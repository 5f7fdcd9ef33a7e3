"""Bursts, fans and the passing on of money, within windows whose lengths come from the data."""

from dataclasses import dataclass

import pandas as pd

from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.store import FeatureStore, cached, cached_briefly
from graphshape.graph.history import duration_in_words, has_dates
from graphshape.structure.bursts import burst_statistics
from graphshape.structure.timeline import (
    Timeline,
    time_span,
    timeline_of,
    typical_gap,
    without_hubs,
)

WINDOWS_IN_GAPS = (1 / 8, 1 / 2, 2)
MEANINGS = {
    "burst": Meaning("most transfers {verb} within {window}"),
    "fan": Meaning("most first-time {partners} within {window}"),
    "one_off_sum": Meaning("greatest sum {verb} in one-off transfers within {window}", "amount"),
    "passed_on": Meaning("share of the money received that leaves again within {window}"),
    "one_off_passed_on": Meaning(
        "greatest one-off sum that comes and goes within {window}", "amount"
    ),
    "one_off_share": Meaning("share of one-offs among the transfers {verb}"),
    "max_one_off": Meaning("largest one-off transfer {verb}", "amount"),
    "first_time_share": Meaning("share of transfers that are the first with their counterparty"),
    "one_off_ratio": Meaning("largest one-off transfer, as a multiple of its usual one"),
    "forwarded_amount": Meaning("largest amount received and forwarded nearly unchanged", "amount"),
    "forwarding_gap": Meaning(
        "closest match between an amount received and one then sent", "factor"
    ),
    "forwarding_delay": Meaning("wait before sending on the closest matching amount", "time"),
}


@dataclass(frozen=True)
class Windows:
    """Ascending lengths of time; none if the data has no direction, or no times that differ.

    `span` is the length of the fitted data. In a ledger much shorter than that, and than
    `repeats_show` longest windows, a wage is paid just once. A node with over `most_partners`
    receivers or senders is then taken to repeat its transfers.
    """

    lengths: list[float]
    are_seconds: bool
    span: float = 0.0
    repeats_show: float = 2.5
    most_partners: int = 6

    def in_words(self, number: int) -> str:
        return duration_in_words(self.lengths[number], self.are_seconds)


@cached
def fit_windows(store: FeatureStore) -> Windows:
    """Return windows around the typical gap between an account's transfers, to two digits."""
    graph = store.task.graph
    gap, unit = typical_gap(graph) * graph.directed, 3600 if has_dates(graph) else 1
    lengths = [unit * float(f"{factor * gap / unit:.2g}") for factor in WINDOWS_IN_GAPS]
    return Windows(lengths if gap else [], has_dates(graph), time_span(graph))


@cached_briefly
def timeline_for(store: FeatureStore, windows: Windows) -> Timeline:
    timeline = timeline_of(store.task.graph, longest := windows.lengths[-1])
    is_short = span_for(store, windows) < min(windows.repeats_show * longest, windows.span / 1.5)
    return without_hubs(timeline, windows.most_partners) if is_short else timeline


def span_for(store: FeatureStore, windows: Windows) -> float:
    """Return a ledger's length; for a set the fitted one, so that no graph depends on another."""
    return time_span(store.task.graph) if store.task.rows_are_nodes else windows.span


def no_columns(store: FeatureStore, rows: slice) -> pd.DataFrame:
    return pd.DataFrame(index=store.task.graph.ids[rows])


class Timing(FeatureFamily):
    """The columns of `structure.bursts`. All are shares or maxima, so none grows with the span."""

    key, kind, state_type = "timing", "flow", Windows

    def fit(self, store: FeatureStore) -> Windows:
        return fit_windows(store)

    def transform(self, store: FeatureStore, state: Windows, rows: slice) -> pd.DataFrame:
        if not state.lengths:
            return no_columns(store, rows)
        table = burst_statistics(timeline_for(store, state), state.lengths)
        return table.set_axis(store.task.graph.ids).iloc[rows]

    def subject(self, name: str) -> str:
        return name.rstrip("_012")

    def describe(self, name: str, state: Windows) -> Meaning:
        side, _, rest = name.partition("_")
        name, sends = rest if side in ("in", "out") else name, side == "out"
        window = state.in_words(int(name[-1])) if name[-1].isdigit() else ""
        text, unit = MEANINGS[name[:-2] if window else name]
        verb, partners = ("sent", "receivers") if sends else ("received", "senders")
        return Meaning(text.format(verb=verb, partners=partners, window=window), unit)
