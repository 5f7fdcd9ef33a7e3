"""Each kind of member's account of its own opinion.

The blend's log odds are a weighted sum of its members', so their accounts add up. Trees give
Shapley values; networks and linear members, gradient times input.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import singledispatch
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import nn

from graphshape.features.columns import Column, Columns
from graphshape.features.encoding import Encoder, TableEncoder
from graphshape.features.nodes import NodeDescriber, edge_feature_names
from graphshape.models.blend.assignment import Assignment
from graphshape.models.blend.members import UNKNOWN, Network, Shares
from graphshape.models.blend.propagation import Propagation
from graphshape.models.blend.selftraining import SHARPNESS, SMOOTHING_STEPS, Prototypes, Student
from graphshape.models.blend.spreading import STEPS, Spreading, spread
from graphshape.models.blend.trees import Trees
from graphshape.models.blend.weights import opinion
from graphshape.models.explain.effects import Effects
from graphshape.models.sagcn import SAGCN
from graphshape.models.trignn import TRIGNN

MOST_SOURCES = 128  # nodes whose features are traced, of all that reach a row
CELLS_PER_BATCH = 2**24
AS_FLOW_NAMES = {
    "degree": "out_amount",
    "inflow": "in_amount",
    "outflow": "out_amount",
    "neighbours": "degree",
}
Source = tuple[Effects, np.ndarray, np.ndarray]  # a case, the nodes that reach it, their weights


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
    table = scene.table(member.source, _rows(cases), known).whole()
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
    reach = _spreader(scene.view("edges"), 2 * STEPS, known != UNKNOWN)
    traced = [case for case in cases if case.needs_nodes and member.view]
    for case, nodes, weights in _sources(reach, traced, len(known)):
        votes = weights * case.direction[known[nodes]] * (nodes != case.row)
        if votes.any():
            case.add_nodes(nodes, abs(case.columns[place]) * votes / np.abs(votes).sum())


@account.register
def _(
    member: Propagation, scene: Any, known: np.ndarray, cases: list[Effects], factor: float
) -> None:
    reach = _spreader(scene.view(member.view), STEPS) if member.view else None
    names = attribute_columns(scene.profile.attribute_encoder)
    for source in _sources(reach, cases, len(known)):
        _through(member.network, scene.unit_attributes, names, source, factor)


@account.register
def _(member: Student, scene: Any, known: np.ndarray, cases: list[Effects], factor: float) -> None:
    names, slopes = attribute_columns(scene.profile.attribute_encoder), torch.tensor(member.slopes)
    for source in _sources(_spreader(scene.view("edges"), SMOOTHING_STEPS), cases, len(known)):
        _through(lambda x: x @ slopes.to(x), scene.unit_attributes, names, source, factor)


@account.register
def _(
    member: Prototypes, scene: Any, known: np.ndarray, cases: list[Effects], factor: float
) -> None:
    topics, names = scene.profile.topics, attribute_columns(scene.profile.attribute_encoder)
    slopes = torch.tensor(SHARPNESS / 2 * topics.components.T @ member.centres.T)
    for source in _sources(_spreader(scene.view("edges"), SMOOTHING_STEPS), cases, len(known)):
        _through(lambda x: x @ slopes.to(x), scene.unit_attributes, names, source, factor)


@account.register
def _(member: Network, scene: Any, known: np.ndarray, cases: list[Effects], factor: float) -> None:
    own = [replace(case, direction=case.direction[member.columns]) for case in cases]
    estimator = member.on(scene)
    (_sa_gcn if isinstance(estimator, SAGCN) else _tri_gnn)(estimator, scene.data, own, factor)


def attribute_columns(encoder: Encoder | None) -> list[Column]:
    if encoder is None:
        return []
    if isinstance(encoder, TableEncoder):
        return Columns.encoded("attribute", encoder, np.empty(0)).columns
    return [Column("attribute", str(name)) for name in encoder.names or range(encoder.width)]


def _rows(cases: list[Effects]) -> np.ndarray:
    return np.array([case.row for case in cases])


def _margins(member: Any, scene: Any, known: np.ndarray, cases: list[Effects]) -> np.ndarray:
    found = opinion(member.probabilities(scene, _rows(cases), known))
    return np.vecdot(found, np.array([case.direction for case in cases]))


def _spreader(
    view: sparse.csr_array, steps: int, only: np.ndarray | None = None
) -> Callable[[np.ndarray], np.ndarray]:
    def reach(marks: np.ndarray) -> np.ndarray:
        found = spread(view, marks, steps) * (1 if only is None else only[:, None])
        return found / np.maximum(found.sum(axis=0), 1e-30)

    return reach


def _sources(
    reach: Callable[[np.ndarray], np.ndarray] | None, cases: list[Effects], n_nodes: int
) -> Iterator[Source]:
    """`reach` maps (n, k) marks of rows to the weight with which each node arrives there."""
    size = max(1, CELLS_PER_BATCH // n_nodes)
    for batch in (cases[start : start + size] for start in range(0, len(cases), size)):
        if reach is None:
            yield from ((case, np.array([case.row]), np.ones(1, np.float32)) for case in batch)
            continue
        marks = (np.arange(n_nodes)[:, None] == _rows(batch)).astype(np.float32)
        for case, weights in zip(batch, reach(marks).T, strict=True):
            nodes = np.argpartition(-weights, min(MOST_SOURCES, n_nodes - 1))[:MOST_SOURCES]
            yield case, nodes[weights[nodes] > 0], weights[nodes[weights[nodes] > 0]]


def _through(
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


def _tri_gnn(model: TRIGNN, graph: Any, cases: list[Effects], factor: float) -> None:
    inputs, relations = model.inputs_for(graph)
    for member, related in zip(model.members_, relations, strict=True):
        features, *modules = inputs.parts(member.choice, related)
        spreaders = [module for module in modules if module is not None]
        names = attribute_columns(model.describer_.attribute_encoder)
        names += _structure_columns(model.describer_, names) if member.choice.structure else []
        names += [Column("pattern", "neighbours' shapes")] * (features.shape[1] - len(names))

        def reach(marks: np.ndarray, spreaders: list[nn.Module] = spreaders) -> np.ndarray:
            values = torch.zeros(marks.shape, device=inputs.device, requires_grad=True)
            arrived = nn.Sequential(*spreaders)(values)
            return (
                torch.autograd.grad(arrived, values, torch.tensor(marks).to(values))[0]
                .cpu()
                .numpy()
            )

        share = factor * member.score_factor / len(model.members_)
        for source in _sources(reach if spreaders else None, cases, graph.n_nodes):
            _through(
                member.network,
                features,
                names,
                source,
                share,
                model.spreading_.propagate == "first",
            )


def _structure_columns(describer: NodeDescriber, attributes: list[Column]) -> list[Column]:
    """The names of `describer.structure`'s columns."""
    assert describer.flow_encoder and describer.shape_encoder
    own = Columns.encoded("flow", describer.flow_encoder, np.empty(0)).columns
    own += [Column("flow", name) for name in edge_feature_names(describer.edge_encoder)]
    shared = own + attributes * isinstance(describer.attribute_encoder, TableEncoder)
    sides = ("receivers", "senders") if describer.directed else ("neighbours",)
    means = [replace(column, summary="mean", over=side) for side in sides for column in shared]
    shapes = Columns.encoded("shape", describer.shape_encoder, np.empty(0)).columns
    return [*own, *shapes, *means, Column("constant", "")]


