"""All that a report says, and its verdict in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from graphshape.evaluate.shortcuts import Shortcut
from graphshape.explain import Explanation
from graphshape.explain.reference import coverage


@dataclass(frozen=True)
class Case:
    explanation: Explanation
    given: Any
    unfamiliar: bool


@dataclass(frozen=True)
class Findings:
    """The content of a report.

    `scores` has the columns `model`, `score` and `note`, and our model in its first row. `metric`
    names that score, and `headline` states it. `precision` is that of the unlabelled rows' ranking
    by depth, and `periods` are those of a back-test. `recall` is there after labels of one class,
    when no mistake can be counted. `unfamiliar` counts such rows among the `unlabelled`.
    `diagrams` holds each class's typical diagrams of components and of rings.
    """

    job: str
    labelled: int
    unlabelled: int
    unfamiliar: int
    headline: str
    metric: str
    scores: pd.DataFrame
    confusion: pd.DataFrame
    calibration: pd.DataFrame
    shortcuts: list[Shortcut]
    drift: pd.DataFrame
    cases: list[Case]
    about_cases: str
    diagrams: dict[Any, tuple[np.ndarray, np.ndarray]]
    precision: pd.DataFrame | None = None
    periods: pd.DataFrame | None = None
    recall: pd.DataFrame | None = None

    def verdict(self) -> list[str]:
        """Three statements: how good the model is, which rows that holds for, and any shortcuts."""
        return [
            self.headline,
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
