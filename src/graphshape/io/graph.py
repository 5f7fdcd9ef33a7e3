"""An edge table and a node table as one graph."""

from collections.abc import Mapping

from graphshape.errors import InputError, listed
from graphshape.graph import Graph
from graphshape.graph.ids import Columns, column_list
from graphshape.graph.tables import node_columns, node_table
from graphshape.io.cells import Spelling, check_id_case
from graphshape.io.roles import EdgeOptions, typed_edges, typed_nodes, wanted_names
from graphshape.io.table import FilePath, about, read_table
from graphshape.progress import note, step


def read_graph(
    edges: FilePath,
    nodes: FilePath | None = None,
    label: str | None = None,
    *,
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
) -> Graph:
    """Read a graph from CSV files, plain or gzipped. Ids and labels are text.

    Args:
        edges: a row per transfer.
        nodes: a row per node, for any of the nodes. Its other columns become features.
        label: the column of `nodes` that becomes `graph.labels`; an empty cell is unknown.
        source, target, weight, time, id: columns, if their names are not the usual ones. An id
            may span several. An empty name for `weight` or `time` uses none.
        edge_features: further columns of `edges` to keep.
        features, ignore: the columns of `nodes` to use, or to leave out.
        id_case: "keep" or "fold" for ids that differ only in letter case.
        decimal, date_order: "point" or "comma", and "day-first" or "month-first", where a
            column does not settle it.
        categories: by column, values that a model knows. Such a column is read as text.
    """
    spelling = Spelling(encoding, decimal, date_order, id_case, categories)
    options = EdgeOptions(source, target, weight, time, edge_features)
    step(f"Reading {edges}")
    table = read_table(edges, options.names, encoding)
    with about(edges):
        rows, columns = typed_edges(table, options, spelling)
    described = None
    if nodes is not None:
        table = read_table(nodes, wanted_names(id, label, features, ignore), encoding)
        with about(nodes):
            roles = node_columns(table.cells, id, label, features, ignore)
            described = node_table(typed_nodes(table, roles, spelling), roles)
        used = {
            "id": roles.id,
            "label": column_list(roles.label),
            "features": described.features.columns,
        }
        note(f"{nodes}: " + "; ".join(f"{r} {listed(c)}" for r, c in used.items() if len(c)) + ".")
    elif label is not None:
        raise InputError("--label names a column of the node table. Pass --nodes too.")
    with about(edges if nodes is None else f"{edges} and {nodes}"):
        graph = Graph.from_tables(rows, columns, described, not undirected)
        check_id_case(graph.ids, spelling)
    return graph
