"""Many persistence diagrams, each distinct one stored once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from graphshape.runtime.errors import InputError
from graphshape.runtime.ragged import entries_of, offsets_of
from graphshape.topology.hashing import group_equal_rows

BIRTH, DEATH, COUNT = range(3)


@dataclass(frozen=True, eq=False)
class Diagrams:
    """A sequence of diagrams. `diagrams[i]` is a (points, 2) array of birth and death.

    A slice or an array of positions gives `Diagrams` again. A distinct diagram is called a shape.

    Attributes:
        shapes: (n,) the number of each diagram's shape.
        offsets: (n_shapes + 1,) where each shape's rows of `points` begin.
        points: (rows, 3) birth, death and multiplicity, sorted by death and then birth.

    >>> diagrams = Diagrams.of([[(0, 1), (0, 1)], [], [(0, 1), (0, 1)]])
    >>> len(diagrams), diagrams.n_shapes, diagrams[2].tolist()
    (3, 2, [[0.0, 1.0], [0.0, 1.0]])
    """

    shapes: np.ndarray
    offsets: np.ndarray
    points: np.ndarray

    @classmethod
    def of(cls, diagrams: Iterable[Any]) -> Self:
        """From any (points, 2) arrays of birth and death."""
        if isinstance(diagrams, cls):
            return diagrams
        arrays = [_checked(diagram) for diagram in diagrams]
        pairs = np.concatenate([np.empty((0, 2)), *arrays])
        if not (np.isfinite(pairs[:, BIRTH]) & (pairs[:, BIRTH] <= pairs[:, DEATH])).all():
            raise InputError("Every point needs a finite birth and a death that is no earlier.")
        owners = np.repeat(np.arange(len(arrays)), [len(array) for array in arrays])
        return cls._from_loose(owners, np.column_stack([pairs, np.ones(len(pairs))]), len(arrays))

    @classmethod
    def from_sorted(cls, lengths: np.ndarray, points: np.ndarray) -> Self:
        """Build from diagrams of `lengths` rows each, already merged and sorted as in `points`."""
        offsets = offsets_of(lengths)
        shapes, firsts = group_equal_rows(3 * offsets, points.reshape(-1).view(np.int64))
        is_first = np.zeros(len(lengths), dtype=bool)
        is_first[firsts] = True
        kept = points.compress(is_first.repeat(lengths), axis=0)
        return cls(shapes, offsets_of(lengths[firsts]), kept)

    @classmethod
    def _from_loose(cls, owners: np.ndarray, points: np.ndarray, n_diagrams: int) -> Self:
        order = np.lexsort((points[:, BIRTH], points[:, DEATH], owners))
        order = order[(points[:, BIRTH] < points[:, DEATH])[order]]
        owners, points = owners[order], points[order] + 0.0  # -0.0 becomes 0.0
        is_new = np.ones(len(order), dtype=bool)
        is_new[1:] = (owners[1:] != owners[:-1]) | (points[1:, :2] != points[:-1, :2]).any(axis=1)
        merged = points[is_new]
        merged[:, COUNT] = np.bincount(np.cumsum(is_new) - 1, points[:, COUNT])
        return cls.from_sorted(np.bincount(owners[is_new], minlength=n_diagrams), merged)

    @property
    def n_shapes(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def most_points(self) -> int:
        """The largest number of distinct points in any one diagram."""
        return int(np.diff(self.offsets).max(initial=0))

    @property
    def owners(self) -> np.ndarray:
        """The shape of each row of `points`."""
        return np.repeat(np.arange(self.n_shapes), np.diff(self.offsets))

    def capped(self, cap: float) -> Self:
        """With no value above `cap`, so that every class dies and all distances are finite."""
        points = np.minimum(self.points, [cap, cap, np.inf])
        by_shape = self._from_loose(self.owners, points, self.n_shapes)
        return type(self)(by_shape.shapes[self.shapes], by_shape.offsets, by_shape.points)

    def __len__(self) -> int:
        return len(self.shapes)

    def __iter__(self) -> Iterator[np.ndarray]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, positions: Any) -> Any:
        shapes = self.shapes[positions]
        if np.ndim(shapes) == 0:
            rows = self.points[self.offsets[shapes] : self.offsets[shapes + 1]]
            return np.repeat(rows[:, :COUNT], rows[:, COUNT].astype(np.int64), axis=0)
        used, shapes = np.unique(shapes, return_inverse=True)
        offsets, rows = entries_of(self.offsets, used)
        return type(self)(shapes, offsets, self.points[rows])

    def __repr__(self) -> str:
        return f"Diagrams({len(self):,} diagrams, {self.n_shapes:,} distinct)"


def _checked(diagram: Any) -> np.ndarray:
    array = np.asarray(diagram, dtype=np.float64)
    if array.size and (array.ndim != 2 or array.shape[1] != 2):
        raise InputError(f"A diagram must have shape (points, 2), not {array.shape}.")
    return array.reshape(-1, 2)
