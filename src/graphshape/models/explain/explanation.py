"""The reasons for predictions, gathered from the members of the blend that made them."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from graphshape.features.columns import Column
from graphshape.graph import Graph, GraphSet
from graphshape.models.explain.details import NO_DETAILS, around_node, within_graph
from graphshape.models.explain.effects import LEAST_EFFECT, Effects
from graphshape.models.explain.facts import Facts
from graphshape.models.explain.members import account
from graphshape.models.explain.partners import credit_partners
from graphshape.models.explain.wording import number, phrase
from graphshape.reuse import reusing
from graphshape.runtime.errors import quoted
from graphshape.runtime.progress import within

MOST_REASONS, MOST_AGAINST, MOST_SIMILAR = 6, 2, 3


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
        """The explanation as lines of text under headings."""
        reasons, arrow = self.reasons, "->" if self.scene is None or self.scene.directed else "--"
        has_amounts = self.scene is not None and bool((self.scene.transfers.amount != 1).any())
        found = {
            f"For {quoted(self.label)} rather than {quoted(self.rival)}": reasons[
                reasons["effect"] > 0
            ],
            "Against": reasons[reasons["effect"] < 0],
        }
        lines = {
            heading: [f"{row.reason} [{row.effect:+.2f}]" for row in table.itertuples()]
            for heading, table in found.items()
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
        return {heading: own for heading, own in lines.items() if own}

    def lines(self) -> list[str]:
        found = [
            f"{quoted(self.id)} is {quoted(self.label)} with probability {self.probability:.1%}."
        ]
        for heading, lines in self.sections().items():
            found += [f"{heading}:", *(f"  {line}" for line in lines)]
        return found

    def __str__(self) -> str:
        return "\n".join(self.lines())


def _labelled(label: Any) -> str:
    return "" if pd.isna(label) else f", labelled {quoted(label)}"


def explain_rows(
    model: Any,
    data: Graph | GraphSet,
    rows: np.ndarray,
    known: np.ndarray,
    towards: int | None = None,
    detailed: int = 1,
    tries_removal: bool = True,
) -> list[Explanation]:
    """`known` and `towards` are class numbers. Only the first `detailed` rows get details."""
    with reusing(), within():
        blend, scene = model.as_blend(data)
        facts, scores = Facts(scene), blend.scores(scene, rows, known)
        chosen = scores.argmax(axis=1) if towards is None else np.full(len(rows), towards)
        marks = np.eye(scores.shape[1])
        rivals = np.where(marks[chosen] > 0, -np.inf, scores).argmax(axis=1)
        cases = list(
            map(
                Effects,
                rows.tolist(),
                marks[chosen] - marks[rivals],
                np.arange(len(rows)) < detailed,
                strict=True,
            )
        )
        for part in blend.parts:
            for member in part.members if (factor := blend.mixture(known) @ part.factors) else ():
                account(member, scene, known, cases, factor / len(part.members))
        probabilities, found = softmax(scores, axis=1), []
        for place, similar in enumerate(model.reference_.similar(data, rows, MOST_SIMILAR)):
            case, details = cases[place], NO_DETAILS
            if place < detailed and isinstance(data, Graph):
                credit_partners(case, facts, known)
                details = around_node(case, data, known, model.classes_)
            elif place < detailed and isinstance(data, GraphSet):
                details = within_graph(case, data[case.row], model if tries_removal else None)
            similar.insert(1, "label", model.classes_[similar.pop("code")])
            verdict = (
                model.classes_[chosen[place]],
                probabilities[place, chosen[place]],
                model.classes_[rivals[place]],
                model.classes_.tolist(),
            )
            reasons = _reasons(case, facts, known, model.classes_)
            found.append(
                Explanation(
                    data.ids[case.row], *verdict, reasons, similar.reset_index(drop=True), *details
                )
            )
    return found


def _reasons(case: Effects, facts: Facts, known: np.ndarray, classes: np.ndarray) -> pd.DataFrame:
    """Columns that say the same thing count as one, in the words of the strongest."""
    groups: dict[tuple[str, str, str], dict[Column, float]] = defaultdict(dict)
    for column, amount in case.columns.items():
        if column.kind != "constant":
            groups[column.kind, "" if column.kind == "label" else column.name, column.over][
                column
            ] = amount
    totals = pd.Series([sum(group.values()) for group in groups.values()], dtype=float)
    speaking_for = totals[totals > LEAST_EFFECT].nlargest(MOST_REASONS)
    against = totals[totals < -0.2 * max(totals.max(), 0.05)].nsmallest(MOST_AGAINST)
    rows, keys = [], list(groups)
    for place, total in pd.concat([speaking_for, against]).items():
        group = groups[keys[place]]
        strongest = max(group, key=lambda column: group[column] * np.sign(total))
        if strongest.says == "is missing" and not strongest.over:  # the value itself says more
            plain = replace(strongest, says="")
            strongest = plain if plain in group else strongest
        rows.append([phrase(strongest, case.row, facts, known, classes), *keys[place], total])
    return pd.DataFrame(
        rows, columns=["reason", "kind", "column", "over", "effect"]
    ).drop_duplicates("reason")
