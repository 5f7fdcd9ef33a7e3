"""What the converters know of `Graph`, whose methods call them."""

from typing import Any, Protocol

import pandas as pd

from graphshape.graph.transfers import Transfers


class GraphLike(Protocol):
    """See `Graph` for the attributes."""

    ids: pd.Index
    transfers: Transfers
    features: Any
    labels: pd.Series | None
    directed: bool
    extras: dict[str, Any]

    @property
    def n_nodes(self) -> int: ...

    @property
    def arcs(self) -> Transfers: ...

    @property
    def fingerprint(self) -> str: ...
