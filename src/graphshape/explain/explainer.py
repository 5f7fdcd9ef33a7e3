"""Gathering the reasons for predictions from the learners that made them."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.special import softmax

from graphshape.ensemble.model import Ensemble
from graphshape.explain.details import LEAST_EFFECT, NO_DETAILS, Details, around_node, within_graph
from graphshape.explain.explanation import Explanation
from graphshape.explain.facts import Facts
from graphshape.explain.partners import credit_partners
from graphshape.explain.reference import Reference
from graphshape.explain.wording import phrase
from graphshape.features import FeatureStore
from graphshape.features.columns import Column
from graphshape.graph import GraphSet
from graphshape.learners.attribution import Attribution
from graphshape.runtime.progress import within
from graphshape.tasks import GraphClassification
from graphshape.tasks.folds import UNKNOWN

MOST_REASONS, MOST_AGAINST, MOST_SIMILAR = 6, 2, 3


@dataclass(frozen=True)
class Explainer:
    """A fitted model's parts, and the data to explain with its `known` class numbers."""

    ensemble: Ensemble
    reference: Reference
    classes: np.ndarray
    store: FeatureStore
    known: np.ndarray

    @within()
    def explain(
        self, rows: np.ndarray, towards: int | None, detailed: int = 1, tries_removal: bool = True
    ) -> list[Explanation]:
        """Explain these rows' predicted classes, or the class with the number `towards`.

        Only the first `detailed` rows get nodes, transfers and a drawing. For a whole graph the
        first two come from predicting without each part, if it `tries_removal`.
        """
        part, places = self.store.restricted(rows)
        known = self.known if part is self.store else self.known[rows]
        logits = self.ensemble.logits(part, places, known)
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
        for k, similar in enumerate(self.reference.similar(self.store, rows, MOST_SIMILAR)):
            case = replace(cases[k], row=int(rows[k]))
            details = self._details(case, facts, tries_removal) if k < detailed else NO_DETAILS
            similar.insert(1, "label", self.classes[similar.pop("code")])
            verdict = self.classes[chosen[k]], probabilities[k, chosen[k]], self.classes[rivals[k]]
            evidence = self._reasons(case, facts), similar.reset_index(drop=True), *details
            id = self.store.task.ids[case.row]
            explanations.append(Explanation(id, *verdict, self.classes.tolist(), *evidence))
        return explanations

    def _details(self, case: Attribution, facts: Facts, tries_removal: bool) -> Details:
        if (task := self.store.task).rows_are_nodes:
            credit_partners(case, facts, self.known)
            return around_node(case, task.graph, self.known, self.classes)
        if not isinstance(task, GraphClassification):
            return NO_DETAILS
        return within_graph(case, task.data[case.row], self._logits_of if tries_removal else None)

    def _logits_of(self, graphs: GraphSet) -> np.ndarray:
        store, count = FeatureStore(graphs, self.store.device), len(graphs)
        return self.ensemble.logits(store, np.arange(count), np.full(count, UNKNOWN))

    def _reasons(self, case: Attribution, facts: Facts) -> pd.DataFrame:
        """Sum the effects of columns that say the same, and word each sum by its strongest."""
        groups: dict[tuple[str, str, str], dict[Column, float]] = defaultdict(dict)
        for column, effect in case.columns.items():
            if column.kind != "constant":
                name = "" if column.kind == "label" else column.name
                groups[column.kind, name, column.over][column] = effect
        totals = pd.Series([sum(group.values()) for group in groups.values()], dtype=float)
        speaking_for = totals[totals > LEAST_EFFECT].nlargest(MOST_REASONS)
        against = totals[totals < -0.2 * max(totals.max(), 0.05)].nsmallest(MOST_AGAINST)
        rows, keys = [], list(groups)
        for place, total in pd.concat([speaking_for, against]).items():
            group = groups[keys[place]]
            strongest = max(group, key=lambda column: group[column] * np.sign(total))
            if strongest.condition == "is missing" and not strongest.over:
                value = replace(strongest, condition="")  # the value itself says more
                strongest = value if value in group else strongest
            reason = phrase(strongest, case.row, facts, self.known, self.classes)
            rows.append([reason, *keys[place], total])
        table = pd.DataFrame(rows, columns=["reason", "kind", "column", "over", "effect"])
        return table.drop_duplicates("reason")
