"""Ridge regression of the known labels on a spectral embedding of the graph."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse
from scipy.special import softmax
from sklearn.preprocessing import normalize

from graphshape.features import FeatureStore
from graphshape.features.adjacency import Diffusion, normalised_adjacency
from graphshape.features.columns import Column
from graphshape.features.store import cached
from graphshape.learners.attribution import Attribution, add_whole_effect, rows_of
from graphshape.learners.base import centred_logits, one_hot
from graphshape.learners.nearby_labels import LabelPropagation
from graphshape.structure.positions import leading_vectors
from graphshape.structure.products import scaled
from graphshape.structure.weights import log_scaled
from graphshape.tasks.folds import UNKNOWN


@cached
def _embedding(store: FeatureStore, size: int, shift: float, smoothing: Diffusion) -> np.ndarray:
    """Return (nodes, size) vectors of unit length, which are close within a community."""
    edges = store.task.graph.symmetrised.copy()
    edges.data = log_scaled(edges.data)
    degrees = edges.sum(axis=1)
    # Raising all degrees keeps small components and trees from taking the leading vectors.
    scale = (degrees + degrees.mean() + 1e-9) ** -0.5
    edges = scaled(edges, scale, scale) + shift * sparse.eye_array(len(scale), dtype=np.float32)
    vectors = leading_vectors(edges, min(size, -(-len(degrees) // 4)))
    return normalize(smoothing(normalised_adjacency(store), vectors), copy=False)


@dataclass(eq=False, repr=False)
class SpectralPosition(LabelPropagation):
    """The regression is solved on each graph anew. `shift` favours the positive eigenvalues."""

    key = "spectral position"
    dimensions: int = 64
    shift: float = 0.7
    smoothing: Diffusion = field(default_factory=lambda: Diffusion(steps=3))
    ridge: float = 1.0
    inverse_temperature: float = 5.0

    def _propagate(self, store: FeatureStore, known: np.ndarray, rows: np.ndarray) -> np.ndarray:
        embedding = _embedding(store, self.dimensions, self.shift, self.smoothing)
        inputs = embedding[known != UNKNOWN].astype(np.float64)
        gram = inputs.T @ inputs + self.ridge * np.eye(inputs.shape[1])
        slopes = np.linalg.solve(gram, inputs.T @ one_hot(known[known != UNKNOWN], self.n_classes))
        return softmax(embedding[rows] @ (self.inverse_temperature * slopes).astype(np.float32), 1)

    def attribute(
        self, store: FeatureStore, known: np.ndarray, cases: list[Attribution], weight: float
    ) -> None:
        logits = centred_logits(self.predict_proba(store, rows_of(cases), known))
        add_whole_effect(cases, Column("label", "", over="community"), logits, weight)
