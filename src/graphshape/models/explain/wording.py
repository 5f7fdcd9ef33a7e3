"""A column's part in a prediction, as a phrase with the value that it had."""

from collections import Counter
from typing import Any

import numpy as np

from graphshape.features.columns import Column
from graphshape.features.glossary import in_words
from graphshape.models.blend.members import UNKNOWN
from graphshape.models.explain.facts import Facts
from graphshape.runtime.errors import quoted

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
    """
    >>> number(12345.678), number(0.012345), number(3e21)
    ('12,346', '0.0123', '3e+21')
    """
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def phrase(column: Column, row: int, facts: Facts, known: np.ndarray, classes: np.ndarray) -> str:
    place = PLACES.get(column.over, "")
    if column.kind == "pattern":
        return PATTERNS[column.name]
    if column.kind == "label":
        if column.over not in ("receivers", "senders", "neighbours"):
            return f"the known labels {'in' if column.over == 'community' else 'of'} {place}"
        codes = known[facts.group(row, column.over)]
        counts = Counter(codes[codes != UNKNOWN].tolist()).most_common(3)
        found = ", ".join(f"{count:,} {quoted(classes[code])}" for code, count in counts)
        return f"known labels among {place}: {found or 'none'}"
    name, values = _name(column, facts), facts.values(column)
    if values is None or column.over in ("surroundings", "neighbours' neighbours"):
        return f"{name} {column.says}".strip() + (f", among {place}" if place else "")
    if not column.over:
        return _own(name, column.says, values[row], facts.sample(column))
    values = values[facts.group(row, column.over)]
    if not len(values):
        return f"it has no {column.over}"
    if column.says:
        share = f"{values.sum():,.0f} of {len(values):,}"
        return f"among {place}, {name} {_says(column.says, column.kind)} for {share}"
    if not len(values := values[~np.isnan(values)]):
        return f"{name} is not known for {place}"
    summary, sample = column.summary if len(values) > 1 else "", facts.sample(column)
    found = number(SUMMARISERS.get(summary, np.mean)(values))
    usual = f" (a typical node: {number(np.median(sample))})" * (summary not in ("spread", "sum"))
    return f"among {place}, {name}: {f'{summary} {found}'.strip()}{usual}"


def _name(column: Column, facts: Facts) -> str:
    if column.kind != "attribute":
        return in_words(column.name)
    if facts.values(column) is None:
        return f"{column.name} of the features"
    return (
        quoted(column.name)
        if hasattr(facts.graph.features, "columns")
        else f"feature {column.name}"
    )


def _says(says: str, kind: str) -> str:
    return "does not apply" if says == "is missing" and kind != "attribute" else says


def _own(name: str, says: str, value: float, sample: np.ndarray) -> str:
    if says and says != "is missing":
        return f"{name} {says if value else says.replace('is', 'is not', 1)}"
    if np.isnan(value) or (says and value):
        return f"{name}: none"
    if says:
        return f"{name}: there is one"
    below, above = np.mean(sample < value), np.mean(sample > value)
    side, share = ("higher", below) if below > above else ("lower", above)
    is_telling = len(sample) >= FEWEST_TO_COMPARE and share > 0.5
    return (
        f"{name}: {number(value)}"
        + f" ({side} than {np.floor(100 * share):.0f}% of values)" * bool(is_telling)
    )
