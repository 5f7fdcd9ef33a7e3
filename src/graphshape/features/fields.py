"""Aligned receptive fields as numbers near unit scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from graphshape.features.encoding import Scale, TableEncoder
from graphshape.ragged import entries_of
from graphshape.structure.alignment import Alignment
from graphshape.structure.fields import PADDING

# Eigenmaps all but name a graph; at full weight a network learns its examples by heart.
SPECTRAL_WEIGHT = 0.2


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
        used, members = np.unique(np.maximum(aligned.members, 0), return_inverse=True)
        tables = aligned.node_channels.iloc[used], aligned.attributes.iloc[used]
        by_node = np.hstack([self.nodes(tables[0]), self.attributes(tables[1])])
        encoded = np.ones((*members.shape, len(self.continuous)), dtype=np.float32)
        for slot in range(members.shape[1]):
            encoded[:, slot, : by_node.shape[1]] = by_node[members[:, slot]]
        by_member = aligned.member_channels
        for channel, (name, values) in enumerate(by_member.items(), by_node.shape[1]):
            if name.startswith("amount"):
                values = self.amounts(values) * by_member[name.replace("amount", "link")]
            elif not name.startswith("link"):  # a fitted scale could magnify rounding errors
                values = np.arcsinh(values) * (
                    SPECTRAL_WEIGHT if name.startswith("spectral") else 1
                )
            encoded[..., channel] = values
        encoded[aligned.members == PADDING] = 0
        return encoded
