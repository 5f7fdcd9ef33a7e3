"""The protocol of a family of columns."""

from typing import Any, ClassVar, NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from graphshape.features.columns import Columns
from graphshape.features.store import FeatureStore


class Meaning(NamedTuple):
    """A column in plain words, and its unit.

    That is "amount" or "time" for the data's own, "factor" for the logarithm of one, or any name.
    """

    text: str
    unit: str = ""


@runtime_checkable
class FeatureFamily(Protocol):
    """Columns that are computed together, without labels. Subclass it to get the defaults.

    Attributes:
        key: the name in `features=`, in `FAMILIES` and in saved models.
        version: raise it whenever the same state would give other values.
        per_node: whether `transform` gives a row per node, which the task then pools into its
            rows, or one per row of the task.
        tasks: the keys of the tasks that it serves; none means all but the sequential.
        kind: the `kind` of its reasons. "shape" is left out under `shape=False`.
        is_encoded: whether its DataFrame holds only numbers and gaps, in units near 1. They are
            then taken in signed logarithms, and no scale is fitted.
        on_request: whether it is left out of the usual features.
        state_type: the dataclass that `fit` returns, if it returns one.
    """

    key: ClassVar[str]
    version: ClassVar[int] = 1
    per_node: ClassVar[bool] = True
    tasks: ClassVar[tuple[str, ...]] = ()
    kind: ClassVar[str] = "custom"
    is_encoded: ClassVar[bool] = False
    on_request: ClassVar[bool] = False
    state_type: ClassVar[Any] = Any

    def fit(self, store: FeatureStore) -> Any:
        """Return all that `transform` needs to know of the training data, and all its constants."""
        return None

    def transform(self, store: FeatureStore, state: Any, rows: slice) -> pd.DataFrame | Columns:
        """Return the columns of a block of nodes, or of rows. This changes nothing.

        A DataFrame may hold numbers on any scale, categories and gaps, and is then encoded.
        `Columns` are taken as they are.
        """

    def describe(self, name: str, state: Any) -> Meaning:
        """Return what the named column means, for reasons."""
        return Meaning(name.replace("_", " "))

    def subject(self, name: str) -> str:
        """Return a name that columns which say nearly the same share. They give one reason."""
        return name

    def evidence(self, store: FeatureStore, state: Any, name: str, node: int) -> np.ndarray:
        """Return the positions of the transfers behind a node's value, for its reason to list."""
        return np.empty(0, dtype=np.int64)
