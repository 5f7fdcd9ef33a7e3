"""A column of text as hashed words, weighted by TF-IDF."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import TfidfTransformer

from graphshape.graph.text import evenly_sampled, split_words
from graphshape.runtime.parallel import map_chunks

MOST_WORDS, MOST_SAMPLED = 10_000, 200_000
BUCKETS = 2**31 - 1  # only the used ones become columns, so there can be enough for few collisions
CELLS_AT_ONCE = 2**15
WORDS_PER_TOPIC = 3


@dataclass(frozen=True)
class Vocabulary:
    """The hash buckets that recur among a column's cells, the commonest first.

    Attributes:
        words: a word of each bucket, by which reasons name it.
        weights: each bucket's inverse document frequency.
    """

    buckets: np.ndarray
    words: list[str]
    weights: np.ndarray

    @classmethod
    def fit(cls, cells: pd.Series) -> Self:
        sample = evenly_sampled(cells, MOST_SAMPLED)
        rows, places, words = _words_by_cell(sample)
        buckets, firsts, columns = np.unique(_hashed(words), True, True)
        counts = _counts(rows, columns[places], (len(sample), len(buckets)))
        holders = np.bincount(counts.indices, minlength=len(buckets))
        kept = np.argsort(-holders, kind="stable")[: min(MOST_WORDS, np.sum(holders > 1))]
        weights = TfidfTransformer().fit(counts[:, kept]).idf_ if len(kept) else np.empty(0)
        return cls(buckets[kept], [words[k] for k in firsts[kept]], weights.astype(np.float32))

    def __len__(self) -> int:
        return len(self.buckets)

    def __call__(self, cells: pd.Series) -> sparse.csr_array:
        """Return (cells, words) TF-IDF with sublinear counts, in rows of unit length."""

        def encode(start: int, stop: int) -> sparse.csr_array:
            rows, places, words = _words_by_cell(cells.iloc[start:stop])
            columns = pd.Index(self.buckets).get_indexer(_hashed(words))[places]
            counts = _counts(rows[columns >= 0], columns[columns >= 0], (stop - start, len(self)))
            counts.data = (1 + np.log(counts.data)) * self.weights[counts.indices]
            counts.data /= np.sqrt(counts.power(2).sum(axis=1)).repeat(np.diff(counts.indptr))
            return counts

        blocks = map_chunks(encode, len(cells), None, CELLS_AT_ONCE, smallest=CELLS_AT_ONCE // 8)
        return sparse.vstack(blocks, format="csr")


def leading_words(component: np.ndarray, words: list[str]) -> str:
    """Return the words that weigh most in a topic, as a list to show."""
    places = np.argsort(-np.abs(component), kind="stable")[:WORDS_PER_TOPIC]
    return ", ".join(words[place] for place in places)


def _words_by_cell(cells: pd.Series) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Return each word's cell, its position among the distinct words, and those."""
    rows, words = split_words(cells)
    encoded = words.dictionary_encode()
    return rows, encoded.indices.to_numpy(), encoded.dictionary.to_pylist()


def _hashed(words: list[str]) -> np.ndarray:
    if not words:
        return np.empty(0, dtype=np.int32)
    hasher = FeatureHasher(BUCKETS, input_type="string", alternate_sign=False)
    return hasher.transform([word] for word in words).indices.astype(np.int32)


def _counts(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    places = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((np.ones(len(rows), np.float32), places), shape)
