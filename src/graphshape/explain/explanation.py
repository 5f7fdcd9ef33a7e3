"""The explanation of one prediction."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from graphshape.explain.wording import number
from graphshape.graph import Graph
from graphshape.runtime.errors import quoted


@dataclass(frozen=True)
class Explanation:
    """Why a row is of the class `label` rather than `rival`. Effects are in log odds of the two.

    Attributes:
        probability: of `label`.
        reasons: `reason` in words, the `kind` and name of its `column`, `over` whom it is taken,
            and `effect`. The strongest for the class come first, then any against.
        nodes: `id`, `given` label and `effect` of the neighbours or members that matter.
        transfers: `source`, `target` and `weight` of the transfers that matter.
        similar: `id`, `label` and `distance` of the most similar labelled cases.
        scene: the part of the graph to draw, with the labels known there.
        centre: the id of the explained node in `scene`; `None` for a whole graph.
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
            f"{row.id}{_labelled(row.given)} [{row.effect:+.2f}]" for row in self.nodes.itertuples()
        ]
        lines["Transfers that mattered"] = [
            f"{row.source} {arrow} {row.target}" + f": {number(row.weight)}" * has_amounts
            for row in self.transfers.itertuples()
        ]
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
