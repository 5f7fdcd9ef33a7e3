"""A perceptron on the attributes, alone or with its logits propagated as in APPNP.

After Gasteiger, Bojchevski and Günnemann, "Predict then Propagate" (2019). Node dropout and the
consistency loss follow Feng et al., "Graph Random Neural Networks" (2020).
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy import sparse

from graphshape.features import FeatureStore
from graphshape.features.adjacency import Diffusion, Rewiring, normalised_adjacency
from graphshape.features.attributes import (
    AttributeEncoding,
    attribute_encoder,
    attribute_encoding,
    has_wide_attributes,
    unit_attributes,
)
from graphshape.features.columns import encoded_names
from graphshape.learners.attribution import (
    Attribution,
    add_gradient_times_input,
    diffusion_influence,
)
from graphshape.learners.base import MOST_LABELS_FOR_NETWORKS, Learner, TrainingSet
from graphshape.runtime.state import State


@dataclass(eq=False, repr=False)
class _Perceptron(Learner):
    tasks = ("nodes",)
    encoding: AttributeEncoding = field(init=False)
    network: State = field(init=False)

    def _propagation(self, store: FeatureStore) -> tuple[Diffusion, sparse.csr_array] | None:
        return None

    def _train(self, store: FeatureStore, training: TrainingSet) -> Self:
        from graphshape.nn.perceptron import train_perceptron

        sample = training.at_most(MOST_LABELS_FOR_NETWORKS)
        inputs = unit_attributes(store, self.encoding.encoder), self._propagation(store)
        self.network = train_perceptron(
            *inputs,
            sample.train,
            sample.row_weights,
            training.n_classes,
            training.seed,
            store.device,
        )
        return self

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        from graphshape.nn.perceptron import predict_perceptron

        inputs = unit_attributes(store, self.encoding.encoder), self._propagation(store)
        return predict_perceptron(self.network, *inputs, rows, store.device)

    def attribute(
        self, store: FeatureStore, known: np.ndarray, cases: list[Attribution], weight: float
    ) -> None:
        from graphshape.nn.gradients import node_gradient

        encoder, propagation = self.encoding.encoder, self._propagation(store)
        influence = None if propagation is None else diffusion_influence(*propagation)
        inputs = unit_attributes(store, encoder), encoded_names("attribute", encoder)
        add_gradient_times_input(cases, *inputs, node_gradient(self.network), influence, weight)


class AttributeNetwork(_Perceptron):
    """The perceptron without the graph."""

    key = "network on attributes"

    def applies(self, store: FeatureStore, training: TrainingSet) -> bool:
        return attribute_encoder(store) is not None

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self:
        self.encoding = AttributeEncoding(attribute_encoder(store), None)
        return self._train(store, training)


@dataclass(eq=False, repr=False)
class Propagation(_Perceptron):
    """The perceptron's logits, diffused over the edges as they are, or after `rewiring`."""

    expensive = True
    key: str
    rewiring: Rewiring | None = None
    diffusion: Diffusion = field(default_factory=Diffusion)

    def applies(self, store: FeatureStore, training: TrainingSet) -> bool:
        return has_wide_attributes(store) and store.task.graph.symmetrised.nnz > 0

    def is_default(self, store: FeatureStore, training: TrainingSet) -> bool:
        """Edges by topic earn their cost only together with sifting."""
        return self.rewiring is None or self.rewiring.sifting > 0

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self:
        self.encoding = attribute_encoding(store)
        return self._train(store, training)

    def _propagation(self, store: FeatureStore) -> tuple[Diffusion, sparse.csr_array]:
        rewired = () if self.rewiring is None else (self.rewiring, self.encoding)
        return self.diffusion, normalised_adjacency(store, *rewired)
