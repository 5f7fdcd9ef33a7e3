"""A column's part in a prediction, as a phrase with the value that it had."""

from collections import Counter
from typing import Any

import numpy as np

from graphshape.explain.facts import INDIRECT, Facts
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
    "one-off receivers": "those it paid just once",
    "one-off senders": "those that paid it just once",
    "one-off partners": "those it dealt with just once",
    "community": "its community",
    "nodes": "its nodes",
    "best linked nodes": "its best linked nodes",
}
PATTERNS = {
    "links": "the patterns in which its nodes are linked",
    "transfer": "its most suspect one-off transfer: its size, timing and counterparty",
    "sender's labels": "the known labels of the sender's earlier transfers",
    "receiver's labels": "the known labels of the receiver's earlier transfers",
    "latest label": "the time since the last transfer with such a label",
    "neighbours' predictions": "what its unlabelled partners seem to be",
    "layout": "its overall layout",
    "fields": "the transfers around its most important nodes",
    "neighbours' shapes": "the shapes of its neighbours' surroundings",
}
SUMMARY_WORDS = {"mean": "{} on average", "least": "as low as {}", "greatest": "up to {}"}
SUMMARY_WORDS |= {"spread": "varies by {}", "sum": "{} in all"}
SUMMARISERS: dict[str, Any] = {"least": np.min, "greatest": np.max, "spread": np.std, "sum": np.sum}


def phrase(column: Column, row: int, facts: Facts, known: np.ndarray, classes: np.ndarray) -> str:
    """Return the reason that a column gives for a row, with the value that it has there."""
    place = PLACES.get(column.over, column.over)
    if column.kind == "pattern":
        return PATTERNS[column.name]
    if column.kind == "word":
        if column.over:
            return f"the word {quoted(column.name)} in {quoted(column.condition)}, among {place}"
        verb = "has" if facts.has_word(column, row) else "lacks"
        return f"{quoted(column.condition)} {verb} the word {quoted(column.name)}"
    if column.kind == "label":
        if column.over not in ("receivers", "senders", "neighbours"):
            return f"the known labels {'in' if column.over == 'community' else 'of'} {place}"
        codes = known[facts.group(row, column.over)]
        counts = Counter(codes[codes != UNKNOWN].tolist()).most_common(3)
        listing = ", ".join(f"{count:,} {quoted(classes[code])}" for code, count in counts)
        return f"known labels among {place}: {listing or 'none'}"
    name, values = _name(column, facts), facts.values(column)
    if values is None or column.over in INDIRECT:
        return f"{name} {column.condition}".strip() + (f", among {place}" if place else "")
    if not column.over:
        return _unpooled(name, column, float(values[row]), facts)
    values = values[facts.group(row, column.over)]
    if not len(values):
        return f"it has no {column.over}"
    if column.condition:
        share = f"{values.sum():,.0f} of {len(values):,}"
        return f"among {place}, {name} {_in_words(column.condition, column.kind)} for {share}"
    if not len(values := values[~np.isnan(values)]):
        return f"{name} is not known for {place}"
    summary, sample = column.summary if len(values) > 1 else "", facts.sample(column)
    value = facts.in_words(column, SUMMARISERS.get(summary, np.mean)(values))
    usual = f" (a typical node: {facts.in_words(column, np.median(sample))})" * (
        summary not in ("spread", "sum")
    )
    return f"among {place}, {name}: {SUMMARY_WORDS.get(summary, '{}').format(value)}{usual}"


def _name(column: Column, facts: Facts) -> str:
    if column.kind != "attribute":
        text, unit = facts.meaning(column)
        return text if unit in ("", "amount", "time", "factor") else f"{text}, in {unit}"
    if facts.values(column) is None:
        return f"{column.name} of the features"
    return (
        quoted(column.name)
        if hasattr(facts.graph.features, "columns")
        else f"feature {column.name}"
    )


def _in_words(condition: str, kind: str) -> str:
    return "does not apply" if condition == "is missing" and kind != "attribute" else condition


def _unpooled(name: str, column: Column, value: float, facts: Facts) -> str:
    condition, sample = column.condition, facts.sample(column)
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
        f"{name}: {facts.in_words(column, value)}"
        + f" ({side} than {np.floor(100 * share):.0f}% of values)" * bool(is_telling)
    )
