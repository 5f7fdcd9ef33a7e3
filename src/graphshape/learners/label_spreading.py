"""Label spreading (Zhou et al., 2004)."""

from dataclasses import dataclass, field

import numpy as np

from graphshape.features import FeatureStore
from graphshape.features.adjacency import Diffusion, normalised_adjacency
from graphshape.features.columns import Column
from graphshape.learners.attribution import (
    Attribution,
    add_whole_effect,
    diffusion_influence,
    rows_of,
    strongest_sources,
)
from graphshape.learners.base import centred_logits, one_hot
from graphshape.learners.nearby_labels import LabelPropagation
from graphshape.tasks.folds import UNKNOWN


@dataclass(eq=False, repr=False)
class LabelSpreading(LabelPropagation):
    """Known labels, diffused. Each node also gets `smoothing` times the mean that arrives."""

    key = "label spreading"
    diffusion: Diffusion = field(default_factory=lambda: Diffusion(steps=20))
    smoothing: float = 1e-3

    def _propagate(self, store: FeatureStore, known: np.ndarray, rows: np.ndarray) -> np.ndarray:
        everywhere = self.diffusion(normalised_adjacency(store), one_hot(known, self.n_classes))
        arrived = everywhere[rows] + (self.smoothing * everywhere.mean(axis=0) + 1e-20)
        return arrived / arrived.sum(axis=1, keepdims=True)

    def attribute(
        self, store: FeatureStore, known: np.ndarray, cases: list[Attribution], weight: float
    ) -> None:
        column = Column("label", "", over="surroundings")
        logits = centred_logits(self.predict_proba(store, rows_of(cases), known))
        add_whole_effect(cases, column, logits, weight)
        influence = diffusion_influence(
            self.diffusion, normalised_adjacency(store), known != UNKNOWN
        )
        detailed = [case for case in cases if case.needs_nodes]
        for case, nodes, weights in strongest_sources(influence, detailed, len(known)):
            votes = weights * case.direction[known[nodes]] * (nodes != case.row)
            if votes.any():
                case.add_nodes(nodes, abs(case.columns[column]) * votes / np.abs(votes).sum())
