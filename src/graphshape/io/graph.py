"""An edge table and a node table as one graph."""

from collections.abc import Mapping
from dataclasses import replace

from graphshape.graph import Graph
from graphshape.graph.columns import has_columns
from graphshape.graph.edge_table import EdgeTable
from graphshape.graph.headers import plain_name
from graphshape.graph.ids import Columns, column_list
from graphshape.graph.tables import NodeTable, node_columns, node_table
from graphshape.io import cells
from graphshape.io.cells import check_id_spellings
from graphshape.io.columns import row_ids
from graphshape.io.networks import is_network, read_network
from graphshape.io.options import ReadOptions
from graphshape.io.rates import with_rates
from graphshape.io.roles import fitted_name, typed_edges, typed_nodes
from graphshape.io.sources import (
    Source,
    in_memory,
    name_of,
    one_or_many,
    read_node_table,
    read_table,
)
from graphshape.io.table import Table, about
from graphshape.runtime.errors import InputError, listed
from graphshape.runtime.progress import note, step


def read_graph(
    edges: Source,
    nodes: Source = None,
    label: str | None = None,
    *,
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
) -> Graph:
    """Read a graph from tables, or from a graph file. Ids and labels in files are text.

    A table is a path, `path:name` for a sheet or a database's table, a pattern, a folder of parts,
    "-" for standard input, a pandas, Polars or Arrow object, or a list of these.

    Args:
        edges: a row per transfer; or a GraphML, GEXF, GML, Pajek, Matrix Market or MATPOWER file.
        nodes: a row per node, for any of the nodes. Its other columns become features.
        label: the column of `nodes` that becomes `graph.labels`; an empty cell is unknown.
        source, target, weight, time, id: columns, if their names are not the usual ones. An id
            may span several, and several weights add up. An empty name for `weight` or `time`
            uses none.
        debit, credit: a statement's amounts, paid and received by the account in `source`. One
            alone is signed.
        currency: the column of each amount's currency; an empty name says that all have the same.
        rates: a table or a mapping from each currency to the value of one unit of it.
        bipartite: the two ends are different kinds of thing. Ids then start with their column's
            name, as in `shop:7`.
        edge_features: further columns of `edges` to use. By default that is the memo, if one has
            a usual name; an empty name uses none.
        features, ignore: the columns of `nodes` to use, or to leave out.
        id_case: "keep" or "fold" for ids that differ only in letter case.
        decimal, date_order: "point" or "comma", and "day-first", "month-first" or "year-first",
            where a column does not settle it.
        categories: by column, values that a model knows. Such a column is read as text; with
            no values, as free text.
    """
    arguments = dict(locals())
    del arguments["edges"], arguments["nodes"]
    return graph_from(edges, nodes, ReadOptions.given(**arguments))


def graph_from(edges: Source, nodes: Source, options: ReadOptions) -> Graph:
    """As `read_graph`. The resolved options are left in `extras["reading"]`."""
    edges, options = one_or_many(edges), with_rates(options)
    keeps_types = in_memory(edges, nodes)
    step(f"Reading {name_of(edges)}")
    declared, asked = None, options
    if is_network(edges):
        file = read_network(edges, options.encoding)
        table, declared = file.edges, file.nodes
        # Such a file declares its nodes, so ids that differ in letter case are no slip.
        options = replace(
            options, source="source", target="target", id_case=asked.id_case or "keep"
        )
        options = replace(options, undirected=asked.undirected or not file.directed)
    else:
        table = read_table(edges, options.edge_names, options, keeps_types=keeps_types)
    with about(name := table.name):
        rows, options = typed_edges(table, options, is_declared=declared is not None)
    del table  # its text is larger than the graph

    described = None
    if nodes is not None:
        node_rows = read_node_table(nodes, options, keeps_types)
        id = fitted_name(node_rows, options, "id")
        if declared is not None:
            label = fitted_name(node_rows, options, "label")
            node_rows, id = _joined(node_rows, declared, id, label, options), "id"
        described, options = described_nodes(node_rows, id, rows, options)
    elif declared is not None:
        described, options = described_nodes(declared, "id", rows, options)
    elif options.label:
        raise InputError("--label names a column of the node table. Pass --nodes too.")
    with about(name if nodes is None else f"{name} and {name_of(nodes)}"):
        graph = Graph.from_tables(rows, described, not options.undirected)
        check_id_spellings(graph.ids, options)
    if declared is not None:
        options = replace(options, id=asked.id, id_case=asked.id_case)
    graph.extras["reading"] = options.saved()
    return graph


def described_nodes(
    table: Table, id: Columns | None, edges: EdgeTable, options: ReadOptions
) -> tuple[NodeTable, ReadOptions]:
    label = fitted_name(table, options, "label")
    with about(table.name):
        roles = node_columns(table.cells, id, label, options.features, options.ignore)
        rows = edges.with_sided_ids(typed_nodes(table, roles, options), roles)
        described = node_table(rows, roles)
    used = {
        "id": roles.id,
        "label": column_list(roles.label),
        "features": described.features.columns,
    }
    note(f"{table.name}: " + "; ".join(f"{r} {listed(c)}" for r, c in used.items() if len(c)) + ".")
    conventions = {**table.conventions, **options.conventions}
    return described, replace(options, id=roles.id, label=roles.label, conventions=conventions)


def _joined(
    table: Table, declared: Table, id: Columns | None, label: str | None, options: ReadOptions
) -> Table:
    """Join a node table with a graph file's node attributes. The table wins a shared column."""
    with about(table.name):
        keys = node_columns(table.cells, id, label if has_columns(table.cells, label) else None).id
        ids = row_ids(table, keys, options)
        known = cells.ids(declared, "id", options)
        if not ids.isin(known).any():
            raise InputError(
                f"None of its ids ({listed(ids, 3)}) is in {declared.name} ({listed(known, 3)}). "
                "Name the right column with --id."
            )
    node_cells = table.cells.drop(columns=keys).assign(id=ids)
    taken = set(map(plain_name, node_cells))
    others = declared.cells[[name for name in declared.cells if plain_name(name) not in taken]]
    # The joined rows are no longer those of the file, so a message names the column alone.
    origin = replace(table.origins[0], name=table.name, locate=lambda *_: None)
    return replace(
        table, cells=node_cells.merge(others.assign(id=known), "outer", "id"), origins=[origin]
    )
