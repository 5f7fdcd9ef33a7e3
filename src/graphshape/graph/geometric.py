"""Graphs to and from PyTorch Geometric."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from graphshape.graph.ids import several_labels
from graphshape.graph.protocol import GraphLike
from graphshape.graph.tables import as_numbers, as_table
from graphshape.graph.text import memo_columns, text_columns
from graphshape.graph.transfers import Transfers
from graphshape.runtime.errors import InputError, extra

PYG_FIELDS = {"x", "edge_index", "edge_weight", "amount", "edge_attr", "edge_time", "num_nodes"}
PYG_FIELDS |= {"ids", "directed", "feature_names"}


def from_pyg[G: GraphLike](make: Callable[..., G], data: Any) -> G:
    def field(name: str) -> Any:
        value = data[name].detach().cpu() if name in data else None
        return None if value is None else value.to_dense().numpy()

    if hasattr(data, "node_types"):
        raise InputError(
            "This graph has several kinds of node or edge. Join them with data.to_homogeneous()."
        )
    if "edge_index" not in data:
        raise InputError("The PyTorch Geometric graph has no edge_index.")
    source, target = field("edge_index").astype(np.int32)
    amount, time, columns = field("edge_weight"), field("edge_time"), field("edge_attr")
    # `amount` has the digits that `edge_weight` lacks, unless that has been changed since.
    if (
        amount is not None
        and "amount" in data
        and np.array_equal(field("amount").astype(amount.dtype), amount)
    ):
        amount = field("amount")
    amount = np.ones(len(source)) if amount is None else amount.astype(np.float64).ravel()
    table = None if columns is None else pd.DataFrame(columns)
    rows = Transfers(
        source, target, amount, None if time is None else time.astype(np.float64), table
    )
    rows = rows.in_standard_order(True)
    mirrored = rows.between(rows.target, rows.source).in_standard_order(True)
    is_mutual = (
        make(rows, None, range(data.num_nodes)).fingerprint
        == make(mirrored, None, range(data.num_nodes)).fingerprint
    )
    directed = not is_mutual or ("directed" in data and data.directed is True)
    features, ids = (
        field("x"),
        data.ids if "ids" in data and len(data.ids) == data.num_nodes else range(data.num_nodes),
    )
    if (
        features is not None
        and "feature_names" in data
        and len(data.feature_names) == features.shape[1]
    ):
        features = pd.DataFrame(features, columns=data.feature_names)
    graph = make(
        rows if directed else rows.take(rows.source <= rows.target), features, ids, directed
    )
    y = field("y")
    if y is not None and y.size == graph.n_nodes and y.dtype.kind in "iub":
        codes = pd.Series(y.ravel(), graph.ids)
        mask = field("train_mask")
        codes = codes[(codes >= 0) & (True if mask is None else mask.reshape(len(codes), -1)[:, 0])]
        graph.labels = codes.map(dict(enumerate(data.classes))) if "classes" in data else codes
    others = {key: data[key] for key in set(data.keys()) - PYG_FIELDS}
    graph.extras["pyg"] = {
        key: attribute
        for key, attribute in others.items()
        if not data.is_edge_attr(key) or data.is_node_attr(key)
    }
    return graph


def check_one_target(graph: GraphLike, n_rows: int) -> None:
    """Raise if PyG's `y` has several targets for each of `n_rows` rows, or holds floats."""
    if (y := graph.extras.get("pyg", {}).get("y")) is None:
        return
    if y.numel() > n_rows and (len(y) == n_rows or n_rows == 1):
        raise several_labels(f"y of shape {tuple(y.shape)}")
    if y.is_floating_point():
        raise InputError(
            "y holds floats, and regression is not offered. For classes, use y.long()."
        )


def to_pyg(graph: GraphLike) -> Any:
    rows, torch = graph.arcs, extra("torch", "pyg")
    data = extra("torch_geometric.data", "pyg").Data(
        num_nodes=graph.n_nodes, directed=graph.directed
    )
    data.edge_index = torch.tensor(np.array([rows.source, rows.target]), dtype=torch.long)
    data.edge_weight, data.amount = (
        torch.tensor(rows.amount, dtype=torch.float32),
        torch.tensor(rows.amount),
    )
    data.ids = graph.ids.tolist()
    if rows.time is not None:
        data.edge_time = torch.tensor(rows.time)
    if rows.features is not None:
        table = as_numbers(rows.features.drop(columns=memo_columns(rows.features)))
        data.edge_attr = torch.tensor(table.to_numpy(np.float32)) if table.shape[1] else None
    if graph.features is not None:
        table = as_numbers(as_table(graph.features).drop(columns=text_columns(graph.features)))
        data.x = torch.tensor(table.to_numpy(np.float32)) if table.shape[1] else None
        if isinstance(graph.features, pd.DataFrame):
            data.feature_names = table.columns.tolist()
    if graph.labels is not None and "y" not in graph.extras.get("pyg", {}):
        codes, classes = pd.factorize(graph.labels.astype(object).reindex(graph.ids), sort=True)
        data.y, data.classes = torch.tensor(codes), classes.tolist()
    return data.update(graph.extras.get("pyg", {}))
