"""Columns of single one-off transfers: their size, their neighbours in time and their patterns."""

from typing import NamedTuple

import numpy as np

from graphshape.features.motifs import MotifState, amount_rarity, pattern_groups
from graphshape.features.store import FeatureStore, cached_briefly
from graphshape.features.timing import timeline_for


class OneOffs(NamedTuple):
    """The ends of each one-off transfer, and its (transfers, k) columns."""

    source: np.ndarray
    target: np.ndarray
    values: np.ndarray


@cached_briefly
def one_offs(store: FeatureStore, state: MotifState) -> OneOffs:
    """Describe each one-off transfer by its amount's rarity, and by each pattern's size.

    At each of its ends, it is also compared in time and amount with the two one-offs on each side.
    """
    timeline, rarity = timeline_for(store, state.windows), amount_rarity(store, state)
    columns, logs = [rarity], np.log(timeline.size + 1e-30)
    for groups in pattern_groups(store, state).values():
        columns.append(sizes := np.zeros(len(rarity)))
        np.maximum.at(sizes, groups.transfer, np.bincount(groups.group)[groups.group])
    events = timeline.events[timeline.is_one_off[timeline.events >> 1]]
    transfers, sides = events >> 1, events & 1
    nodes = np.where(sides, timeline.source[transfers], timeline.target[transfers])
    for shift in (1, -1, 2, -2):
        others, is_same_node = np.roll(transfers, shift), np.roll(nodes, shift) == nodes
        gaps = np.abs(timeline.time[transfers] - timeline.time[others])
        for values in (gaps, np.abs(logs[transfers] - logs[others]), np.roll(sides, shift)):
            by_side = np.full((2, len(rarity)), np.nan, np.float32)
            by_side[sides, transfers] = np.where(is_same_node, values, np.nan)
            columns += list(by_side)
    kept = timeline.is_one_off
    table = np.column_stack([column[kept].astype(np.float32) for column in columns])
    return OneOffs(timeline.source[kept], timeline.target[kept], table)
