"""The cycles, scatter-gather patterns and chains in time that each node takes part in."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.store import FeatureStore, cached_briefly
from graphshape.features.timing import Windows, fit_windows, no_columns, span_for, timeline_for
from graphshape.runtime.compiled import inner_kernel
from graphshape.runtime.parallel import map_chunks
from graphshape.structure.chains import chains_at, links_in_time
from graphshape.structure.motifs import Groups, payments_of, scatter_gathers, temporal_cycles
from graphshape.structure.timeline import Timeline

PATTERNS = {
    "cycle": "a cycle of payments that follow each other in time",
    "scatter": "money split among go-betweens and gathered again",
    "chain": "a chain of {}one-off transfers in {} succession",
}
SIZES, PACES = ("", "larger ", "very large "), ("very quick", "quick", "loose")


@dataclass(frozen=True)
class MotifState:
    """The windows, and what makes a chain.

    Attributes:
        amounts: ascending quantiles of the fitted amounts, by which an amount's rarity is known.
        largest: chains are formed of all one-off transfers, and of these shares of the largest.
        levels: the chances at which chains are read.
    """

    windows: Windows
    amounts: np.ndarray
    largest: tuple[float, ...] = (1.0, 0.4, 0.15)
    levels: tuple[float, ...] = (0.015, 0.04, 0.1)


@cached_briefly
def amount_rarity(store: FeatureStore, state: MotifState) -> np.ndarray:
    """Return, for each transfer of the timeline, the share of amounts that are as large."""
    ranks = state.amounts.searchsorted(timeline_for(store, state.windows).size)
    return 1 - ranks / (len(state.amounts) + 1)


@cached_briefly
def pattern_groups(store: FeatureStore, state: MotifState) -> dict[str, Groups]:
    """Return the groups of transfers of each pattern, by the start of its columns' names."""
    timeline, lengths = timeline_for(store, state.windows), state.windows.lengths
    rarity, span = amount_rarity(store, state), span_for(store, state.windows)

    def search(number: int, _: int) -> dict[str, Groups]:
        large = timeline._replace(
            is_one_off=timeline.is_one_off & (rarity <= state.largest[number])
        )
        links = links_in_time(large, lengths[-1], lengths[0] / 8, span)
        by_level = chains_at(links, len(rarity), list(state.levels))
        return {f"chain_{number}_{k}": _joined(chains) for k, chains in enumerate(by_level)}

    payments = payments_of(timeline, lengths[-1])
    parts = [
        {"cycle": temporal_cycles(payments), "scatter": scatter_gathers(payments, lengths[-1])}
    ]
    parts += map_chunks(search, len(state.largest), None, largest=1)
    return {name: groups for part in parts for name, groups in part.items()}


def _joined(chains: np.ndarray) -> Groups:
    """Return the chains of two transfers or more."""
    members = np.flatnonzero(np.bincount(chains)[chains] > 1)
    return Groups(chains[members].astype(np.int64), members)


class Motifs(FeatureFamily):
    """For each pattern, the greatest size of any that a node is in: in transfers, and in weight.

    A transfer's weight is the surprise of its amount: minus the log of the share that are as large.
    """

    key, kind, state_type = "motifs", "flow", MotifState

    def fit(self, store: FeatureStore) -> MotifState:
        windows, amounts = fit_windows(store), np.abs(store.task.graph.transfers.amount)
        sample = amounts[:: 1 + len(amounts) // 100_000]
        quantiles = np.quantile(sample, np.arange(1, 500) / 500) if windows.lengths else sample[:0]
        return MotifState(windows, quantiles)

    def transform(self, store: FeatureStore, state: MotifState, rows: slice) -> pd.DataFrame:
        if not state.windows.lengths:
            return no_columns(store, rows)
        timeline, groups = timeline_for(store, state.windows), pattern_groups(store, state)
        patterns, weights, ids = (
            list(groups.values()),
            -np.log(amount_rarity(store, state)),
            store.task.graph.ids,
        )
        table = np.zeros((len(groups), 2, len(ids)), np.float32)

        def fill(number: int, _: int) -> None:
            _maxima(timeline, patterns[number], *_sizes(patterns[number], weights), table[number])

        map_chunks(fill, len(patterns), None, largest=1)
        names = [f"{name}_{measure}" for name in groups for measure in ("transfers", "weight")]
        return pd.DataFrame(table.reshape(len(names), -1).T.round(3), ids, names).iloc[rows]

    def describe(self, name: str, state: MotifState) -> Meaning:
        pattern, *numbers, measure = name.split("_")
        text = PATTERNS[pattern].format(
            *(words[int(k)] for words, k in zip((SIZES, PACES), numbers, strict=False))
        )
        return Meaning(
            f"transfers in {text}"
            if measure == "transfers"
            else f"score for length and amounts of {text}"
        )

    def subject(self, name: str) -> str:
        return name.partition("_")[0]

    def evidence(self, store: FeatureStore, state: MotifState, name: str, node: int) -> np.ndarray:
        pattern, _, measure = name.rpartition("_")
        timeline, groups = timeline_for(store, state.windows), pattern_groups(store, state)[pattern]
        ends = timeline.source[groups.transfer], timeline.target[groups.transfer]
        if not len(candidates := groups.group[(ends[0] == node) | (ends[1] == node)]):
            return timeline.rows[:0]
        sizes = _sizes(groups, -np.log(amount_rarity(store, state)))[measure == "weight"]
        members = groups.transfer[groups.group == candidates[sizes[candidates].argmax()]]
        return timeline.rows[np.unique(members)]


def _sizes(groups: Groups, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, by number of a group, its count of transfers and their summed weights."""
    return np.bincount(groups.group), np.bincount(groups.group, weights[groups.transfer])


@inner_kernel
def _maxima(
    timeline: Timeline, groups: Groups, counts: np.ndarray, weights: np.ndarray, table: np.ndarray
) -> None:
    for member in range(len(groups.group)):
        group, transfer = groups.group[member], groups.transfer[member]
        for node in (timeline.source[transfer], timeline.target[transfer]):
            table[0, node] = max(table[0, node], counts[group])
            table[1, node] = max(table[1, node], weights[group])
