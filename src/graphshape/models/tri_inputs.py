"""One graph, made ready for a TRI network under each choice of settings."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from graphshape.features.nodes import NodeDescriber
from graphshape.features.relations import Relations
from graphshape.features.shape import diagram_columns
from graphshape.graph import Graph
from graphshape.nn import STAN, GeneralisedLaplacian, SparseMatrix, TruncatedSeries
from graphshape.reuse import once, reused, shared_property

COLUMNS_AT_ONCE = 32  # so that what is being spread stays in the processor's cache


@dataclass(frozen=True)
class Choice:
    """The settings that validation may decide. `mu` 0 leaves the series out, `alpha` 0 STAN."""

    structure: bool
    mu: float
    add: float | None
    shape_weight: float | None
    drop: float | None
    alpha: float


@dataclass(frozen=True)
class Spreading:
    """The settings of propagation that stay fixed during a fit."""

    propagate: str
    sigma: float
    rho: float
    depth: float
    iterations: int
    stan_reads: str


@dataclass(frozen=True)
class Batch:
    """All that a network needs to score some nodes; `rows` picks them from its output."""

    features: Tensor | SparseMatrix
    series: nn.Module | None = None
    stan: nn.Module | None = None
    rows: Tensor | None = None

    def all_scores(self, network: nn.Module) -> Tensor:
        return network(self.features, self.series, self.stan)

    def pick(self, scores: Tensor) -> Tensor:
        return scores if self.rows is None else scores.index_select(0, self.rows)

    def scores(self, network: nn.Module) -> Tensor:
        return self.pick(self.all_scores(network))


class NodeInputs:
    """Builds batches for the nodes in `rows`, sharing label-free work between folds and choices."""

    def __init__(
        self,
        graph: Graph,
        rows: np.ndarray,
        describer: NodeDescriber,
        spreading: Spreading,
        device: torch.device,
    ) -> None:
        self.graph, self.rows, self.describer = graph, rows, describer
        self.spreading, self.device = spreading, device
        self._kept: dict[Any, Any] = {}
        self._spread: dict[tuple[Choice, Relations], Tensor] = {}

    def batch(self, choice: Choice, relations: Relations, rows: np.ndarray) -> Batch:
        """`rows` are among those given at the start."""
        features, stan, series = self.parts(choice, relations)
        if series is None and stan is None:
            return Batch(self._on_device(features[rows]))
        if self.spreading.propagate != "first":
            variant = (choice.alpha, relations) if self._reads_diagrams else None
            key = "whole", choice.structure, variant
            whole = once(self._kept, key, lambda: self._on_device(features))
            return Batch(whole, series, stan, torch.tensor(rows, device=self.device))

        # Spreading the inputs needs no weights, so it is done once, not in every epoch.
        def spread() -> Tensor:
            modules = nn.Sequential(*(part for part in (stan, series) if part is not None))
            found = torch.empty(
                len(self.rows), features.shape[1], dtype=torch.float32, device=self.device
            )
            for start in range(0, features.shape[1], COLUMNS_AT_ONCE):
                block = features[:, start : start + COLUMNS_AT_ONCE]
                dense = block.toarray() if sparse.issparse(block) else block
                found[:, start : start + COLUMNS_AT_ONCE] = modules(self._on_device(dense))[
                    self.rows
                ]
            return found

        found = once(self._spread, (choice, relations), spread)
        return Batch(found if rows is self.rows else found[np.searchsorted(self.rows, rows)])

    def parts(self, choice: Choice, relations: Relations) -> tuple[Any, Any, Any]:
        """All nodes' features, then the STAN and the series that spread them, if any."""
        features, stan = self.features(choice.structure), self._stan(choice, relations)
        if self._reads_diagrams:
            features, stan = _side_by_side(features, _neighbours_shapes(relations, stan)), None
        return features, stan, self._series(choice, relations)

    def widened(self) -> NodeInputs:
        """Serve all nodes from now on."""
        self.rows = np.arange(self.graph.n_nodes)
        self._spread.clear()
        return self

    @property
    def _reads_diagrams(self) -> bool:
        return self.spreading.stan_reads == "diagrams"

    def _on_device(self, features: Any) -> Tensor | SparseMatrix:
        ready = SparseMatrix(features) if sparse.issparse(features) else torch.from_numpy(features)
        return ready.to(self.device)

    def features(self, structure: bool) -> Any:
        return self._with_structure if structure else self._attributes

    @shared_property
    def _attributes(self) -> Any:
        return self.describer.attributes(self.graph)

    @shared_property
    def _with_structure(self) -> Any:
        def make() -> Any:
            structure = self.describer.structure(self.graph, self._attributes)
            return _side_by_side(self._attributes, structure)

        if self.describer.flow_encoder is None:  # this call fits it
            return make()
        return reused(lambda: (self.graph.fingerprint, repr(self.describer)), make)

    def _series(self, choice: Choice, relations: Relations) -> nn.Module | None:
        fixed = self.spreading
        if choice.mu == 0 or fixed.depth == 0:
            return None
        rewires = choice.add is not None or choice.drop is not None

        def make_laplacian() -> nn.Module:
            edges = (
                relations.rewired(choice.add, choice.drop) if rewires else self.graph.symmetrised
            )
            return GeneralisedLaplacian(edges, fixed.sigma, fixed.rho, choice.shape_weight).to(
                self.device
            )

        key = (choice.add, choice.shape_weight, choice.drop, relations) if rewires else "plain"
        return TruncatedSeries(
            once(self._kept, key, make_laplacian), choice.mu, fixed.depth, normalised=True
        )

    def _stan(self, choice: Choice, relations: Relations) -> STAN | None:
        iterations = self.spreading.iterations
        if choice.alpha == 0 or iterations == 0:
            return None
        return once(
            self._kept,
            ("stan", choice.alpha, relations),
            lambda: STAN(
                relations.neighbour_distances, choice.alpha, iterations, normalised=True
            ).to(self.device),
        )


def _side_by_side(features: Any, columns: np.ndarray) -> Any:
    if not sparse.issparse(features):
        return np.hstack([features, columns])
    # Rows of words have unit length; the other columns get the same in all.
    columns /= np.sqrt(columns.shape[1])
    return sparse.hstack([features, sparse.csr_array(columns)], format="csr")


def _neighbours_shapes(relations: Relations, stan: STAN | None) -> np.ndarray:
    """STN: STAN's weighted sum over the neighbours' diagram vectors, in place of their features."""
    vectors = np.arcsinh(diagram_columns(relations.diagrams).to_numpy(np.float32))
    if stan is None:
        return np.zeros_like(vectors)
    return (
        stan.alpha
        * stan.average(torch.tensor(vectors, device=stan.average.values.device)).cpu().numpy()
    )
