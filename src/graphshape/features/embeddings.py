"""Nodes' text and transfers' memos as a sentence-transformers model embeds them."""

import os
import threading
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphshape.features.attributes import text_names
from graphshape.features.encoding import require_columns
from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.memos import SIDES, accounts_of, memo_names, memos_of, transfer_means
from graphshape.features.store import FeatureStore, cached
from graphshape.graph.text import as_text, evenly_sampled, without_numbers
from graphshape.runtime.errors import InputError, check_count, extra, quoted
from graphshape.runtime.parallel import stop_if_asked, thread_count
from graphshape.runtime.progress import step
from graphshape.runtime.torch_state import torch_limits

TEXTS_AT_ONCE, SAMPLED_MEMOS = 4096, 200_000
PROBE = "Rent for the flat in March"
LEAST_AGREEMENT = 0.999  # the cosine between the probe's embeddings, in the fit and later
_lock = threading.Lock()  # a tokenizer serves one thread at a time


@dataclass(frozen=True)
class Projection:
    """The mean and the leading principal components of one column's embeddings."""

    centre: np.ndarray
    components: np.ndarray


@dataclass(frozen=True)
class EmbeddingState:
    """The model's name or folder, its embedding of `PROBE`, and a projection for each column."""

    model: str
    probe: np.ndarray
    attributes: dict[Any, Projection]
    memos: dict[Any, Projection]


class TextEmbeddings(FeatureFamily):
    """Embeddings of nodes' free text and of transfers' memos. It needs the extra `text`.

    A node gets the leading principal components of its text's embedding, and the mean of its
    memos'. A saved model holds the name or folder of the sentence model, and not its weights.

    Args:
        model: a sentence-transformers model, by its name on the Hugging Face Hub or its folder.
        dimensions: how many components are kept of each column.
    """

    key, kind, state_type = "text embeddings", "text", EmbeddingState

    def __init__(
        self,
        model: str | os.PathLike[str] = "sentence-transformers/all-MiniLM-L6-v2",
        dimensions: int = 32,
    ) -> None:
        if not isinstance(model, str | os.PathLike) or not os.fspath(model).strip():
            raise InputError(f"The text model must be a name or a folder, not {quoted(model)}.")
        check_count("dimensions", dimensions, 1)
        self.model, self.dimensions = os.fspath(model), dimensions

    def __repr__(self) -> str:
        return f"TextEmbeddings({self.model!r}, dimensions={self.dimensions})"

    def fit(self, store: FeatureStore) -> EmbeddingState:
        graph, folder = store.task.graph, Path(self.model)
        if not text_names(store) and not memo_names(store):
            raise InputError(
                "A text model needs free text, and there is none among the nodes' columns, and no "
                "memo. Name a memo with --edge-features, or leave the text model out."
            )
        model = str(folder.resolve()) if folder.is_dir() else self.model
        probe = _embedded(store, model, [PROBE])[0]

        def projection(cells: pd.Series) -> Projection:
            texts = evenly_sampled(pd.Series(cells.unique()), TEXTS_AT_ONCE).tolist()
            vectors = _embedded(store, model, texts or [PROBE])
            centre = vectors.mean(axis=0)
            axes = np.linalg.svd(vectors - centre, full_matrices=False)[2]
            # Centred, n texts span n - 1 dimensions.
            return Projection(centre, axes[: min(self.dimensions, max(1, len(texts) - 1))])

        attributes = {name: projection(_texts_of(store, name)) for name in text_names(store)}
        memos = {
            name: projection(without_numbers(evenly_sampled(memos_of(graph, name), SAMPLED_MEMOS)))
            for name in memo_names(store)
        }
        return EmbeddingState(model, probe, attributes, memos)

    def transform(self, store: FeatureStore, state: EmbeddingState, rows: slice) -> pd.DataFrame:
        graph, probe = store.task.graph, _embedded(store, state.model, [PROBE])[0]
        if probe.shape != state.probe.shape or probe @ state.probe < LEAST_AGREEMENT:
            raise InputError(
                f"The text model {quoted(state.model)} has changed since the fit. Restore it, or "
                "fit anew."
            )
        step("Embedding text")
        parts = {
            f"own_{name}": _projected(store, state.model, projection, _texts_of(store, name))
            for name, projection in state.attributes.items()
        }
        for name, projection in state.memos.items():
            encode = partial(_projected_memos, store, state.model, projection)
            shape = graph.n_nodes, len(projection.components)
            means = transfer_means(memos_of(graph, name), encode, accounts_of(graph), shape)
            parts |= {f"{side}_{name}": values for side, values in means.items()}
        columns = {
            f"{prefix}_{number}": column
            for prefix, values in parts.items()
            for number, column in enumerate(values.T, 1)
        }
        return pd.DataFrame(columns, graph.ids).iloc[rows]

    def describe(self, name: str, state: EmbeddingState) -> Meaning:
        side, _, rest = name.partition("_")
        column, _, number = rest.rpartition("_")
        whose = f" of {SIDES[side]}" if side in SIDES else ""
        return Meaning(f"meaning of {quoted(column)}{whose}, along axis {number}")


def _texts_of(store: FeatureStore, name: Any) -> pd.Series:
    return as_text(require_columns(store.task.graph.features, [name])[name])


def _projected(
    store: FeatureStore, model: str, projection: Projection, cells: pd.Series
) -> np.ndarray:
    """Return each cell's components; zeros for a gap. Each distinct text is embedded once."""
    places, texts = pd.factorize(cells)
    values = np.zeros((len(texts) + 1, len(projection.components)), dtype=np.float32)
    for start in range(0, len(texts), TEXTS_AT_ONCE):
        vectors = _embedded(store, model, texts[start : start + TEXTS_AT_ONCE].tolist())
        values[start : start + len(vectors)] = (
            vectors - projection.centre
        ) @ projection.components.T
    return values[places].round(4)  # the batch that a text is in changes later digits


def _projected_memos(
    store: FeatureStore, model: str, projection: Projection, cells: pd.Series
) -> np.ndarray:
    # Without their reference numbers, far fewer memos are distinct.
    return _projected(store, model, projection, without_numbers(cells))


@cached
def _embedded(store: FeatureStore, model: str, texts: list[str]) -> np.ndarray:
    """Return the (texts, dimensions) embeddings, of unit length."""
    stop_if_asked()
    with _lock:
        network = _loaded(model, store.device)
        with torch_limits(thread_count(None)):
            vectors = network.encode(texts, normalize_embeddings=True, show_progress_bar=False)
    return np.asarray(vectors, dtype=np.float32)


@lru_cache(maxsize=1)
def _loaded(model: str, device: str) -> Any:
    library = extra("sentence_transformers", "text")
    try:
        return library.SentenceTransformer(model, device=device, trust_remote_code=False)
    except Exception as error:  # the hub's client and each format of weights have their own
        raise InputError(
            f"The text model {quoted(model)} cannot be loaded ({quoted(error)}). Name a "
            "sentence-transformers model on the Hugging Face Hub, or its folder."
        ) from error
