"""What SA-GCN reads: aligned receptive fields, as numbers near unit scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from graphshape.features.encoding import Scale, TableEncoder
from graphshape.features.flows import edge_column_means
from graphshape.features.store import FeatureStore, cached_briefly
from graphshape.runtime.progress import step
from graphshape.runtime.ragged import entries_of
from graphshape.structure.alignment import Alignment, align
from graphshape.structure.fields import PADDING
from graphshape.structure.relative_times import relative_times
from graphshape.topology import ego_diagrams

FIELDS_AT_ONCE = 2048  # these stay in the processor's cache while their channels are filled


@dataclass(frozen=True)
class FieldEncoder:
    """Scales fitted on the members of the training graphs' fields.

    Attributes:
        continuous: per encoded channel, whether it is a quantity, as opposed to a flag.
        spectral_weight: eigenmaps all but identify a graph, so at full weight a network would
            memorise its examples.
    """

    nodes: TableEncoder
    attributes: TableEncoder
    amounts: Scale
    continuous: np.ndarray
    spectral_weight: float = 0.2

    @classmethod
    def fit(cls, aligned: Alignment, graphs: np.ndarray | None = None) -> Self:
        """Fit on the graphs at these positions; by default on all."""
        graphs = np.arange(len(aligned.offsets) - 1) if graphs is None else graphs
        _, rows = entries_of(aligned.offsets, graphs)
        members = aligned.members[rows]
        used = np.flatnonzero(np.bincount(members[members != PADDING]))
        tables = aligned.node_channels.iloc[used], aligned.attributes.iloc[used]
        encoders = [TableEncoder.fit(table) for table in tables]
        by_member = aligned.member_channels
        amounts = [
            values[rows][by_member[name.replace("amount", "link")][rows]]
            for name, values in by_member.items()
            if name.startswith("amount")
        ]
        continuous = [*encoders[0].continuous, *encoders[1].continuous]
        continuous += [name.startswith(("amount", "spectral")) for name in by_member]
        scale = Scale.fit(np.concatenate([[], *amounts]))
        return cls(encoders[0], encoders[1], scale, np.array([*continuous, False]))

    def __call__(self, aligned: Alignment) -> np.ndarray:
        """Return (fields, field, channels). The last channel is 1 for a member; padding is 0."""
        is_used = np.zeros(len(aligned.node_channels) + 1, dtype=bool)
        is_used[aligned.members] = True  # padding takes the last place
        used, places = np.flatnonzero(is_used[:-1]), np.cumsum(is_used) - 1
        tables = aligned.node_channels.iloc[used], aligned.attributes.iloc[used]
        by_node = np.zeros((len(used) + 1, len(self.continuous)), dtype=np.float32)
        first = self.nodes.width + self.attributes.width
        by_node[:-1, :first] = np.hstack([self.nodes(tables[0]), self.attributes(tables[1])])
        by_node[:-1, -1] = 1
        encoded = by_node.take(places[aligned.members], axis=0)
        for start in range(0, len(encoded), FIELDS_AT_ONCE):
            block = encoded[span := slice(start, start + FIELDS_AT_ONCE)]
            by_member = {name: values[span] for name, values in aligned.member_channels.items()}
            for channel, name in enumerate(by_member, first):
                block[..., channel] = self._member_channel(name, by_member) * block[..., -1]
        return encoded

    def _member_channel(self, name: str, by_member: dict[str, np.ndarray]) -> np.ndarray:
        values = by_member[name]
        if name.startswith("amount"):
            return self.amounts(values) * by_member[name.replace("amount", "link")]
        if name.startswith("link"):
            return values
        # A fitted scale could magnify rounding errors.
        return np.arcsinh(values) * (self.spectral_weight if name.startswith("spectral") else 1)


@dataclass(frozen=True)
class FieldLayout:
    """The arguments of `structure.align`, and what further channels there are.

    Attributes:
        edge_encoder: of the edge columns, whose means each node gets.
        with_times: whether each node gets `relative_times`.
    """

    width: int
    field: int
    channels: list[str]
    dimensions: int
    signed: bool
    teleport: float
    edge_encoder: TableEncoder | None
    with_times: bool


@cached_briefly
def aligned_fields(store: FeatureStore, layout: FieldLayout) -> Alignment:
    graphs, encoder = store.task.data, layout.edge_encoder
    step(f"Aligning {len(graphs):,} graphs")
    parts = [] if encoder is None else [edge_column_means(graphs.union, encoder)]
    parts += [relative_times(graphs)] if layout.with_times else []
    extra = pd.concat(parts, axis=1) if parts else None
    options = {name: getattr(layout, name) for name in ("dimensions", "signed", "teleport")}
    return align(graphs, layout.width, layout.field, layout.channels, extra=extra, **options)


@cached_briefly
def field_shapes(store: FeatureStore, layout: FieldLayout) -> np.ndarray:
    """Return a number per field. Those whose first nodes have equal 2-hop diagrams share one."""
    return ego_diagrams(store.task.graph, 2).shapes[aligned_fields(store, layout).members[:, 0]]


@cached_briefly
def fit_field_encoder(store: FeatureStore, layout: FieldLayout, graphs: np.ndarray) -> FieldEncoder:
    return FieldEncoder.fit(aligned_fields(store, layout), graphs)


@cached_briefly
def encoded_fields(store: FeatureStore, layout: FieldLayout, encoder: FieldEncoder) -> np.ndarray:
    return encoder(aligned_fields(store, layout))
