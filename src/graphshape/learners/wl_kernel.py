"""An SVM with the Weisfeiler-Lehman optimal assignment kernel (Kriege, Giscard and Wilson, 2016).

That kernel sums, over colours, the smaller of two graphs' counts. It is therefore the inner
product of flags for "has at least k nodes of this colour", and a linear model needs no matrix of
all pairs of graphs.
"""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.svm import LinearSVC

from graphshape.features import FeatureStore
from graphshape.features.columns import Column
from graphshape.features.store import cached
from graphshape.graph.tables import as_floats, as_table, is_category
from graphshape.learners.attribution import Attribution, add_whole_effect, rows_of
from graphshape.learners.base import Learner, TrainingSet, centred_logits, softmax_parameters
from graphshape.runtime.native import linear_solver
from graphshape.runtime.ragged import entries_of
from graphshape.structure.colours import refined_colours

MOST_LABEL_VALUES, COST = 64, 5.0
SHARED_ROUNDS = 5  # learners with up to this many share one refinement


@cached
def _label_columns(store: FeatureStore) -> list[Any]:
    """Return the node attributes that name a kind rather than measure something."""
    features = store.task.graph.features
    if features is None or features.shape[1] > 4 * MOST_LABEL_VALUES:
        return []
    return [
        name
        for name, values in as_table(features).items()
        if values.nunique() <= MOST_LABEL_VALUES
        and (is_category(values) or not (as_floats(values) % 1).any())
    ]


@cached
def colour_flags(store: FeatureStore, labels: list[Any], rounds: int) -> np.ndarray:
    """Return (rounds + 1, nodes) hashes of each node's colour and its number among its graph's."""
    graphs = store.task.data
    table = as_table(graphs.union.features)[labels] if labels else None
    if table is not None:  # 1 and 1.0 are one label
        table = table.apply(lambda values: values if is_category(values) else values.astype(float))
    colours = refined_colours(graphs.union, rounds, table)
    owners = pd.util.hash_array(graphs.owners)
    for row in colours:
        row[:] = pd.util.hash_array(row)
        row += pd.Series(row).groupby(row + owners, sort=False).cumcount().to_numpy(np.uint64)
    return colours


@dataclass(eq=False, repr=False)
class WLKernelSVM(Learner):
    """Colours start from the attributes in `labels`. `slopes` has a row for each of `flags`."""

    tasks = ("graphs",)
    key: str
    rounds: int
    inverse_temperature: float = 3.0
    labels: list[Any] = field(init=False)
    flags: np.ndarray = field(init=False)
    slopes: np.ndarray = field(init=False)
    bias: np.ndarray = field(init=False)

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self:
        self.labels = _label_columns(store)
        hashes, offsets = self._flags_of(store, training.rows)
        places, flags = pd.factorize(hashes)
        model = LinearSVC(C=COST, dual=True, tol=0.05, max_iter=200, random_state=training.seed)
        vectors = _unit_vectors(places, offsets, len(flags))
        with linear_solver():
            model.fit(vectors, training.codes, sample_weight=training.row_weights)
        slopes, self.bias = softmax_parameters(model, training.n_classes)
        recurs = np.bincount(places) > 1  # a flag of one graph alone only steadies the fit
        self.flags, self.slopes = flags[recurs], slopes[recurs]
        return self

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        hashes, offsets = self._flags_of(store, rows)
        places = pd.Index(self.flags).get_indexer(hashes) + 1
        slopes = np.vstack([np.zeros_like(self.bias), self.slopes])
        margins = _unit_vectors(places, offsets, len(slopes)) @ slopes + self.bias
        return softmax(self.inverse_temperature * margins, axis=1)

    def attribute(
        self, store: FeatureStore, known: np.ndarray, cases: list[Attribution], weight: float
    ) -> None:
        logits = centred_logits(self.predict_proba(store, rows_of(cases), known))
        add_whole_effect(cases, Column("pattern", "links"), logits, weight)

    def _flags_of(self, store: FeatureStore, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return these graphs' flags end to end, and where each graph's begin."""
        flags = colour_flags(store, self.labels, max(self.rounds, SHARED_ROUNDS))
        offsets, nodes = entries_of(store.task.data.offsets, rows)
        return flags[: self.rounds + 1, nodes].T.ravel(), offsets * (self.rounds + 1)


def _unit_vectors(places: np.ndarray, offsets: np.ndarray, width: int) -> sparse.csr_array:
    counts = np.diff(offsets)
    entries = np.repeat(counts**-0.5, counts), places.astype(np.int32), offsets.astype(np.int32)
    return sparse.csr_array(entries, shape=(len(counts), width))
