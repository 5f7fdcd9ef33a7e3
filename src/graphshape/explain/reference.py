"""What a model remembers of its data, to find similar cases, unfamiliar rows and drift."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from graphshape.explain.drift import MOST_SAMPLED, Distribution, distributions_of, drifted
from graphshape.features import FeatureStore
from graphshape.features.attributes import attribute_encoder, encoded_attributes
from graphshape.features.encoding import Encoder, SparseEncoder, TableEncoder
from graphshape.features.summary import gap_shares, summary_features
from graphshape.features.topics import Topics
from graphshape.runtime.parallel import map_chunks
from graphshape.tasks.folds import shuffled_by_class

MOST_CASES, BLOCK = 2000, 256
USUAL_SHARE, MARGIN, MOSTLY_COVERED = 0.95, 1.2, 0.9


@dataclass(frozen=True)
class Embedding:
    """Places rows by their scaled summary features and, if attributes are words, their topics."""

    attributes: Encoder | None
    topics: Topics | None
    summary: TableEncoder
    topic_weight: float = 2.0

    def __call__(self, store: FeatureStore, rows: np.ndarray) -> np.ndarray:
        summary = summary_features(store, self.attributes).iloc[rows]
        scaled = self.summary(summary) if self.summary.width else np.zeros((len(rows), 1), "f4")
        if self.topics is None:
            return scaled
        topics = store.task.pool(self.topics(encoded_attributes(store, self.attributes)))[rows]
        return np.hstack([scaled, self.topic_weight * scaled.shape[1] ** 0.5 * topics], dtype="f4")


@dataclass(frozen=True)
class Reference:
    """A sample of the labelled rows, and the distributions of all rows' summary features.

    Attributes:
        cases, points: the sampled rows' class numbers by id, and their embeddings.
        radius: a row that is further than this from every case is unfamiliar.
        fingerprint, labelled: of the fitted data, and the positions of its labelled rows.
        usual_gaps: the share of attributes that few labelled rows lack more than. A row that lacks
            all, or `notable_gaps` more, is unfamiliar too.
    """

    embedding: Embedding
    distributions: dict[str, Distribution]
    cases: pd.Series
    points: np.ndarray
    radius: float
    fingerprint: str
    labelled: np.ndarray
    usual_gaps: float
    notable_gaps: float = 0.25

    @classmethod
    def fit(cls, store: FeatureStore, codes: pd.Series) -> Self:
        """Remember the labelled rows, given their class numbers by position."""
        encoder, topics, rows = attribute_encoder(store), None, codes.index.to_numpy()
        if isinstance(encoder, SparseEncoder):
            words = encoded_attributes(store, encoder)
            topics = Topics.fit(words[:: 1 + words.shape[0] // MOST_SAMPLED])
        order = shuffled_by_class(np.arange(len(rows)), codes.to_numpy(), np.random.RandomState(0))
        firsts = np.unique(codes, return_index=True)[1]
        kept = np.union1d(firsts, order[:: -(-len(rows) // MOST_CASES)])
        summary = summary_features(store, encoder)
        embedding = Embedding(encoder, topics, TableEncoder.fit(summary.iloc[rows[kept]]))
        points = embedding(store, rows[kept])
        distances = _distances(points, points)
        np.fill_diagonal(distances, np.inf)
        usual = partial(np.quantile, q=USUAL_SHARE, method="inverted_cdf")
        return cls(
            embedding,
            distributions_of(summary),
            pd.Series(codes.to_numpy()[kept], store.task.ids[rows[kept]]),
            points,
            MARGIN * float(usual(distances.min(axis=1))) + 0.02,  # that is the distances' rounding
            store.task.fingerprint,
            rows,
            float(usual(gap_shares(store, encoder)[rows])),
        )

    def unfamiliar(self, store: FeatureStore, rows: np.ndarray | None = None) -> np.ndarray:
        """Return, for each row or for each of these, whether it is unlike every labelled one."""
        rows = np.arange(len(store.task.ids)) if rows is None else rows
        points = self.embedding(store, rows)
        chunks = map_chunks(partial(_nearest, points, self.points), len(points), None, BLOCK)
        # A gap is scaled to the mean, so by distance alone a row of gaps would look typical.
        gaps = gap_shares(store, self.embedding.attributes)[rows]
        lacks_more = (gaps > self.usual_gaps) & (
            gaps >= min(1, self.usual_gaps + self.notable_gaps)
        )
        is_unfamiliar = (np.concatenate(chunks) > self.radius) | lacks_more
        if store.task.fingerprint == self.fingerprint:
            is_unfamiliar &= ~np.isin(rows, self.labelled)
        return is_unfamiliar

    def similar(
        self, store: FeatureStore, rows: np.ndarray, count: int, only: int | None = None
    ) -> list[pd.DataFrame]:
        """Return each row's nearest other labelled cases: `id`, class `code` and `distance`.

        With `only`, they are of that class.
        """
        cases, tables = pd.DataFrame({"id": self.cases.index, "code": self.cases.to_numpy()}), []
        for row, distances in zip(
            rows, _distances(self.embedding(store, rows), self.points), strict=True
        ):
            table = cases.assign(distance=distances)
            if store.task.fingerprint == self.fingerprint:
                table = table[~self.cases.index.isin(store.task.ids[[row]])]
            table = table if only is None else table[table["code"] == only]
            tables.append(table.nsmallest(count, "distance"))
        return tables

    def drift(self, store: FeatureStore, earlier: np.ndarray | None = None) -> pd.DataFrame:
        """Return what has moved since the fit, or from the rows marked `earlier` to the rest."""
        summary = summary_features(store, self.embedding.attributes)
        if earlier is None:
            return drifted(self.distributions, summary)
        return drifted(
            {} if earlier.all() else distributions_of(summary[earlier]), summary[~earlier]
        )


def _nearest(points: np.ndarray, cases: np.ndarray, start: int, stop: int) -> np.ndarray:
    """Return the distance from each of a block of points to its nearest case."""
    block = points[start:stop]
    squares = -2 * block @ cases.T
    squares += np.vecdot(cases, cases)
    return np.sqrt(np.maximum(squares.min(axis=1) + np.vecdot(block, block), 0))


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    squares = first @ (-2 * second.T)
    squares += np.vecdot(second, second)
    squares += np.vecdot(first, first)[:, None]
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def coverage(job: str, unfamiliar: int, total: int, which: str = "unlabelled") -> str:
    """Return a sentence on how many rows an estimate says nothing about."""
    if not total:
        return f"All {job} here are labelled, so the estimate covers them all."
    if not unfamiliar:
        return f"The estimate covers all {total:,} {which} {job}: each is like some labelled one."
    counts = f"{unfamiliar:,} of the {total:,} {which} {job} ({unfamiliar / total:.0%})"
    if unfamiliar <= (1 - MOSTLY_COVERED) * total:
        return f"The estimate covers most of the rest: only {counts} are unlike any labelled one."
    lead = "The labelled ones look nothing like the rest" if unfamiliar > total / 2 else "Take care"
    return (
        f"{lead}: {counts} are unlike any labelled one, and the estimate says nothing about them."
    )