def _sa_gcn(model: SAGCN, graphs: Any, cases: list[Effects], factor: float) -> None:
    fields, aligned = model.fields_of(graphs[_rows(cases)])
    names = [
        Column("flow", AS_FLOW_NAMES.get(name, name), says, "mean", "nodes")
        for name, says in model.encoder_.nodes.sources
    ]
    names += [
        Column("attribute", str(name), says, "mean", "nodes")
        for name, says in model.encoder_.attributes.sources
    ]
    names += [
        Column("pattern", "layout" if name.startswith("spectral") else "fields")
        for name in aligned.member_channels
    ]
    batch = fields.batch(np.arange(len(cases)))
    values = batch.values.cpu().requires_grad_()
    on_cpu = type(batch)(values, batch.firsts.cpu(), batch.counts.cpu())
    directions = torch.tensor(np.array([case.direction for case in cases]), dtype=torch.float32)
    pairs = zip(model.networks_, model.score_factors_, strict=True)
    total = torch.stack([bold * network(on_cpu) * directions for network, bold in pairs]).sum()
    moved = (torch.autograd.grad(total, values)[0] * values).detach().sum(1).numpy()[:, :-1]
    for case, own in zip(cases, np.add.reduceat(moved, on_cpu.firsts.numpy()), strict=True):
        case.add_columns(names, factor / len(model.networks_) * own)
