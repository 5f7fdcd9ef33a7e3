"""The TUDataset layout (Morris et al., 2020): a list of edges, and a line per node or graph."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv as arrow_csv
from scipy import sparse

from graphshape.graph import Graph, GraphSet
from graphshape.graph.columns import named_columns
from graphshape.graph.ids import Columns
from graphshape.io.members import Members
from graphshape.runtime.errors import InputError, listed, quoted
from graphshape.runtime.ragged import offsets_of

INDICATOR = "graph_indicator.txt"


def is_tudataset(members: Members) -> bool:
    return any(name.endswith("_" + INDICATOR) for name in members)


def read_tudataset(
    members: Members, features: Columns | None, ignore: Columns | None, undirected: bool
) -> GraphSet:
    """Graphs and nodes keep their numbers, as text. Repeated lines are one edge.

    The node columns are `label` (a category; `label_2` and on if there are more) and
    `attribute`, `attribute_2` and so on. A set whose edges all run both ways is undirected.
    """
    prefixes = [name.removesuffix(INDICATOR) for name in members if name.endswith(INDICATOR)]
    if len(prefixes) > 1:
        raise InputError(f"It holds several data sets: {listed(prefixes)}. Point to one.")
    prefix = prefixes[0]
    owners = _numbers(members, prefix + INDICATOR, "int32").iloc[:, 0].to_numpy()
    numbers, owners = np.unique(owners, return_inverse=True)
    order = np.argsort(owners, kind="stable")
    ends = _numbers(members, prefix + "A.txt", "int32").to_numpy().T - 1
    if len(ends) != 2 or ends.min() < 0 or ends.max() >= len(owners):
        raise InputError(f"{prefix}A.txt: Each line needs two nodes from 1 to {len(owners):,}.")
    if len(crossing := np.flatnonzero(owners[ends[0]] != owners[ends[1]])):
        raise InputError(f"{prefix}A.txt: Line {crossing[0] + 1:,} joins two different graphs.")
    places = np.argsort(order).astype(np.int32)
    marks = np.ones(ends.shape[1], dtype=bool), tuple(places[ends])
    adjacency = sparse.csr_array(marks, shape=(len(owners), len(owners)))
    if undirected:
        adjacency = adjacency + adjacency.T
    directed = (adjacency != adjacency.T).nnz > 0

    table = pd.DataFrame(index=range(len(owners)))
    for kind, dtype in (("label", "int64"), ("attribute", "float64")):
        if (name := f"{prefix}node_{kind}s.txt") in members:
            values = _numbers(members, name, dtype, len(owners))
            values.columns = [kind] + [f"{kind}_{n + 1}" for n in range(1, values.shape[1])]
            table = table.join(values.astype(str) if kind == "label" else values)
    kept = table.columns if features is None else named_columns(table, features, "features")
    table = table[[name for name in kept if name not in named_columns(table, ignore, "ignore")]]

    ids, labels = pd.Index(numbers).astype(str), None
    if (name := prefix + "graph_labels.txt") in members:
        lines = _numbers(members, name, "int64", numbers[-1]).iloc[:, 0]
        labels = lines.iloc[numbers - 1].astype(str).set_axis(ids)
    table = table.iloc[order].reset_index(drop=True)
    union = Graph(adjacency if directed else sparse.triu(adjacency), table, directed=directed)
    node_ids = pd.Index(order + 1).astype(str)
    return GraphSet.from_union(union, offsets_of(np.bincount(owners)), node_ids, ids, labels)


def _numbers(members: Members, name: str, dtype: str, lines: int | None = None) -> pd.DataFrame:
    if name not in members:
        raise InputError(f"{name} is missing from this TUDataset.")
    data = members[name]()
    names = [str(place) for place in range(data[: data.find(b"\n") + 1 or None].count(b",") + 1)]
    try:
        table = arrow_csv.read_csv(
            pa.BufferReader(data),
            arrow_csv.ReadOptions(column_names=names),
            convert_options=arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.from_numpy_dtype(dtype)), null_values=[]
            ),
        )
    except pa.ArrowInvalid as error:
        raise InputError(f"{name}: This is not a list of numbers ({quoted(error)}).") from None
    if lines is not None and len(table) != lines:
        raise InputError(f"{name}: It has {len(table):,} lines where {lines:,} are needed.")
    return table.to_pandas()
