"""The mean, spread and sum of the attributes of a graph's nodes."""

from dataclasses import replace

import numpy as np

from graphshape.features.attributes import (
    AttributeEncoding,
    Attributes,
    attribute_encoder,
    attribute_encoding,
)
from graphshape.features.columns import Columns
from graphshape.features.encoding import SparseEncoder, table_part
from graphshape.features.family import FeatureFamily
from graphshape.features.store import FeatureStore
from graphshape.features.topics import N_TOPICS


class AttributeSummaries(FeatureFamily):
    """Summaries of the encoded attributes, or of words' topics. The sum of a flag is its count."""

    key, kind, state_type = "attribute summaries", "attribute", AttributeEncoding
    tasks, per_node = ("graphs",), False

    def fit(self, store: FeatureStore) -> AttributeEncoding:
        encoder = attribute_encoder(store)
        topics = attribute_encoding(store).topics if isinstance(encoder, SparseEncoder) else None
        return AttributeEncoding(encoder, topics, N_TOPICS)

    def transform(self, store: FeatureStore, state: AttributeEncoding, rows: slice) -> Columns:
        by_node, members = (
            Attributes().transform(store, state, slice(None)),
            store.task.members[rows],
        )
        flag_off = np.zeros(len(by_node.names), dtype=np.float32)
        if (table := table_part(state.encoder)) is not None:
            for place, scale in enumerate(table.scales.values(), len(flag_off) - table.width):
                flag_off[place] = scale(np.zeros(1))[0] * scale.is_flag
        sums = (members @ (by_node.values - flag_off).astype(np.float64)).round(3)
        names = [replace(name, summary="sum", over="nodes") for name in by_node.names]
        parts = by_node.summarised(members, "nodes", ["mean", "spread"]), Columns(sums, names)
        return Columns.joined(parts, len(sums))
