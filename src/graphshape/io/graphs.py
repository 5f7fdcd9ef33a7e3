"""Many graphs, their nodes' attributes and their labels, from files."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from graphshape.graph import GraphSet
from graphshape.graph.columns import find_columns, has_columns, id_columns, named_columns
from graphshape.graph.edge_table import EdgeTable
from graphshape.graph.graphset import graph_columns
from graphshape.graph.headers import is_unnamed, plain_name
from graphshape.graph.ids import Columns, as_index, known_labels
from graphshape.graph.tables import NodeColumns, NodeTable, node_columns, node_table
from graphshape.io.cells import check_id_spellings
from graphshape.io.members import MEMBER, has_members, open_members, stack_members, without_suffix
from graphshape.io.networks import is_network
from graphshape.io.options import EDGE_ROLES, ReadOptions
from graphshape.io.rates import with_rates
from graphshape.io.roles import fitted_name, typed_edges, typed_nodes
from graphshape.io.sources import (
    Source,
    in_memory,
    is_path,
    name_of,
    one_or_many,
    read_node_table,
    read_table,
)
from graphshape.io.table import Table, about
from graphshape.io.tudataset import is_tudataset, read_tudataset
from graphshape.io.typed import text_of
from graphshape.runtime.errors import InputError, listed
from graphshape.runtime.progress import note, step


def read_graphs(
    edges: Source,
    graph: Columns | None = None,
    labels: Source = None,
    label: str | None = None,
    *,
    nodes: Source = None,
    source: Columns | None = None,
    target: Columns | None = None,
    weight: Columns | None = None,
    time: str | None = None,
    edge_features: Columns | None = None,
    debit: str | None = None,
    credit: str | None = None,
    currency: str | None = None,
    rates: Source = None,
    bipartite: bool = False,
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
    arguments = dict(locals())
    del arguments["edges"], arguments["nodes"], arguments["labels"]
    return graphs_from(edges, nodes, labels, ReadOptions.given(**arguments))


def graphs_from(edges: Source, nodes: Source, labels: Source, options: ReadOptions) -> GraphSet:
    """As `read_graphs`. The resolved options are left in `union.extras["reading"]`."""
    if labels is None and options.label is not None:
        raise InputError("--label names a column of the label table. Pass --labels too.")
    edges, options = one_or_many(edges), with_rates(options)
    if is_network(edges):
        raise InputError(f"{edges}: This holds one graph. Split it with `graphshape cut` first.")
    keeps_types = in_memory(edges, nodes, labels)
    node_rows, label_rows = (
        None if path is None else read_node_table(path, options, keeps_types)
        for path in (nodes, labels)
    )
    is_of_nodes = node_rows is not None and has_columns(node_rows.cells, options.id)
    label_id = None if is_of_nodes else options.id
    options = replace(options, id=options.id if is_of_nodes else None)

    step(f"Reading {(name := name_of(edges))}")
    data: GraphSet | Table
    if has_members(edges):
        side_files = [path for path in (nodes, labels) if is_path(path)]
        with about(name), open_members(edges, side_files) as members:
            if not is_tudataset(members):
                data = stack_members(edges, members, options)
            elif nodes is not None or any(getattr(options, role) for role in EDGE_ROLES):
                raise InputError("A TUDataset takes neither --nodes nor names of edge columns.")
            else:
                is_undirected = bool(options.undirected)
                data = read_tudataset(members, options.features, options.ignore, is_undirected)
    else:
        data = read_table(edges, options.edge_names, options, keeps_types=keeps_types)

    if isinstance(data, Table):
        with about(name):
            graph = fitted_name(data, options, "graph")
            by_file = has_members(edges) and not has_columns(data.cells, graph)
            keys = [MEMBER] if by_file else graph_columns(data.cells, graph)
            options = options if by_file else replace(options, graph=keys)
            rows, options = typed_edges(data, options, keys)
        del data  # the text is larger than the graphs
        described = None
        if node_rows is not None:
            described, options = _described_nodes(node_rows, rows, options)
        with about(name if nodes is None else f"{name} and {name_of(nodes)}"):
            data = GraphSet.from_tables(rows, described, not options.undirected)
            check_id_spellings(data.node_ids.unique(), options)
            check_id_spellings(data.ids, options)
    data.union.extras["reading"] = replace(options, label=None).saved()
    if label_rows is None:
        return data
    with about(label_rows.name):
        roles = label_columns(label_rows.cells, options.graph, label_id, options.label)
        given = _graph_labels(label_rows, roles, options)
        return data.with_labels(_matched(given, data.ids, label_rows.name))


def _described_nodes(
    table: Table, edges: EdgeTable, options: ReadOptions
) -> tuple[NodeTable, ReadOptions]:
    with about(table.name):
        if (graph := fitted_name(table, options, "graph")) is None:
            keys = _unnamed_graph_key(table, edges, options)
        else:
            keys = _graph_key(table.cells, graph) if has_columns(table.cells, graph) else []
        id = fitted_name(table, options, "id")
        roles = node_columns(table.cells, id, None, options.features, options.ignore, keys)
        rows = edges.with_sided_ids(typed_nodes(table, roles, options, keys), roles)
        described = node_table(rows, roles, keys)
    used = described.features.columns
    note(f"{table.name}: id {listed([*keys, *roles.id])}; features {listed(used) or 'none'}.")
    conventions = {**table.conventions, **options.conventions}
    return described, replace(options, id=roles.id, conventions=conventions)


def _unnamed_graph_key(table: Table, edges: EdgeTable, options: ReadOptions) -> list[Any]:
    """Find a node table's graph column; `case` or `group` counts only if the edges agree."""
    keys = find_columns(table.cells, "graph", None)
    if not keys or plain_name(keys[0]).startswith("graph"):
        return keys
    assert edges.graph is not None
    graphs = text_of(table.cells[keys[0]])
    if not graphs.isin(edges.graph).any():
        return []
    ids = text_of(table.cells[id_columns(table.cells, options.id, keys)[0]])
    ends = pd.concat([edges.source, edges.target])
    linked = pd.MultiIndex.from_arrays([pd.concat([edges.graph] * 2), ends])
    if not pd.MultiIndex.from_arrays([graphs, ids])[ids.isin(ends)].isin(linked).all():
        raise InputError(
            f"{listed(keys)} may name each node's graph, or be an attribute. Pass --graph "
            f"{listed(keys)} if it names graphs, or else rename it."
        )
    return keys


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
    keys = named_columns(cells, id, "id") or _graph_key(cells, graph, column)
    keys = keys or id_columns(cells, None, column)
    return NodeColumns(keys, column[0], [], True)


def _graph_labels(table: Table, roles: NodeColumns, options: ReadOptions) -> pd.Series:
    used = [*roles.id, roles.label]
    unused = [name for name in table.cells if name not in used and not is_unnamed(name)]
    note(
        f"{table.name}: graph {listed(roles.id)}; label {listed(used[-1:])}"
        + (f"; not features {listed(unused)}." if unused else ".")
    )
    return node_table(typed_nodes(table, roles, options), roles).labels


def graph_names(given: pd.Index, ids: pd.Index) -> pd.Index:
    """Match names to the graphs' `ids`, dropping the suffix where a graph is named by its file."""
    present = set(ids)
    return as_index(
        [
            name if name in present or not isinstance(name, str) else without_suffix(name)
            for name in given
        ]
    )


def _matched(labels: pd.Series, ids: pd.Index, name: str) -> pd.Series:
    """Keep the labels of the graphs in `ids`, and report the others."""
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
