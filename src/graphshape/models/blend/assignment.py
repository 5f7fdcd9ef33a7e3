"""The Weisfeiler-Lehman optimal assignment kernel (Kriege, Giscard and Wilson, 2016) as a member.

That kernel sums, over colours, the smaller of two graphs' counts. It is therefore the inner
product of flags for "has at least k nodes of this colour", and a linear model needs no matrix of
all pairs of graphs.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import softmax
from sklearn.svm import LinearSVC

from graphshape.graph import GraphSet
from graphshape.graph.tables import as_floats, as_table, is_category
from graphshape.models.blend.members import Lesson, per_class
from graphshape.runtime.native import linear_solver
from graphshape.structure.colours import refined_colours

MOST_LABEL_VALUES = 64
COST, BOLDNESS = 5.0, 3.0


def label_columns(graphs: GraphSet) -> list[Any]:
    """The node attributes that name a kind rather than measure something."""
    if graphs.union.features is None or graphs.union.features.shape[1] > 4 * MOST_LABEL_VALUES:
        return []
    return [
        name
        for name, values in as_table(graphs.union.features).items()
        if values.nunique() <= MOST_LABEL_VALUES
        and (is_category(values) or not (as_floats(values) % 1).any())
    ]


def colour_flags(graphs: GraphSet, labels: list[Any], rounds: int) -> np.ndarray:
    """(rounds + 1, nodes) hashes of each node's colour, and its number among its graph's."""
    table = as_table(graphs.union.features)[labels] if labels else None
    if table is not None:  # 1 and 1.0 are one label
        table = table.apply(lambda values: values if is_category(values) else values.astype(float))
    colours = refined_colours(graphs.union, rounds, table)
    owners = pd.util.hash_array(graphs.owners)
    for row in colours:
        row[:] = pd.util.hash_array(row)
        row += pd.Series(row).groupby(row + owners, sort=False).cumcount().to_numpy(np.uint64)
    return colours


@dataclass(frozen=True)
class Assignment:
    """`slopes` has a row for each of the `flags` that occurred in training."""

    rounds: int
    flags: np.ndarray
    slopes: np.ndarray
    bias: np.ndarray

    @classmethod
    def fit(cls, rounds: int, scene: Any, lesson: Lesson) -> Self:
        hashes, offsets = scene.flags(rounds, lesson.rows)
        places, flags = pd.factorize(hashes)
        model = LinearSVC(C=COST, dual=True, tol=0.05, max_iter=200, random_state=lesson.seed)
        vectors = _vectors(places, offsets, len(flags))
        with linear_solver():
            model.fit(vectors, lesson.truth)
        slopes, bias = per_class(model, lesson.n_classes)
        recurs = np.bincount(places) > 1  # a flag of one graph alone only steadies the fit
        return cls(rounds, flags[recurs], slopes[recurs], bias)

    def probabilities(self, scene: Any, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        hashes, offsets = scene.flags(self.rounds, rows)
        places = pd.Index(self.flags).get_indexer(hashes) + 1
        slopes = np.vstack([np.zeros_like(self.bias), self.slopes])
        return softmax(
            BOLDNESS * (_vectors(places, offsets, len(slopes)) @ slopes + self.bias), axis=1
        )


def _vectors(places: np.ndarray, offsets: np.ndarray, width: int) -> sparse.csr_array:
    """Rows of unit length."""
    counts = np.diff(offsets)
    entries = np.repeat(counts**-0.5, counts), places.astype(np.int32), offsets.astype(np.int32)
    return sparse.csr_array(entries, shape=(len(counts), width))
