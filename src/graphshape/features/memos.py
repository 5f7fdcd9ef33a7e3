"""The words in transfers' memos, as columns of their accounts and of whole graphs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.utils.extmath import randomized_svd

from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.store import FeatureStore, cached
from graphshape.features.words import Vocabulary, leading_words
from graphshape.graph import Graph
from graphshape.graph.text import evenly_sampled, has_word, memo_columns
from graphshape.runtime.errors import InputError, quoted
from graphshape.runtime.progress import step
from graphshape.structure.aggregates import groups_of

# As many words get a column as fit into this many cells, within these bounds.
CELLS_FOR_WORDS, FEWEST_WORDS, MOST_WORDS = 2**24, 16, 64
N_TOPICS, SAMPLED_FOR_TOPICS = 12, 50_000
TRANSFERS_AT_ONCE = 2**18
# By prefix of a column's name, the transfers that it describes.
SIDES = {"in": "transfers received", "out": "transfers sent", "all": "its transfers"}
# By side, arrays that each give every transfer a row.
type Owners = dict[str, list[np.ndarray]]


@cached
def memo_names(store: FeatureStore) -> list[Any]:
    """Return the names of the transfers' columns that are read as words."""
    return memo_columns(store.task.graph.transfers.features)


def memos_of(graph: Graph, name: Any) -> pd.Series:
    if (columns := graph.transfers.features) is None or name not in columns:
        raise InputError(f"The model was fitted with the memos {quoted(name)}. Add that column.")
    return columns[name]


def accounts_of(graph: Graph) -> Owners:
    """Return the nodes that each transfer belongs to, by side."""
    rows = graph.transfers
    if graph.directed:
        return {"in": [rows.target], "out": [rows.source]}
    return {"all": [rows.source, rows.target]}


def transfer_means(
    cells: pd.Series,
    encode: Callable[[pd.Series], np.ndarray],
    owners: Owners,
    shape: tuple[int, int],
) -> dict[str, np.ndarray]:
    """Return, by side, each row's mean encoded cell over its transfers; 0 if it has none.

    Transfers are encoded a block at a time, so that memory grows with the rows alone.
    """
    sums = {side: np.zeros(shape) for side in owners}
    for start in range(0, len(cells), TRANSFERS_AT_ONCE):
        values = encode(cells.iloc[block := slice(start, start + TRANSFERS_AT_ONCE)])
        for side, ends in owners.items():
            for rows in ends:
                places, distinct = pd.factorize(rows[block])
                sums[side][distinct] += groups_of(places, len(distinct)).astype(float) @ values
    for side, ends in owners.items():
        counts = sum(np.bincount(rows, minlength=shape[0]) for rows in ends)
        sums[side] /= np.maximum(counts, 1)[:, None]
    # The order of a sum must not show.
    return {side: sums.pop(side).round(6).astype(np.float32) for side in owners}


@dataclass(frozen=True)
class MemoEncoder:
    """A flag for each of the `n_words` commonest words; if there are more, topics of them all."""

    vocabulary: Vocabulary
    n_words: int
    topics: np.ndarray

    @classmethod
    def fit(cls, cells: pd.Series, most_words: int) -> Self:
        vocabulary = Vocabulary.fit(cells)
        topics = np.empty((0, len(vocabulary)), dtype=np.float32)
        if len(vocabulary) > most_words:
            sample = vocabulary(evenly_sampled(cells, SAMPLED_FOR_TOPICS))
            count = min(N_TOPICS, *sample.shape)
            topics = randomized_svd(sample, count, n_iter=3, random_state=0)[2]
        return cls(vocabulary, min(most_words, len(vocabulary)), topics)

    @property
    def words(self) -> list[str]:
        return self.vocabulary.words[: self.n_words]

    def __call__(self, cells: pd.Series) -> np.ndarray:
        weighted = self.vocabulary(cells)
        flags = (weighted[:, : self.n_words] > 0).toarray()
        return np.hstack([flags, weighted @ self.topics.T], dtype=np.float32)

    def meanings(self, side: str, column: Any) -> dict[str, Meaning]:
        """Return the name and meaning of each encoded column, averaged over a side's transfers."""
        whose, prefix = f"{SIDES[side]} whose {quoted(column)}", f"{side}_{column}"
        texts = {f"{prefix}_has_{w}": f"share of {whose} has {quoted(w)}" for w in self.words}
        for number, topic in enumerate(self.topics, 1):
            words = leading_words(topic, self.vocabulary.words)
            texts[f"{prefix}_topic_{number}"] = (
                f"topic {number} ({words}) in {quoted(column)} of {SIDES[side]}"
            )
        return {name: Meaning(text) for name, text in texts.items()}


class Memos(FeatureFamily):
    """The share of a node's transfers, received and sent, with each common word; and topics."""

    key, kind, state_type = "memos", "flow", dict[Any, MemoEncoder]
    tasks: ClassVar[tuple[str, ...]] = ("nodes",)

    def _owners(self, store: FeatureStore) -> Owners:
        return accounts_of(store.task.graph)

    def fit(self, store: FeatureStore) -> dict[Any, MemoEncoder]:
        task = store.task
        most = int(np.clip(CELLS_FOR_WORDS // max(1, len(task.ids)), FEWEST_WORDS, MOST_WORDS))
        encoders = {n: MemoEncoder.fit(memos_of(task.graph, n), most) for n in memo_names(store)}
        return {name: encoder for name, encoder in encoders.items() if encoder.n_words}

    def transform(
        self, store: FeatureStore, state: dict[Any, MemoEncoder], rows: slice
    ) -> pd.DataFrame:
        task = store.task
        parts = [pd.DataFrame(index=range(len(task.ids)))]
        for column, encoder in state.items():
            step("Reading the words in memos")
            shape = len(task.ids), encoder.n_words + len(encoder.topics)
            cells = memos_of(task.graph, column)
            for side, means in transfer_means(cells, encoder, self._owners(store), shape).items():
                parts.append(pd.DataFrame(means, columns=list(encoder.meanings(side, column))))
        table = pd.concat(parts, axis=1)
        return (table.set_axis(task.ids) if self.per_node else table).iloc[rows]

    def describe(self, name: str, state: dict[Any, MemoEncoder]) -> Meaning:
        side, column = _source_of(name, state)
        return state[column].meanings(side, column)[name]

    def evidence(
        self, store: FeatureStore, state: dict[Any, MemoEncoder], name: str, node: int
    ) -> np.ndarray:
        side, column = _source_of(name, state)
        word = name.removeprefix(f"{side}_{column}_has_")  # a topic's name stays, and is no word
        rows = np.flatnonzero(np.any([ends == node for ends in self._owners(store)[side]], axis=0))
        return rows[has_word(memos_of(store.task.graph, column).iloc[rows], word)]


class MemoSummaries(Memos):
    """The share of a graph's transfers with each common word; and topics."""

    key, tasks, per_node = "memo summaries", ("graphs",), False

    def _owners(self, store: FeatureStore) -> Owners:
        return {"all": [store.task.data.owners[store.task.graph.transfers.source]]}


def _source_of(name: str, state: dict[Any, MemoEncoder]) -> tuple[str, Any]:
    """Return the side and the memo column that a column of the family describes."""
    side = name.partition("_")[0]
    return side, next(c for c, encoder in state.items() if name in encoder.meanings(side, c))
