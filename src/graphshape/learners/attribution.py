"""Attributing a row's logits to columns and nodes.

A blend's logits are a weighted sum of its learners', so their attributions add up. Trees give
Shapley values. Networks and linear learners give gradient times input.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from graphshape.features.adjacency import Diffusion
from graphshape.features.columns import Column

MOST_SOURCES = 128  # nodes whose features are traced, of all that reach a row
CELLS_PER_BATCH = 2**24
# Maps (nodes, k) marks of k rows to the weight with which each node arrives at each.
Influence = Callable[[np.ndarray], np.ndarray]
# Maps some nodes' (m, f) inputs, their (m,) weights and a case's direction to the (m, f) gradient.
Gradient = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


@dataclass
class Attribution:
    """How far each column, and each other node, moves one row's log odds of a class.

    `direction` is (classes,): 1 at that class, -1 at its rival, and 0 elsewhere.
    """

    row: int
    direction: np.ndarray
    needs_nodes: bool
    columns: dict[Column, float] = field(default_factory=lambda: defaultdict(float))
    nodes: dict[int, float] = field(default_factory=lambda: defaultdict(float))

    def add_columns(self, columns: Iterable[Column], effects: np.ndarray) -> None:
        for column, effect in zip(columns, effects.tolist(), strict=True):
            if effect:
                self.columns[column] += effect

    def add_nodes(self, nodes: np.ndarray, effects: np.ndarray) -> None:
        for node, effect in zip(nodes.tolist(), effects.tolist(), strict=True):
            if effect and node != self.row:
                self.nodes[node] += effect

    def add_cells(self, nodes: np.ndarray, names: list[Column], effects: np.ndarray) -> None:
        """Add the (nodes, columns) effects of some nodes' inputs, the row's own among them."""
        self.add_nodes(nodes, effects.sum(axis=1))
        self.add_columns(names, effects[nodes == self.row].sum(axis=0))
        of_others = effects[nodes != self.row].sum(axis=0)
        places = np.argsort(-np.abs(of_others))[:MOST_SOURCES]
        around = (replace(names[place], summary="mean", over="surroundings") for place in places)
        self.add_columns(around, of_others[places])

    def share_out(self, nodes: np.ndarray, weights: np.ndarray, effect: float) -> None:
        """Split an effect among nodes in proportion to weights of 0 or more."""
        if (total := weights.sum()) > 0:
            self.add_nodes(nodes, effect * weights / total)


def rows_of(cases: list[Attribution]) -> np.ndarray:
    return np.array([case.row for case in cases])


def add_whole_effect(
    cases: list[Attribution], column: Column, logits: np.ndarray, weight: float
) -> None:
    """Credit one column with all of a learner's (cases, classes) logits."""
    for case, row in zip(cases, logits, strict=True):
        case.columns[column] += weight * row @ case.direction


def diffusion_influence(
    diffusion: Diffusion, matrix: sparse.csr_array, only: np.ndarray | None = None
) -> Influence:
    """Return each node's share in a diffusion along a symmetric matrix, among those in `only`."""

    def influence(marks: np.ndarray) -> np.ndarray:
        weights = diffusion(matrix, marks) * (1 if only is None else only[:, None])
        return weights / np.maximum(weights.sum(axis=0), 1e-30)

    return influence


def strongest_sources(
    influence: Influence | None, cases: list[Attribution], n_nodes: int
) -> Iterator[tuple[Attribution, np.ndarray, np.ndarray]]:
    """Yield each case, the nodes that weigh most in it, and their weights; else just its own."""
    size = max(1, CELLS_PER_BATCH // n_nodes)
    for batch in (cases[start : start + size] for start in range(0, len(cases), size)):
        if influence is None:
            yield from ((case, np.array([case.row]), np.ones(1, np.float32)) for case in batch)
            continue
        marks = (np.arange(n_nodes)[:, None] == rows_of(batch)).astype(np.float32)
        for case, weights in zip(batch, influence(marks).T, strict=True):
            nodes = np.argpartition(-weights, min(MOST_SOURCES, n_nodes - 1))[:MOST_SOURCES]
            yield case, nodes[weights[nodes] > 0], weights[nodes[weights[nodes] > 0]]


def linear_gradient(slopes: np.ndarray) -> Gradient:
    """Return the gradient of a linear model with (inputs, classes) slopes."""
    return lambda inputs, weights, direction: np.outer(weights, slopes @ direction)


def add_gradient_times_input(
    cases: list[Attribution],
    features: Any,
    names: list[Column],
    gradient: Gradient,
    influence: Influence | None,
    weight: float,
) -> None:
    """Attribute each case to the (nodes, f) features of the nodes that reach it."""
    for case, nodes, weights in strongest_sources(influence, cases, features.shape[0]):
        inputs = features[nodes].toarray() if sparse.issparse(features) else features[nodes]
        case.add_cells(nodes, names, weight * gradient(inputs, weights, case.direction) * inputs)
