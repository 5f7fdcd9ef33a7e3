"""A column's part in a prediction, as a phrase with the value that it had."""

from collections import Counter
from typing import Any

import numpy as np

from graphshape.explain.facts import Facts
from graphshape.features.columns import Column
from graphshape.runtime.errors import quoted
from graphshape.tasks.folds import UNKNOWN

FEWEST_TO_COMPARE = 20
PLACES = {
    "receivers": "those it sends to",
    "senders": "those it receives from",
    "neighbours": "its partners",
    "neighbours' neighbours": "its partners' partners",
    "surroundings": "the nodes around it",
    "community": "its community",
    "nodes": "its nodes",
    "best linked nodes": "its best linked nodes",
}
PATTERNS = {
    "links": "the patterns in which its nodes are linked",
    "layout": "its overall layout",
    "fields": "the transfers around its most important nodes",
    "neighbours' shapes": "the shapes of its neighbours' surroundings",
}
SUMMARISERS: dict[str, Any] = {"least": np.min, "greatest": np.max, "spread": np.std, "sum": np.sum}


def number(value: float) -> str:
    """Format a number for a reason.

    >>> number(12345.678), number(0.012345), number(3e21)
    ('12,346', '0.0123', '3e+21')
    """
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def phrase(column: Column, row: int, facts: Facts, known: np.ndarray, classes: np.ndarray) -> str:
    """Return the reason that a column gives for a row, with the value that it has there."""
    place = PLACES.get(column.over, column.over)
    if column.kind == "pattern":
        return PATTERNS[column.name]
    if column.kind == "label":
        if column.over not in ("receivers", "senders", "neighbours"):
            return f"the known labels {'in' if column.over == 'community' else 'of'} {place}"
        codes = known[facts.group(row, column.over)]
        counts = Counter(codes[codes != UNKNOWN].tolist()).most_common(3)
        listing = ", ".join(f"{count:,} {quoted(classes[code])}" for code, count in counts)
        return f"known labels among {place}: {listing or 'none'}"
    name, values = _name(column, facts), facts.values(column)
    if values is None or column.over in ("surroundings", "neighbours' neighbours"):
        return f"{name} {column.condition}".strip() + (f", among {place}" if place else "")
    if not column.over:
        return _unpooled(name, column.condition, values[row], facts.sample(column))
    values = values[facts.group(row, column.over)]
    if not len(values):
        return f"it has no {column.over}"
    if column.condition:
        share = f"{values.sum():,.0f} of {len(values):,}"
        return f"among {place}, {name} {_in_words(column.condition, column.kind)} for {share}"
    if not len(values := values[~np.isnan(values)]):
        return f"{name} is not known for {place}"
    summary, sample = column.summary if len(values) > 1 else "", facts.sample(column)
    value = number(SUMMARISERS.get(summary, np.mean)(values))
    usual = f" (a typical node: {number(np.median(sample))})" * (summary not in ("spread", "sum"))
    return f"among {place}, {name}: {f'{summary} {value}'.strip()}{usual}"


def _name(column: Column, facts: Facts) -> str:
    if column.kind != "attribute":
        text, unit = facts.meaning(column)
        return text if unit in ("", "amount", "time") else f"{text}, in {unit}"
    if facts.values(column) is None:
        return f"{column.name} of the features"
    return (
        quoted(column.name)
        if hasattr(facts.graph.features, "columns")
        else f"feature {column.name}"
    )


def _in_words(condition: str, kind: str) -> str:
    return "does not apply" if condition == "is missing" and kind != "attribute" else condition


def _unpooled(name: str, condition: str, value: float, sample: np.ndarray) -> str:
    if condition and condition != "is missing":
        return f"{name} {condition if value else condition.replace('is', 'is not', 1)}"
    if np.isnan(value) or (condition and value):
        return f"{name}: none"
    if condition:
        return f"{name}: there is one"
    below, above = np.mean(sample < value), np.mean(sample > value)
    side, share = ("higher", below) if below > above else ("lower", above)
    is_telling = len(sample) >= FEWEST_TO_COMPARE and share > 0.5
    return (
        f"{name}: {number(value)}"
        + f" ({side} than {np.floor(100 * share):.0f}% of values)" * bool(is_telling)
    )
