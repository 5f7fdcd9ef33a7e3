"""TRI-GNN's and SA-GCN's accounts of their opinions."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import nn

from graphshape.features.columns import Column, Columns
from graphshape.features.encoding import TableEncoder
from graphshape.features.nodes import NodeDescriber, edge_feature_names
from graphshape.models.explain.effects import Effects
from graphshape.models.explain.tracing import attribute_columns, rows_of, sources, through
from graphshape.models.sagcn import SAGCN
from graphshape.models.trignn import TRIGNN

AS_FLOW_NAMES = {
    "degree": "out_amount",
    "inflow": "in_amount",
    "outflow": "out_amount",
    "neighbours": "degree",
}


def trace_tri_gnn(model: TRIGNN, graph: Any, cases: list[Effects], factor: float) -> None:
    inputs, relations = model.inputs_for(graph)
    for member, related in zip(model.members_, relations, strict=True):
        features, *modules = inputs.parts(member.choice, related)
        spreaders = [module for module in modules if module is not None]
        names = attribute_columns(model.describer_.attribute_encoder)
        names += _structure_columns(model.describer_, names) if member.choice.structure else []
        names += [Column("pattern", "neighbours' shapes")] * (features.shape[1] - len(names))

        def reach(marks: np.ndarray, spreaders: list[nn.Module] = spreaders) -> np.ndarray:
            values = torch.zeros(
                marks.shape, dtype=torch.float32, device=inputs.device, requires_grad=True
            )
            arrived = nn.Sequential(*spreaders)(values)
            return (
                torch.autograd.grad(arrived, values, torch.tensor(marks).to(values))[0]
                .cpu()
                .numpy()
            )

        share = factor * member.score_factor / len(model.members_)
        for source in sources(reach if spreaders else None, cases, graph.n_nodes):
            through(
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


def trace_sa_gcn(model: SAGCN, graphs: Any, cases: list[Effects], factor: float) -> None:
    fields, aligned = model.fields_of(graphs[rows_of(cases)])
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
