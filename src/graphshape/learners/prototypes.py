"""A nearest-centroid classifier on topics that are smoothed over the edges."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import normalize

from graphshape.features import FeatureStore
from graphshape.features.adjacency import Diffusion, normalised_adjacency
from graphshape.features.attributes import (
    AttributeEncoding,
    attribute_encoding,
    has_wide_attributes,
    node_topics,
    unit_attributes,
)
from graphshape.features.columns import encoded_names
from graphshape.features.store import cached
from graphshape.learners.attribution import (
    Attribution,
    add_gradient_times_input,
    diffusion_influence,
    linear_gradient,
)
from graphshape.learners.base import Learner, TrainingSet, one_hot
from graphshape.learners.self_training import sampled_rows

ROUNDS, SHARPNESS, PULL_OF_LABELS = 8, 15.0, 0.3


@cached
def _smoothed(store: FeatureStore, encoding: AttributeEncoding, smoothing: Diffusion) -> np.ndarray:
    return normalize(smoothing(normalised_adjacency(store), node_topics(store, encoding)))


@dataclass(eq=False, repr=False)
class Prototypes(Learner):
    """Each class's centre starts at its labelled nodes, and soft k-means on all nodes moves it."""

    key, tasks = "prototypes", ("nodes",)
    smoothing: Diffusion = field(default_factory=lambda: Diffusion(steps=4))
    inverse_temperature: float = 7.5
    encoding: AttributeEncoding = field(init=False)
    centres: np.ndarray = field(init=False)

    def applies(self, store: FeatureStore, training: TrainingSet) -> bool:
        return has_wide_attributes(store) and store.task.graph.symmetrised.nnz > 0

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self:
        self.encoding = attribute_encoding(store)
        topics = _smoothed(store, self.encoding, self.smoothing)
        labels, sample = one_hot(training.codes, training.n_classes), topics[sampled_rows(training)]
        centres = of_labels = normalize(labels.T @ topics[training.rows])
        for _ in range(ROUNDS):
            attracted = normalize(softmax(SHARPNESS * sample @ centres.T, axis=1).T @ sample)
            centres = normalize(PULL_OF_LABELS * of_labels + (1 - PULL_OF_LABELS) * attracted)
        self.centres = centres * of_labels.any(axis=1, keepdims=True)
        return self

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        topics = _smoothed(store, self.encoding, self.smoothing)[rows]
        return softmax(self.inverse_temperature * topics @ self.centres.T, axis=1)

    def attribute(
        self, store: FeatureStore, known: np.ndarray, cases: list[Attribution], weight: float
    ) -> None:
        encoder, topics = self.encoding.encoder, self.encoding.topics
        assert topics is not None
        gradient = linear_gradient(self.inverse_temperature * topics.components.T @ self.centres.T)
        inputs = unit_attributes(store, encoder), encoded_names("attribute", encoder)
        influence = diffusion_influence(self.smoothing, normalised_adjacency(store))
        add_gradient_times_input(cases, *inputs, gradient, influence, weight)
