"""The fitted blend: its parts, and how their opinions add up."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from graphshape.graph import GraphSet
from graphshape.models.blend.members import UNKNOWN, Member, Network
from graphshape.models.blend.weights import opinion
from graphshape.models.blocks import in_blocks
from graphshape.runtime.progress import step, within


@dataclass(frozen=True)
class Part:
    """A member, or the folds' members of one kind, with its factor in each of the two blends."""

    name: str
    members: list[Member]
    factors: np.ndarray

    def opinion(self, scene: Any, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        is_dear = isinstance(scene.data, GraphSet) and isinstance(self.members[0], Network)
        blocks = scene.data.blocks(rows) if is_dear else [rows]
        return np.concatenate(in_blocks(Part._opinion, (self, scene, known), blocks, scene.n_jobs))

    def _opinion(self, scene: Any, known: np.ndarray, rows: np.ndarray) -> np.ndarray:
        each = [member.probabilities(scene, rows, known) for member in self.members]
        return opinion(np.mean(each, axis=0))


@dataclass(frozen=True)
class Blend:
    """Two blends of the same parts: first where labels are known, then where none is.

    `density` is the share of rows that had a label in training.
    """

    parts: list[Part]
    biases: np.ndarray
    density: float

    def mixture(self, known: np.ndarray) -> np.ndarray:
        """How much each blend counts: the fewer labels are known, the more the second."""
        share = min(1.0, float(np.mean(known != UNKNOWN)) / self.density)
        return np.array([share, 1 - share])

    def opinions(self, scene: Any, rows: np.ndarray, known: np.ndarray) -> dict[str, np.ndarray]:
        """By name, of the parts that count with these labels known."""
        found = {}
        for part in self.parts:
            if self.mixture(known) @ part.factors:
                step(f"Predicting with {part.name}")
                with within():
                    found[part.name] = part.opinion(scene, rows, known)
        return found

    def scores(self, scene: Any, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        return self.weigh(self.opinions(scene, rows, known), len(rows), known)

    def weigh(self, opinions: dict[str, np.ndarray], n_rows: int, known: np.ndarray) -> np.ndarray:
        mixture = self.mixture(known)
        scores = np.tile(mixture @ self.biases, (n_rows, 1))
        for part in self.parts:
            scores += mixture @ part.factors * opinions.get(part.name, 0)
        return scores
