"""Passing the effects of a node's columns on to the neighbours that they come from."""

import numpy as np

from graphshape.explain.facts import Facts
from graphshape.features.columns import Column
from graphshape.learners.attribution import Attribution
from graphshape.tasks.folds import UNKNOWN

MOST_COLUMNS = 40
DIRECT = ("receivers", "senders", "neighbours")


def credit_partners(case: Attribution, facts: Facts, known: np.ndarray) -> None:
    """Pass each column's effect on to the neighbours whose values or transfers make it up."""
    strongest = sorted(case.columns.items(), key=lambda pair: -abs(pair[1]))[:MOST_COLUMNS]
    for column, effect in strongest:
        if column.kind == "label" and column.over in DIRECT:
            nodes = facts.group(case.row, column.over)
            chosen = known[nodes] == int(column.name) if column.name else known[nodes] != UNKNOWN
            case.share_out(nodes, chosen.astype(float), effect)
        elif column.kind == "label" or (values := facts.values(column)) is None:
            continue
        elif column.over in DIRECT:
            nodes, sample = facts.group(case.row, column.over), facts.sample(column)
            if len(nodes) and len(sample):
                case.share_out(nodes, _by_value(values[nodes], sample, column.summary), effect)
        elif not column.over and column.kind == "flow":
            case.share_out(*_by_transfers(case.row, facts, column), effect)
        elif not column.over and column.kind == "shape" and values[case.row] > 0:
            # A cycle or a triangle that passes through a node passes through two of its partners.
            nodes = facts.group(case.row, "neighbours")
            case.share_out(
                nodes, np.nan_to_num(values[nodes] / values[case.row]).clip(0, 1), effect
            )


def _by_value(values: np.ndarray, sample: np.ndarray, summary: str) -> np.ndarray:
    values = np.nan_to_num(values, nan=sample[len(sample) // 2])
    if summary in ("least", "greatest"):
        return 1.0 * (values == (values.min() if summary == "least" else values.max()))
    ranks = (sample.searchsorted(values) + sample.searchsorted(values, "right")) / len(sample) - 1
    if summary == "spread":
        return np.abs(ranks - ranks.mean())
    return np.maximum(ranks * np.sign(ranks.mean()), 0)


def _by_transfers(row: int, facts: Facts, column: Column) -> tuple[np.ndarray, np.ndarray]:
    sends, receives = (facts.transfers_of(row, side) for side in ("out", "in"))
    sides = {"in": [receives], "out": [sends]}.get(column.name.split("_")[0], [sends, receives])
    partners, amounts = (np.concatenate(part) for part in zip(*sides, strict=True))
    weights = np.ones(len(partners))
    if len(partners) and column.name.endswith(("min_amount", "max_amount")):
        weights = 1.0 * (amounts == (amounts.min() if "min" in column.name else amounts.max()))
    elif "amount" in column.name or column.name in ("balance", "pagerank"):
        weights = amounts
    return partners, weights
