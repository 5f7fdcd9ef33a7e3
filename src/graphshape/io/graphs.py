"""Many graphs, their nodes' attributes and their labels, from files."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import pandas as pd

from graphshape.errors import InputError, listed
from graphshape.graph import GraphSet
from graphshape.graph.columns import (
    find_columns,
    first_free,
    has_columns,
    is_unnamed,
    named_columns,
)
from graphshape.graph.graphset import graph_columns
from graphshape.graph.ids import Columns, as_index, known_labels
from graphshape.graph.tables import NodeColumns, NodeTable, node_columns, node_table
from graphshape.io.cells import Spelling, check_id_case
from graphshape.io.members import MEMBER, has_members, open_members, stack_members, without_suffix
from graphshape.io.networks import is_network
from graphshape.io.roles import EdgeOptions, typed_edges, typed_nodes, wanted_names
from graphshape.io.sources import Source, in_memory, is_path, name_of, one_or_many, read_table
from graphshape.io.table import Table, about
from graphshape.io.tudataset import is_tudataset, read_tudataset
from graphshape.progress import note, step


def read_graphs(
    edges: Source,
    graph: Columns | None = None,
    labels: Source = None,
    label: str | None = None,
    *,
    nodes: Source = None,
    source: Columns | None = None,
    target: Columns | None = None,
    weight: str | None = None,
    time: str | None = None,
    edge_features: Columns | None = None,
    id: Columns | None = None,
    features: Columns | None = None,
    ignore: Columns | None = None,
    undirected: bool = False,
    id_case: str | None = None,
    encoding: str = "utf-8",
    decimal: str | None = None,
    date_order: str | None = None,
    categories: Mapping[str, list[str]] | None = None,
) -> GraphSet:
    """Read a set of graphs. Ids and labels are text; other options are as for `read_graph`.

    Args:
        edges: one long table, or a folder or zip with a table per graph, named by its id, or a
            folder or zip in the TUDataset layout, which brings its own labels.
        graph: the long table's column of graph ids.
        labels: a table with a row per graph. A label for an absent graph is named and skipped.
        label: its column of labels; an empty cell is unknown.
        nodes: attributes of nodes. If it has the graph column, a row describes a node in one
            graph, and else wherever the node occurs.
        id: the node table's column of node ids; if it has none of that name, the label table's
            column of graph ids.
    """
    if labels is None and label is not None:
        raise InputError("--label names a column of the label table. Pass --labels too.")
    spelling = Spelling(encoding, decimal, date_order, id_case, categories)
    options = EdgeOptions(source, target, weight, time, edge_features)
    wanted = wanted_names(graph, label, id, features, ignore)
    side_files = [path for path in (nodes, labels) if is_path(path)]
    edges = one_or_many(edges)
    if is_network(edges):
        raise InputError(f"{edges}: This holds one graph. Split it with `graphshape cut` first.")
    keeps_types = in_memory(edges, nodes, labels)
    read = partial(read_table, spelling=spelling, keeps_types=keeps_types)
    node_rows, label_rows = (
        None if path is None else read(path, wanted) for path in (nodes, labels)
    )
    node_id = id if node_rows is not None and has_columns(node_rows.cells, id) else None
    label_id = None if node_id is not None else id

    step(f"Reading {(name := name_of(edges))}")
    found: GraphSet | Table
    if has_members(edges):
        with about(name), open_members(edges, side_files) as members:
            if not is_tudataset(members):
                found = stack_members(edges, members, options.names, spelling)
            elif nodes is not None or any(options.names):
                raise InputError("A TUDataset takes neither --nodes nor names of edge columns.")
            else:
                found = read_tudataset(members, features, ignore, undirected)
    else:
        found = read(edges, [*options.names, *wanted_names(graph)])

    if isinstance(found, Table):
        with about(name):
            by_file = has_members(edges) and not has_columns(found.cells, graph)
            keys = [MEMBER] if by_file else graph_columns(found.cells, graph)
            graph = graph if by_file else keys
            rows, columns = typed_edges(found, options, spelling, keys)
        del found  # the text is larger than the graphs
        described = None
        if node_rows is not None:
            described = _described_nodes(node_rows, graph, node_id, features, ignore, spelling)
        with about(name if nodes is None else f"{name} and {name_of(nodes)}"):
            found = GraphSet.from_tables(rows, keys, columns, described, not undirected)
            check_id_case(found.node_ids.unique(), spelling)
            check_id_case(found.ids, spelling)
    if label_rows is None:
        return found
    with about(label_rows.name):
        given = _graph_labels(
            label_rows, label_columns(label_rows.cells, graph, label_id, label), spelling
        )
        return found.with_labels(_matched(given, found.ids, label_rows.name))


def _described_nodes(
    table: Table,
    graph: Columns | None,
    id: Columns | None,
    features: Columns | None,
    ignore: Columns | None,
    spelling: Spelling,
) -> NodeTable:
    with about(table.name):
        keys = (
            _graph_key(table.cells, graph)
            if graph is None or has_columns(table.cells, graph)
            else []
        )
        roles = node_columns(table.cells, id, None, features, ignore, keys)
        described = node_table(typed_nodes(table, roles, spelling, keys), roles, keys)
    used = described.features.columns
    note(f"{table.name}: id {listed([*keys, *roles.id])}; features {listed(used) or 'none'}.")
    return described


def _graph_key(cells: pd.DataFrame, graph: Columns | None, taken: Any = ()) -> list[Any]:
    return find_columns(cells, "graph", graph if has_columns(cells, graph) else None, taken)


def label_columns(
    cells: pd.DataFrame, graph: Columns | None, id: Columns | None, label: str | None
) -> NodeColumns:
    """The roles of a label table's columns."""
    column = find_columns(cells, "label", label)
    if len(column) != 1:
        raise InputError(
            f"Name one column of labels with --label, among {listed(cells.columns, 20)}."
        )
    keys = (
        named_columns(cells, id, "id")
        or _graph_key(cells, graph, column)
        or find_columns(cells, "id", None, column)
        or first_free(cells, "id", column)
    )
    return NodeColumns(keys, column[0], [], True)


def _graph_labels(table: Table, roles: NodeColumns, spelling: Spelling) -> pd.Series:
    used = [*roles.id, roles.label]
    unused = [name for name in table.cells if name not in used and not is_unnamed(name)]
    note(
        f"{table.name}: graph {listed(roles.id)}; label {listed(used[-1:])}"
        + (f"; not features {listed(unused)}." if unused else ".")
    )
    return node_table(typed_nodes(table, roles, spelling), roles).labels


def graph_names(given: pd.Index, ids: pd.Index) -> pd.Index:
    """A table may name a graph by its file, suffix and all."""
    present = set(ids)
    return as_index(
        [
            name if name in present or not isinstance(name, str) else without_suffix(name)
            for name in given
        ]
    )


def _matched(labels: pd.Series, ids: pd.Index, name: str) -> pd.Series:
    """The labels of graphs that exist."""
    names = graph_names(labels.index, ids)
    is_present = names.isin(ids)
    absent = labels.index[~is_present]
    if len(absent) and not is_present.any():
        raise InputError(
            f"None of its ids ({listed(absent, 3)}) is a graph's ({listed(ids, 3)}). Name the "
            "right column with --id, and check that both spell ids alike."
        )
    if len(absent):
        note(f"{name}: Skipped labels for graphs that are not there: {listed(absent)}.")
    return known_labels(labels.set_axis(names)[is_present])
