"""The explanation of one prediction."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from graphshape.graph import Graph
from graphshape.graph.history import are_dates, moment_in_words
from graphshape.runtime.errors import quoted

MOST_LISTED = 40


@dataclass(frozen=True)
class Explanation:
    """Why a row is of the class `label` rather than `rival`. Effects are in log odds of the two.

    Attributes:
        probability: of `label`.
        reasons: `reason` in words, the `kind` and name of its `column`, `over` whom it is taken,
            and `effect`. The strongest for the class come first, then any against.
        nodes: `id`, `given` label and `effect` of the neighbours or members that matter.
            For a transfer, this is its receiver, and `centre` its sender.
        transfers: `source`, `target` and `weight` of the transfers that matter and, where the data
            has them, `time`, `reference`, `currency` and the `amount` before any conversion.
        similar: `id`, `label` and `distance` of the most similar labelled cases.
        scene: the part of the graph to draw, with the labels known there.
        centre: the id of the explained node in `scene`; `None` for a whole graph.
        cited: by each reason that speaks of a cycle or a chain, its transfers, likewise.
    """

    id: Any
    label: Any
    probability: float
    rival: Any
    classes: list[Any]
    reasons: pd.DataFrame
    similar: pd.DataFrame
    nodes: pd.DataFrame
    transfers: pd.DataFrame
    scene: Graph | None
    centre: Any
    cited: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def cited_headings(self) -> dict[str, pd.DataFrame]:
        """The cited transfers by their heading in `sections`. Equal lists come once."""
        numbers = {reason: k for k, reason in enumerate(self.reasons["reason"], 1)}
        groups: list[tuple[pd.DataFrame, list[str]]] = []
        for reason, table in self.cited.items():
            if not (same := [group for group in groups if group[0].equals(table)]):
                groups.append((table, [str(numbers[reason])]))
            else:
                same[0][1].append(str(numbers[reason]))
        return {f"Transfers behind reason{'s' * (len(n) > 1)} {', '.join(n)}": t for t, n in groups}

    def accounts_behind(self, reason: str) -> list[Any]:
        """Return the nodes of the cycle or chain that a reason cites, in order."""
        table = self.cited.get(reason)
        return (
            []
            if table is None
            else list(dict.fromkeys(table[["source", "target"]].to_numpy().ravel()))
        )

    def sections(self) -> dict[str, list[str]]:
        """Return the explanation as lines of text under headings."""
        reasons, arrow = self.reasons, "->" if self.scene is None or self.scene.directed else "--"
        has_amounts = self.scene is not None and bool((self.scene.transfers.amount != 1).any())
        tables = {
            f"For {quoted(self.label)} rather than {quoted(self.rival)}": reasons[
                reasons["effect"] > 0
            ],
            "Against": reasons[reasons["effect"] < 0],
        }
        lines = {
            heading: [f"{row.reason} [{row.effect:+.2f}]" for row in table.itertuples()]
            for heading, table in tables.items()
        }
        lines["Nodes that mattered"] = [
            f"{row.id}{_labelled(row.given)} [{row.effect:+.2f}]"
            for row in self.nodes.dropna(subset="effect").itertuples()
        ]
        for heading, table in (
            {"Transfers that mattered": self.transfers} | self.cited_headings
        ).items():
            listed = table.head(MOST_LISTED).to_dict("records")
            lines[heading] = [_transfer(row, arrow, has_amounts) for row in listed]
            lines[heading] += [f"and {len(table) - MOST_LISTED:,} more"] * (
                len(table) > MOST_LISTED
            )
        lines["Most similar labelled cases"] = [
            f"{row.id}{_labelled(row.label)}" for row in self.similar.itertuples()
        ]
        return {heading: text for heading, text in lines.items() if text}

    def lines(self) -> list[str]:
        text = [
            f"{quoted(self.id)} is {quoted(self.label)} with probability {self.probability:.1%}."
        ]
        for heading, lines in self.sections().items():
            text += [f"{heading}:", *(f"  {line}" for line in lines)]
        return text

    def __str__(self) -> str:
        return "\n".join(self.lines())


def _labelled(label: Any) -> str:
    return "" if pd.isna(label) else f", labelled {quoted(label)}"


def stated_amount(row: dict[Any, Any]) -> str:
    """Return a transfer's amount and any currency, exactly as the user's table has them."""
    amount = row["weight"] if pd.isna(row.get("amount")) else row["amount"]
    exact = f"{amount:,.2f}" if round(amount, 2) == amount and amount % 1 else f"{amount:,.15g}"
    return exact if pd.isna(row.get("currency")) else f"{exact} {row['currency']}"


def _transfer(row: dict[Any, Any], arrow: str, has_amounts: bool) -> str:
    """Return a transfer as its row in the user's table has it."""
    parts = [stated_amount(row)] * has_amounts
    if not pd.isna(row.get("time")):
        parts.append(moment_in_words(row["time"], are_dates(row["time"])))
    if not pd.isna(row.get("reference")):
        parts.append(f"reference {row['reference']}")
    return f"{row['source']} {arrow} {row['target']}{': ' * bool(parts)}{', '.join(parts)}"
