"""Gradient times input, followed back to the nodes whose features reach a row."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy import sparse

from graphshape.features.columns import Column, Columns
from graphshape.features.encoding import Encoder, TableEncoder
from graphshape.models.blend.spreading import spread
from graphshape.models.explain.effects import Effects

MOST_SOURCES = 128  # nodes whose features are traced, of all that reach a row
CELLS_PER_BATCH = 2**24
Source = tuple[Effects, np.ndarray, np.ndarray]  # a case, the nodes that reach it, their weights


def attribute_columns(encoder: Encoder | None) -> list[Column]:
    if encoder is None:
        return []
    if isinstance(encoder, TableEncoder):
        return Columns.encoded("attribute", encoder, np.empty(0)).columns
    return [Column("attribute", str(name)) for name in encoder.names or range(encoder.width)]


def rows_of(cases: list[Effects]) -> np.ndarray:
    return np.array([case.row for case in cases])


def spreader(
    view: sparse.csr_array, steps: int, only: np.ndarray | None = None
) -> Callable[[np.ndarray], np.ndarray]:
    def reach(marks: np.ndarray) -> np.ndarray:
        found = spread(view, marks, steps) * (1 if only is None else only[:, None])
        return found / np.maximum(found.sum(axis=0), 1e-30)

    return reach


def sources(
    reach: Callable[[np.ndarray], np.ndarray] | None, cases: list[Effects], n_nodes: int
) -> Iterator[Source]:
    """`reach` maps (n, k) marks of rows to the weight with which each node arrives there."""
    size = max(1, CELLS_PER_BATCH // n_nodes)
    for batch in (cases[start : start + size] for start in range(0, len(cases), size)):
        if reach is None:
            yield from ((case, np.array([case.row]), np.ones(1, np.float32)) for case in batch)
            continue
        marks = (np.arange(n_nodes)[:, None] == rows_of(batch)).astype(np.float32)
        for case, weights in zip(batch, reach(marks).T, strict=True):
            nodes = np.argpartition(-weights, min(MOST_SOURCES, n_nodes - 1))[:MOST_SOURCES]
            yield case, nodes[weights[nodes] > 0], weights[nodes[weights[nodes] > 0]]


def through(
    network: Callable[[torch.Tensor], torch.Tensor],
    features: Any,
    names: list[Column],
    source: Source,
    factor: float,
    mixes_first: bool = False,
) -> None:
    """Trace the weighted sum of nodes' scores, or the score of their sum, to their features."""
    case, nodes, weights = source
    chosen = features[nodes]
    inputs = torch.tensor(
        chosen.toarray() if sparse.issparse(chosen) else chosen,
        dtype=torch.float32,
        requires_grad=True,
    )
    shares = torch.tensor(weights, dtype=torch.float32)[None]
    scores = network(shares @ inputs) if mixes_first else shares @ network(inputs)
    (slopes,) = torch.autograd.grad(
        scores[0] @ torch.tensor(case.direction, dtype=torch.float32), inputs
    )
    moved = factor * (slopes * inputs).detach().numpy()
    case.add_nodes(nodes, moved.sum(axis=1))
    case.add_columns(names, moved[nodes == case.row].sum(axis=0))
    others = moved[nodes != case.row].sum(axis=0)
    places = np.argsort(-np.abs(others))[:MOST_SOURCES]
    around = (replace(names[place], summary="mean", over="surroundings") for place in places)
    case.add_columns(around, others[places])
