"""All that a report says, and its verdict in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphshape.errors import quoted
from graphshape.evaluate.shortcuts import Shortcut
from graphshape.models.explain import Explanation

MOSTLY_COVERED = 0.9


@dataclass(frozen=True)
class Case:
    explanation: Explanation
    given: Any
    unfamiliar: bool


@dataclass(frozen=True)
class Findings:
    """`scores` has the columns `model`, `accuracy` and `note`, and our model in its first row.

    `rival` names the row that the verdict compares it with. `unfamiliar` counts such rows among the
    `unlabelled`. `diagrams` holds each class's typical diagrams of components and of rings.
    """

    job: str
    labelled: int
    unlabelled: int
    unfamiliar: int
    interval: list[float]
    scores: pd.DataFrame
    rival: str
    confusion: pd.DataFrame
    calibration: pd.DataFrame
    shortcuts: list[Shortcut]
    drift: pd.DataFrame
    cases: list[Case]
    about_cases: str
    diagrams: dict[Any, tuple[np.ndarray, np.ndarray]]

    def verdict(self) -> list[str]:
        """How good the model is, whom that holds for, and whether it may be a fluke of the data."""
        accuracy, (low, high) = self.scores.set_index("model")["accuracy"], self.interval
        return [
            f"On {self.job} like the {self.labelled:,} labelled ones, the model is right "
            f"{accuracy.iloc[0]:.1%} of the time (95% interval {low:.1%} to {high:.1%}), against "
            f"{accuracy[self.rival]:.1%} for {self.rival}.",
            coverage(self.job, self.unfamiliar, self.unlabelled),
            self._on_shortcuts(),
        ]

    def _on_shortcuts(self) -> str:
        if not self.shortcuts:
            return "No single column, size, date or order of ids predicts the label nearly as well."
        named = [f"{shortcut.name} ({shortcut.score:.0%})" for shortcut in self.shortcuts]
        listing = " or ".join(filter(None, [", ".join(named[:-1]), named[-1]]))
        return (
            f"Shortcut: {listing} alone comes near or beats the model "
            f"({self.shortcuts[0].model_score:.0%}, in balanced accuracy), so check that this is "
            "no accident of how the labels were collected."
        )


def coverage(job: str, unfamiliar: int, total: int, which: str = "unlabelled") -> str:
    if not total:
        return f"All {job} here are labelled, so the estimate covers them all."
    counts = f"{unfamiliar:,} of the {total:,} {which} {job} ({unfamiliar / total:.0%})"
    if unfamiliar <= (1 - MOSTLY_COVERED) * total:
        return f"The estimate covers most of the rest: only {counts} are unlike any labelled one."
    lead = "The labelled ones look nothing like the rest" if unfamiliar > total / 2 else "Take care"
    return (
        f"{lead}: {counts} are unlike any labelled one, and the estimate says nothing about them."
    )


def about_alerts(alerts: pd.DataFrame, wanted: Any) -> str:
    if alerts.empty:
        return "There is no unlabelled row to raise an alert for."
    text = (
        f"Of the top {len(alerts):,} for {quoted(wanted)}, expect "
        f"{alerts['expected_precision'].iloc[-1]:.0%} to be right."
    )
    strange = int(alerts["unfamiliar"].sum())
    return (
        text
        + f" But {strange:,} of them are unfamiliar, and that figure does not cover those."
        * bool(strange)
    )
