"""The user's own node columns, encoded; wide ones as topics."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from graphshape.features.columns import Column, Columns, encoded_names
from graphshape.features.encoding import Encoder, TableEncoder, WordEncoder, fit_encoder
from graphshape.features.family import FeatureFamily
from graphshape.features.store import FeatureStore, cached
from graphshape.features.topics import Topics
from graphshape.runtime.errors import InputError

FEWEST_FOR_TOPICS = 48  # of dense attributes


@cached
def attribute_encoder(store: FeatureStore) -> Encoder | None:
    """Fit the encoder of the nodes' attributes; `None` if they have none that vary."""
    return fit_encoder(store.task.graph.features)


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

    encoder: TableEncoder | WordEncoder | None
    topics: Topics | None
    topics_in_table: int = 24


@cached
def attribute_encoding(store: FeatureStore) -> AttributeEncoding:
    encoder, is_wide = attribute_encoder(store), has_wide_attributes(store)
    topics = Topics.fit(encoded_attributes(store, encoder)) if is_wide else None
    return AttributeEncoding(encoder, topics)


@cached
def node_topics(store: FeatureStore, encoding: AttributeEncoding) -> np.ndarray:
    """Return the (nodes, topics) vectors of unit length."""
    assert encoding.topics is not None
    return encoding.topics(encoded_attributes(store, encoding.encoder))


class Attributes(FeatureFamily):
    """The leading topics, if there are any, then the encoded attributes, unless they are words."""

    key, kind, state_type, tasks = "attributes", "attribute", AttributeEncoding, ("nodes",)

    def fit(self, store: FeatureStore) -> AttributeEncoding:
        return attribute_encoding(store)

    def transform(self, store: FeatureStore, state: AttributeEncoding, rows: slice) -> Columns:
        parts = []
        if state.topics is not None:
            topics = node_topics(store, state)[rows, : state.topics_in_table]
            names = [Column(self.kind, f"topic {k + 1}") for k in range(topics.shape[1])]
            parts.append(Columns(topics, names))
        if isinstance(state.encoder, TableEncoder):
            values = encoded_attributes(store, state.encoder)[rows]
            parts.append(Columns(values, encoded_names(self.kind, state.encoder)))
        return Columns.joined(parts, len(range(store.task.graph.n_nodes)[rows]))
