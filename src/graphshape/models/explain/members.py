"""Each kind of member's account of its own opinion.

The blend's log odds are a weighted sum of its members', so their accounts add up. Trees give
Shapley values; networks and linear members, gradient times input.
"""

from dataclasses import replace
from functools import singledispatch
from typing import Any

import numpy as np
import torch
from scipy import sparse

from graphshape.features.columns import Column
from graphshape.models.blend.assignment import Assignment
from graphshape.models.blend.members import UNKNOWN, Network, Shares
from graphshape.models.blend.propagation import Propagation
from graphshape.models.blend.selftraining import SHARPNESS, SMOOTHING_STEPS, Prototypes, Student
from graphshape.models.blend.spreading import STEPS, Spreading
from graphshape.models.blend.trees import Trees
from graphshape.models.blend.weights import opinion
from graphshape.models.explain.effects import Effects
from graphshape.models.explain.networks import trace_sa_gcn, trace_tri_gnn
from graphshape.models.explain.tracing import attribute_columns, rows_of, sources, spreader, through
from graphshape.models.sagcn import SAGCN


@singledispatch
def account(
    member: Any, scene: Any, known: np.ndarray, cases: list[Effects], factor: float
) -> None:
    """Add the member's effects, times `factor`, to each case."""
    raise NotImplementedError(type(member))


@account.register
def _(member: Shares, scene: Any, known: np.ndarray, cases: list[Effects], factor: float) -> None:
    """The same for every row, so no reason for any."""


@account.register
def _(member: Trees, scene: Any, known: np.ndarray, cases: list[Effects], factor: float) -> None:
    table = scene.table(member.source, rows_of(cases), known).whole()
    if member.source == "attributes":
        names = attribute_columns(scene.profile.attribute_encoder)
    else:
        names = scene.columns.columns
        names = names + (
            scene.label_columns(len(cases[0].direction)) if len(names) < table.shape[1] else []
        )
    found = member.contributions(table.toarray() if sparse.issparse(table) else table)
    for case, own in zip(cases, found, strict=True):
        case.add_columns(names, factor * case.direction @ own)


@account.register
def _(
    member: Assignment, scene: Any, known: np.ndarray, cases: list[Effects], factor: float
) -> None:
    for case, margin in zip(cases, _margins(member, scene, known, cases), strict=True):
        case.columns[Column("pattern", "links")] += factor * margin


@account.register
def _(
    member: Spreading, scene: Any, known: np.ndarray, cases: list[Effects], factor: float
) -> None:
    margins = factor * _margins(member, scene, known, cases)
    place = Column("label", "", over="surroundings" if member.view else "community")
    for case, margin in zip(cases, margins, strict=True):
        case.columns[place] += margin
    reach = spreader(scene.view("edges"), 2 * STEPS, known != UNKNOWN)
    traced = [case for case in cases if case.needs_nodes and member.view]
    for case, nodes, weights in sources(reach, traced, len(known)):
        votes = weights * case.direction[known[nodes]] * (nodes != case.row)
        if votes.any():
            case.add_nodes(nodes, abs(case.columns[place]) * votes / np.abs(votes).sum())


@account.register
def _(
    member: Propagation, scene: Any, known: np.ndarray, cases: list[Effects], factor: float
) -> None:
    reach = spreader(scene.view(member.view), STEPS) if member.view else None
    names = attribute_columns(scene.profile.attribute_encoder)
    for source in sources(reach, cases, len(known)):
        through(member.network, scene.unit_attributes, names, source, factor)


@account.register
def _(
    member: Student | Prototypes, scene: Any, known: np.ndarray, cases: list[Effects], factor: float
) -> None:
    names = attribute_columns(scene.profile.attribute_encoder)
    slopes = torch.tensor(
        member.slopes
        if isinstance(member, Student)
        else SHARPNESS / 2 * scene.profile.topics.components.T @ member.centres.T
    )
    for source in sources(spreader(scene.view("edges"), SMOOTHING_STEPS), cases, len(known)):
        through(lambda x: x @ slopes.to(x), scene.unit_attributes, names, source, factor)


@account.register
def _(member: Network, scene: Any, known: np.ndarray, cases: list[Effects], factor: float) -> None:
    own = [replace(case, direction=case.direction[member.columns]) for case in cases]
    estimator = member.on(scene)
    (trace_sa_gcn if isinstance(estimator, SAGCN) else trace_tri_gnn)(
        estimator, scene.data, own, factor
    )


def _margins(member: Any, scene: Any, known: np.ndarray, cases: list[Effects]) -> np.ndarray:
    found = opinion(member.probabilities(scene, rows_of(cases), known))
    return np.vecdot(found, np.array([case.direction for case in cases]))
