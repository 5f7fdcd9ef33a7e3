"""Transforms for PyTorch Geometric, which this module needs."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from graphshape.features import NodeFeatures, rewired_edges
from graphshape.graph import Graph
from graphshape.runtime.errors import extra

BaseTransform: Any = extra("torch_geometric.transforms", "pyg").BaseTransform
Data: Any = extra("torch_geometric.data", "pyg").Data
Batch: Any = extra("torch_geometric.data", "pyg").Batch


def _structure_of(data: Any) -> Graph:
    graph = Graph.from_pyg(data)
    return Graph(graph.transfers.only_amounts(), None, range(graph.n_nodes), graph.directed)


def _graphs_in(data: Any) -> list[tuple[np.ndarray, Graph]]:
    """Each graph of a batch by itself, with its nodes' numbers in the batch."""
    if getattr(data, "batch", None) is None:
        whole = _structure_of(data)
        return [(np.arange(whole.n_nodes), whole)]
    graphs = []
    for number in data.batch.unique():
        nodes = (data.batch == number).nonzero()[:, 0]
        graphs.append((nodes.cpu().numpy(), _structure_of(_plain(data).subgraph(nodes))))
    return graphs


def _plain(data: Any) -> Any:
    kept = {name: data[name] for name in ("edge_index", "edge_weight", "amount") if name in data}
    is_directed = "directed" in data and bool(torch.as_tensor(data.directed).all())
    return Data(num_nodes=data.num_nodes, directed=is_directed, **kept)


class AddShapeFeatures(BaseTransform):
    """Appends each node's flow, cycle and persistence columns to `x`.

    They are given as the inverse hyperbolic sine, with 0 for none, so that every graph gets the
    same columns on one scale.
    """

    def forward(self, data: Any) -> Any:
        parts = [NodeFeatures().fit_transform(g).set_axis(nodes) for nodes, g in _graphs_in(data)]
        table = pd.concat(parts).sort_index()
        columns = torch.tensor(np.arcsinh(table.fillna(0).to_numpy()), dtype=torch.float32)
        columns = columns.to(data.edge_index.device)
        data.x = columns if data.x is None else torch.column_stack([data.x, columns])
        return data


class TIMRRewiring(BaseTransform):
    """Adds edges between nodes of like shape, both ways and of weight 1, and drops unlike pairs'.

    Arguments are as for `features.rewired_edges`. Other attributes of added edges are 0.
    """

    def __init__(
        self, add: float | None = 0.01, drop: float | None = 0.95, per_node: int | None = 10
    ) -> None:
        self.add, self.drop, self.per_node = add, drop, per_node

    def forward(self, data: Any) -> Any:
        if isinstance(data, Batch):
            # A batch remembers where each graph's edges lie, so it is put together anew.
            return Batch.from_data_list([self.forward(item) for item in data.to_data_list()])
        parts = []
        for nodes, graph in _graphs_in(data):
            rewired = rewired_edges(graph, self.add, self.drop, per_node=self.per_node)
            pairs = {end: nodes[rewired[end].to_numpy(np.int64)] for end in ("source", "target")}
            parts.append(rewired.assign(**pairs))
        changes = pd.concat(parts)
        added, dropped = (
            changes.loc[changes["change"] == change, ["source", "target"]].to_numpy(np.int64).T
            for change in ("added", "dropped")
        )
        ends, keys = np.sort(data.edge_index.cpu().numpy(), axis=0), [data.num_nodes, 1]
        stays = torch.tensor(~np.isin(keys @ ends, keys @ dropped), device=data.edge_index.device)
        new = torch.tensor(np.hstack([added, added[::-1]])).to(data.edge_index)
        for name in set(data.edge_attrs()) - {"edge_index"}:
            if isinstance(old := data[name], torch.Tensor):
                fill = old.new_full(
                    (new.shape[1], *old.shape[1:]), name in ("edge_weight", "amount")
                )
                data[name] = torch.cat([old[stays], fill])
        data.edge_index = torch.cat([data.edge_index[:, stays], new], dim=1)
        return data
