"""An edge table and a node table as one graph."""

from collections.abc import Mapping
from dataclasses import replace

from graphshape.errors import InputError, listed
from graphshape.graph import Graph
from graphshape.graph.columns import has_columns, plain_name
from graphshape.graph.ids import Columns, column_list
from graphshape.graph.tables import NodeTable, node_columns, node_table
from graphshape.io import cells
from graphshape.io.cells import Spelling, check_id_case
from graphshape.io.columns import row_ids
from graphshape.io.networks import is_network, read_network
from graphshape.io.roles import EdgeOptions, typed_edges, typed_nodes, wanted_names
from graphshape.io.sources import Source, in_memory, name_of, one_or_many, read_table
from graphshape.io.table import Table, about
from graphshape.progress import note, step


def read_graph(
    edges: Source,
    nodes: Source = None,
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
    """Read a graph from tables, or from a graph file. Ids and labels in files are text.

    A table is a path, `path:name` for a sheet or a database's table, a pattern, "-" for standard
    input, a pandas, Polars or Arrow object, or a list of these.

    Args:
        edges: a row per transfer; or a GraphML, GEXF, GML, Pajek, Matrix Market or MATPOWER file.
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
    edges, wanted = one_or_many(edges), wanted_names(id, label, features, ignore)
    keeps_types = in_memory(edges, nodes)
    step(f"Reading {name_of(edges)}")
    declared = None
    if is_network(edges):
        file = read_network(edges, spelling)
        table, declared, undirected = file.edges, file.nodes, undirected or not file.directed
        options = replace(options, source="source", target="target")
        # Such a file declares its nodes, so ids that differ in letter case are no slip.
        spelling = replace(spelling, id_case=id_case or "keep")
    else:
        table = read_table(edges, options.names, spelling, keeps_types=keeps_types)
    with about(name := table.name):
        rows, columns = typed_edges(table, options, spelling)
    del table  # its text is larger than the graph

    described = None
    if nodes is not None:
        own = read_table(nodes, wanted, spelling, keeps_types=keeps_types)
        if declared is not None:
            own, id = _joined(own, declared, id, label, spelling), "id"
        described = _described(own, id, label, features, ignore, spelling)
    elif declared is not None:
        described = _described(declared, "id", label, features, ignore, spelling)
    elif label is not None:
        raise InputError("--label names a column of the node table. Pass --nodes too.")
    with about(name if nodes is None else f"{name} and {name_of(nodes)}"):
        graph = Graph.from_tables(rows, columns, described, not undirected)
        check_id_case(graph.ids, spelling)
    return graph


def _described(
    table: Table,
    id: Columns | None,
    label: str | None,
    features: Columns | None,
    ignore: Columns | None,
    spelling: Spelling,
) -> NodeTable:
    with about(table.name):
        roles = node_columns(table.cells, id, label, features, ignore)
        described = node_table(typed_nodes(table, roles, spelling), roles)
    used = {
        "id": roles.id,
        "label": column_list(roles.label),
        "features": described.features.columns,
    }
    note(f"{table.name}: " + "; ".join(f"{r} {listed(c)}" for r, c in used.items() if len(c)) + ".")
    return described


def _joined(
    table: Table, declared: Table, id: Columns | None, label: str | None, spelling: Spelling
) -> Table:
    """A node table with a graph file's node attributes. Where both have one, the table's counts."""
    with about(table.name):
        keys = node_columns(table.cells, id, label if has_columns(table.cells, label) else None).id
        ids = row_ids(table, keys, spelling)
        known = cells.ids(declared, "id", spelling)
        if not ids.isin(known).any():
            raise InputError(
                f"None of its ids ({listed(ids, 3)}) is in {declared.name} ({listed(known, 3)}). "
                "Name the right column with --id."
            )
    own = table.cells.drop(columns=keys).assign(id=ids)
    taken = set(map(plain_name, own))
    others = declared.cells[[name for name in declared.cells if plain_name(name) not in taken]]
    return replace(table, cells=own.merge(others.assign(id=known), "outer", "id"))
