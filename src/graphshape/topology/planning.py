"""Choosing how far neighbourhoods may reach, from a sample, before computing them all."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from graphshape.graph import Graph
from graphshape.topology.ego import diagrams_at
from graphshape.topology.filtrations import BY_EDGE, Filtration
from graphshape.topology.neighbourhoods import Skeleton, measure, reach, skeleton_of

USUAL_HOPS = 2
CAPS = (None, 4096, 1024, 512, 256, 128, 64, 32, 16)
SAMPLED_CENTRES = 256
EDGE_READS = 20_000_000  # for all neighbourhoods together, or, if that is more,
EDGE_READS_PER_EDGE = 30
TRIANGLE_COST = 0.1  # in edge reads, per edge and per neighbour of one of its ends
LARGEST_MEAN_SIZE_TO_MATCH = 1024
MATCHING_STEPS = 200_000_000  # for all pairs of diagrams together, or, if that is more,
MATCHING_STEPS_PER_PAIR = 100
ALIGNMENT_DISCOUNT = 8  # diagrams with equal births are matched this much faster


@dataclass(frozen=True)
class Reach:
    hops: int
    max_size: int | None

    def __str__(self) -> str:
        size = "whole" if self.max_size is None else f"cut at {self.max_size:,} nodes"
        return f"{self.hops}-hop neighbourhoods, {size}"


def plan_reach(
    graph: Graph,
    hops: int | Literal["auto"] = "auto",
    max_size: int | Literal["auto"] | None = "auto",
    *,
    matching: tuple[Filtration, int, int] | None = None,
) -> Reach:
    """Choose the widest neighbourhoods whose cost is linear in the graph. Only "auto" is changed.

    `matching` holds a filtration, a dimension, and how many pairs of those diagrams will be
    compared, so that this cost counts too.
    """
    radius = USUAL_HOPS if hops == "auto" else hops
    if max_size != "auto":
        reach(graph, radius, max_size)
        return Reach(radius, max_size)
    skeleton, degrees = skeleton_of(graph), np.diff(graph.symmetrised.indptr)
    # Even steps through the nodes in order of degree meet hubs and leaves in proportion.
    count = min(SAMPLED_CENTRES, graph.n_nodes)
    steps = ((np.arange(count) + 0.5) * graph.n_nodes / count).astype(np.int64)
    centres = np.argsort(degrees, kind="stable")[steps]
    allowed_reads = max(EDGE_READS, EDGE_READS_PER_EDGE * degrees.sum() / 2) / graph.n_nodes
    for cap in CAPS:
        limits = reach(graph, radius, cap)
        sizes, reads = measure(skeleton, centres, *limits).mean(axis=0)
        reads *= 1 + TRIANGLE_COST * reads / sizes  # each edge is checked for triangles
        # A sample can miss the one hub whose own neighbourhood is too large to match.
        too_large = matching and (
            sizes > LARGEST_MEAN_SIZE_TO_MATCH or (cap is None and degrees.max() > 4096)
        )
        if reads > allowed_reads or too_large:
            continue
        if matching is None or _cheap_to_match(skeleton, centres, limits, *matching):
            break
    if hops == "auto" and cap is not None and np.median(degrees) >= cap:
        radius = 1
    return Reach(radius, cap)


def _cheap_to_match(
    skeleton: Skeleton,
    centres: np.ndarray,
    limits: tuple[int, int],
    filtration: Filtration,
    dimension: int,
    pairs: int,
) -> bool:
    sample = diagrams_at(skeleton, centres, *limits, filtration, min(dimension, 1), n_jobs=1)
    steps = np.mean(np.diff(sample.offsets)[sample.shapes] ** 2)
    if filtration.kind == BY_EDGE and dimension == 0:
        steps /= ALIGNMENT_DISCOUNT
    return bool(steps <= max(MATCHING_STEPS_PER_PAIR, MATCHING_STEPS / pairs))
