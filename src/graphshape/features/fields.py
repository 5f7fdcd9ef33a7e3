"""Aligned receptive fields as numbers near unit scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphshape.features.encoding import Scale, TableEncoder
from graphshape.runtime.ragged import entries_of
from graphshape.structure.alignment import Alignment
from graphshape.structure.fields import PADDING

# Eigenmaps all but name a graph; at full weight a network learns its examples by heart.
SPECTRAL_WEIGHT = 0.2
FIELDS_AT_ONCE = 2048  # these stay in the processor's cache while their channels are filled


@dataclass(frozen=True)
class FieldEncoder:
    """Scales fitted on the members of the training graphs' fields.

    Attributes:
        continuous: per encoded channel, whether it is a quantity, as opposed to a flag.
    """

    nodes: TableEncoder
    attributes: TableEncoder
    amounts: Scale
    continuous: np.ndarray

    @classmethod
    def fit(cls, aligned: Alignment, graphs: np.ndarray) -> Self:
        """`graphs` are the positions of the training graphs."""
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
        """(fields, field, channels); the last channel is 1 for a member, and padding is all 0."""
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
        return np.arcsinh(values) * (SPECTRAL_WEIGHT if name.startswith("spectral") else 1)
