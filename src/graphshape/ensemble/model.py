"""A fitted ensemble: its members, and how their logits add up."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from graphshape.features import FeatureStore
from graphshape.graph.graphset import NODES_PER_BLOCK
from graphshape.learners.base import Learner, centred_logits
from graphshape.learners.registry import registered_learner
from graphshape.runtime.errors import InputError, quoted
from graphshape.runtime.parallel import map_jobs
from graphshape.runtime.progress import step, within
from graphshape.runtime.state import State
from graphshape.tasks.folds import UNKNOWN


@dataclass(frozen=True)
class Member:
    """One learner's fits, which are averaged: one on all labels, or one per fold.

    `factors` multiply its logits: the first where labels are known, the second where none is.
    """

    key: str
    fits: list[Learner]
    factors: np.ndarray

    def predict_each(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Return (fits, rows, classes) probabilities. An expensive learner goes block by block."""
        blocks = store.task.blocks(rows) if any(fit.expensive for fit in self.fits) else [rows]
        if len(blocks) == 1:
            return np.array([fit.predict_proba(store, rows, known) for fit in self.fits])
        shared = self, store, known
        return np.hstack(map_jobs(Member._predict_block, blocks, None, NODES_PER_BLOCK, shared))

    def _predict_block(
        self, store: FeatureStore, known: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        block, places = (
            FeatureStore(store.task.subset(rows) or (), store.device),
            np.arange(len(rows)),
        )
        with within():
            return np.array([fit.predict_proba(block, places, known[rows]) for fit in self.fits])

    def to_plain(self) -> State:
        fits = [fit.state() for fit in self.fits]
        for fit in self.fits:
            if type(fit) is not type(registered_learner(fit.key)):
                raise InputError(f"Two learners have the key {quoted(fit.key)}. Rename yours.")
        return {"key": self.key, "factors": self.factors, "fits": fits}

    @classmethod
    def from_plain(cls, plain: State) -> Self:
        fits = [registered_learner(state["key"]).from_state(state) for state in plain["fits"]]
        return cls(plain["key"], fits, plain["factors"])


@dataclass(frozen=True)
class Ensemble:
    """Two weighted sums of the same members' logits: for when labels are known, and when none is.

    Attributes:
        biases: (2, classes) added to each sum.
        label_density: the share of rows that had a label in training.
        floor: the probability that is spread over the classes before logarithms are taken.
        contacts: `rings.linked_classes` of the training labels, if any member reads labels.
    """

    members: list[Member]
    biases: np.ndarray
    label_density: float
    floor: float
    contacts: dict[int, float] = field(default_factory=dict)

    @classmethod
    def of_one(cls, key: str, fits: list[Learner], n_classes: int, density: float) -> Self:
        """Return the plain average of one learner's fits."""
        return cls([Member(key, fits, np.ones(2))], np.zeros((2, n_classes)), density, 1e-30)

    def weighted_members(self, known: np.ndarray) -> list[tuple[Member, float]]:
        """Return the members that count with these labels known, each with its factor."""
        pairs = ((member, self.mixture(known) @ member.factors) for member in self.members)
        return [(member, factor) for member, factor in pairs if factor]

    def member_logits(
        self, store: FeatureStore, rows: np.ndarray, known: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Return, by key of each member that counts, its (rows, classes) centred logits."""
        logits = {}
        for member, _ in self.weighted_members(known):
            step(f"Predicting with {member.key}")
            with within():
                mean = member.predict_each(store, rows, known).mean(axis=0)
            logits[member.key] = centred_logits(mean, self.floor)
        return logits

    def combine(self, logits: dict[str, np.ndarray], n_rows: int, known: np.ndarray) -> np.ndarray:
        """Return the ensemble's (rows, classes) logits, from those of `member_logits`."""
        total = np.tile(self.mixture(known) @ self.biases, (n_rows, 1))
        for member, factor in self.weighted_members(known):
            total += factor * logits[member.key]
        return total

    def logits(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        return self.combine(self.member_logits(store, rows, known), len(rows), known)

    def mixture(self, known: np.ndarray) -> np.ndarray:
        """Return how much each sum counts: the fewer labels are known, the more the second."""
        share = min(1.0, float(np.mean(known != UNKNOWN)) / self.label_density)
        return np.array([share, 1 - share])
