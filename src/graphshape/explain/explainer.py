"""Gathering the reasons for predictions from the learners that made them."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import softmax

from graphshape.ensemble.calibration import Calibration
from graphshape.ensemble.model import Ensemble
from graphshape.explain.details import (
    LEAST_EFFECT,
    NO_DETAILS,
    Details,
    around_node,
    before_transfer,
    transfers_table,
    within_graph,
)
from graphshape.explain.explanation import Explanation
from graphshape.explain.facts import Facts
from graphshape.explain.partners import credit_partners
from graphshape.explain.reference import Reference
from graphshape.explain.wording import phrase
from graphshape.features import FeatureStore
from graphshape.features.columns import Column
from graphshape.graph import Graph, GraphSet
from graphshape.learners.attribution import Attribution
from graphshape.runtime.progress import within
from graphshape.tasks import GraphClassification
from graphshape.tasks.folds import UNKNOWN

MOST_REASONS, MOST_AGAINST, MOST_SIMILAR = 6, 2, 3


@dataclass(frozen=True)
class Explainer:
    """A fitted model's parts, and data with its `known` class numbers and those that it may use."""

    ensemble: Ensemble
    calibration: Calibration
    reference: Reference
    classes: np.ndarray
    store: FeatureStore
    known: np.ndarray
    informative: np.ndarray

    @within()
    def explain(
        self, rows: np.ndarray, towards: int | None, detailed: int = 1, tries_removal: bool = True
    ) -> list[Explanation]:
        """Explain these rows' predicted classes, or the class with the number `towards`.

        Only the first `detailed` rows get nodes, transfers and a drawing. For a whole graph the
        first two come from predicting without each part, if it `tries_removal`.
        """
        part, places = self.store.restricted(rows)
        known = self.informative if part is self.store else self.informative[rows]
        logits = np.log(
            self.calibration(softmax(self.ensemble.logits(part, places, known), 1)) + 1e-300
        )
        chosen = logits.argmax(axis=1) if towards is None else np.full(len(rows), towards)
        marks = np.eye(len(self.classes))
        rivals = np.where(marks[chosen] > 0, -np.inf, logits).argmax(axis=1)
        directions = marks[chosen] - marks[rivals]
        cases = [Attribution(int(p), directions[k], k < detailed) for k, p in enumerate(places)]
        families = []
        for member, factor in self.ensemble.weighted_members(known):
            for fit in member.fits:
                fit.attribute(part, known, cases, factor / len(member.fits))
                families += fit.fitted_families()

        facts, probabilities, explanations = (
            Facts(self.store, families),
            softmax(logits, axis=1),
            [],
        )
        only = self.calibration.only.code if self.calibration.only else None
        count = 0 if self.store.task.is_sequential else MOST_SIMILAR  # only amounts could be alike
        for k, similar in enumerate(self.reference.similar(self.store, rows, count, only)):
            case = replace(cases[k], row=int(rows[k]))
            reasons, cited = self._reasons(case, facts)
            graph, first = self._graph_of(case.row)
            cited = {reason: transfers - first for reason, transfers in cited.items()}
            details = (
                self._details(case, facts, tries_removal, list(cited.values()))
                if k < detailed
                else NO_DETAILS
            )
            listed = {
                reason: transfers_table(graph, transfers) for reason, transfers in cited.items()
            }
            similar.insert(1, "label", self.classes[similar.pop("code")])
            verdict = self.classes[chosen[k]], probabilities[k, chosen[k]], self.classes[rivals[k]]
            evidence = reasons, similar.reset_index(drop=True), *details, listed
            id = self.store.task.ids[case.row]
            explanations.append(Explanation(id, *verdict, self.classes.tolist(), *evidence))
        return explanations

    def _graph_of(self, row: int) -> tuple[Graph, int]:
        """Return the graph that has the user's ids for a row, and its first transfer's position."""
        if not isinstance(task := self.store.task, GraphClassification):
            return task.graph, 0
        start = np.int32(task.data.offsets[row])
        return task.data[row], int(task.graph.transfers.source.searchsorted(start))

    def _details(
        self, case: Attribution, facts: Facts, tries_removal: bool, cited: list[np.ndarray]
    ) -> Details:
        if (task := self.store.task).rows_are_nodes:
            credit_partners(case, facts, self.known)
            return around_node(case, task.graph, self.known, self.classes, cited)
        if task.is_sequential:
            return before_transfer(task.graph, case.row)
        if not isinstance(task, GraphClassification):
            return NO_DETAILS
        return within_graph(
            case, task.data[case.row], self._logits_of if tries_removal else None, cited
        )

    def _logits_of(self, graphs: GraphSet) -> np.ndarray:
        store, count = FeatureStore(graphs, self.store.device), len(graphs)
        return self.ensemble.logits(store, np.arange(count), np.full(count, UNKNOWN))

    def _reasons(
        self, case: Attribution, facts: Facts
    ) -> tuple[pd.DataFrame, dict[str, np.ndarray]]:
        """Sum the effects of columns that say the same, and word each sum by its strongest.

        Also returns, by reason, the positions of the transfers that it cites.
        """
        groups: dict[tuple[str, str, str], dict[Column, float]] = defaultdict(dict)
        for column, effect in case.columns.items():
            if column.kind != "constant":
                name = "" if column.kind == "label" else facts.subject(column)
                groups[column.kind, name, column.over][column] = effect
        totals = pd.Series([sum(group.values()) for group in groups.values()], dtype=float)
        speaking_for = totals[totals > LEAST_EFFECT].nlargest(MOST_REASONS)
        against = totals[totals < -0.2 * max(totals.max(), 0.05)].nsmallest(MOST_AGAINST)
        rows, keys, cited = [], list(groups), dict[str, np.ndarray]()
        for place, total in pd.concat([speaking_for, against]).items():
            group = groups[keys[place]]
            strongest = max(group, key=lambda column: group[column] * np.sign(total))
            if strongest.condition == "is missing" and not strongest.over:
                value = replace(strongest, condition="")  # the value itself says more
                strongest = value if value in group else strongest
            reason = phrase(strongest, case.row, facts, self.known, self.classes)
            if total > 0 and len(transfers := facts.evidence(strongest, case.row)):
                cited[reason] = transfers
            kind, name, over = keys[place]
            rows.append([reason, kind, name and strongest.name, over, total])
        table = pd.DataFrame(rows, columns=["reason", "kind", "column", "over", "effect"])
        return table.drop_duplicates("reason"), cited
