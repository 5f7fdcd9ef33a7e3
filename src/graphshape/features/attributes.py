"""The user's own node columns, encoded; wide ones and free text as topics."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.features.columns import Column, Columns, encoded_names
from graphshape.features.encoding import Encoder, TextEncoder, fit_encoder, table_part
from graphshape.features.family import FeatureFamily
from graphshape.features.store import FeatureStore, cached
from graphshape.features.topics import Topics
from graphshape.features.words import leading_words
from graphshape.graph import GraphSet
from graphshape.graph.text import text_columns
from graphshape.runtime.errors import InputError

FEWEST_FOR_TOPICS = 48  # of dense attributes


@cached
def text_names(store: FeatureStore) -> list[Any]:
    """Return the names of the nodes' columns of free text."""
    features, data = store.task.graph.features, store.task.data
    if not isinstance(data, GraphSet) or not isinstance(features, pd.DataFrame):
        return text_columns(features)
    # A node brings its text to each graph that it is in, which makes no category of it.
    table = features.select_dtypes(exclude=["number", "bool", "datetime", "datetimetz"])
    keys = pd.util.hash_pandas_object(table.set_axis(data.node_ids)) if table.shape[1] else None
    return [] if keys is None else text_columns(table[~keys.duplicated().to_numpy()])


@cached
def attribute_encoder(store: FeatureStore) -> Encoder | None:
    """Fit the encoder of the nodes' attributes; `None` if they have none that vary."""
    return fit_encoder(store.task.graph.features, text_names(store))


@cached
def encoded_attributes(store: FeatureStore, encoder: Encoder | None) -> Any:
    """Return the (nodes, f) attributes: dense, sparse for words, and with f = 0 for no encoder."""
    graph = store.task.graph
    if encoder is None:
        return np.zeros((graph.n_nodes, 0), dtype=np.float32)
    if graph.features is None:
        raise InputError("The model was fitted with node features, and this graph has none.")
    return encoder(graph.features)


@cached
def unit_attributes(store: FeatureStore, encoder: Encoder | None) -> Any:
    """Return the encoded attributes with rows of about unit length, as words have anyway."""
    values = encoded_attributes(store, encoder)
    return values if sparse.issparse(values) else values / np.float32(values.shape[1] ** 0.5)


def has_wide_attributes(store: FeatureStore) -> bool:
    encoder = attribute_encoder(store)
    return encoder is not None and encoder.width >= FEWEST_FOR_TOPICS


@dataclass(frozen=True)
class AttributeEncoding:
    """The attributes' encoder and, for wide attributes, their topics."""

    encoder: Encoder | None
    topics: Topics | None
    topics_in_table: int = 24

    @property
    def topic_names(self) -> list[str]:
        """The names of the table's topics, which for text give their leading words."""
        assert self.topics is not None
        words = self.encoder.words if isinstance(self.encoder, TextEncoder) else []
        return [
            f"topic {number}" + (f" ({leading_words(axis[: len(words)], words)})" if words else "")
            for number, axis in enumerate(self.topics.components[: self.topics_in_table], 1)
        ]


@cached
def attribute_encoding(store: FeatureStore) -> AttributeEncoding:
    is_text = isinstance(encoder := attribute_encoder(store), TextEncoder)
    if not is_text and not has_wide_attributes(store):
        return AttributeEncoding(encoder, None)
    # Beside words, each quantity would take a leading topic for itself.
    ignored = table.width if is_text and (table := table_part(encoder)) else 0
    return AttributeEncoding(encoder, Topics.fit(encoded_attributes(store, encoder), ignored))


@cached
def node_topics(store: FeatureStore, encoding: AttributeEncoding) -> np.ndarray:
    """Return the (nodes, topics) vectors of unit length."""
    assert encoding.topics is not None
    return encoding.topics(encoded_attributes(store, encoding.encoder))


class Attributes(FeatureFamily):
    """The leading topics, if there are any, then the encoded attributes that are no words."""

    key, kind, state_type, tasks = "attributes", "attribute", AttributeEncoding, ("nodes",)

    def fit(self, store: FeatureStore) -> AttributeEncoding:
        return attribute_encoding(store)

    def transform(self, store: FeatureStore, state: AttributeEncoding, rows: slice) -> Columns:
        parts = []
        if state.topics is not None:
            topics = node_topics(store, state)[rows, : state.topics_in_table]
            parts.append(Columns(topics, [Column(self.kind, name) for name in state.topic_names]))
        if (table := table_part(state.encoder)) is not None:
            values = encoded_attributes(store, table)[rows]
            parts.append(Columns(values, encoded_names(self.kind, table)))
        return Columns.joined(parts, len(range(store.task.graph.n_nodes)[rows]))
