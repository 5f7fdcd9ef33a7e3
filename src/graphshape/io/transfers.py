"""An edge table whose rows are to be labelled."""

from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from graphshape.graph import Graph, TransferTable
from graphshape.graph.columns import feature_columns, has_columns, named_columns
from graphshape.graph.edge_roles import edge_columns
from graphshape.graph.headers import is_unnamed
from graphshape.graph.ids import Columns
from graphshape.graph.tables import is_category
from graphshape.io import cells
from graphshape.io.cells import check_id_spellings
from graphshape.io.graph import described_nodes
from graphshape.io.networks import is_network
from graphshape.io.options import ReadOptions, wanted_names
from graphshape.io.rates import with_rates
from graphshape.io.roles import fitted_name, typed_edges, with_fitted_columns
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
from graphshape.runtime.progress import step

SAMPLED_ROWS = 5000


def read_transfers(
    edges: Source,
    label: str | None = None,
    *,
    transfer_id: Columns | None = None,
    nodes: Source = None,
    **options: Any,
) -> TransferTable:
    """Read a table with a row per transfer, from any source that `read_graph` takes tables from.

    Args:
        label: the column of `edges` with the known labels; an empty cell is unknown.
        transfer_id: the column that names each transfer; by default its row's number from 1.
        nodes: a row per account, whose columns describe the transfers that it sends or receives.
        options: as for `read_graph`. All other columns of `edges` are features, but for ids, dates
            and those in `ignore`, unless `edge_features` names some.

    >>> table = pd.DataFrame({"from": [1, 2], "to": [2, 3], "day": [5, 6], "bad": [True, None]})
    >>> read_transfers(table, "bad", time="day")
    TransferTable(2 transfers, 3 accounts, 1 labels)
    """
    return transfers_from(
        edges, nodes, ReadOptions.given(label=label, transfer_id=transfer_id, **options)
    )


def transfers_from(edges: Source, nodes: Source, options: ReadOptions) -> TransferTable:
    """As `read_transfers`. The resolved options are left in the graph's `extras["reading"]`."""
    edges, options = one_or_many(edges), with_rates(options)
    if is_network(edges):
        raise InputError(
            f"{name_of(edges)}: Transfers are read from tables. Export its edges as one."
        )
    step(f"Reading {name_of(edges)}")
    keeps_types = in_memory(edges, nodes)
    wanted = options.edge_names + wanted_names(options.label, options.transfer_id)
    table = read_table(edges, wanted, options, keeps_types=keeps_types)
    with about(name := table.name):
        label, keys = (_named(table, options, role) for role in ("label", "transfer_id"))
        if len(label) > 1 or set(label) & set(keys):
            raise InputError(f"--label must name one column, and not the ids': {listed(label)}.")
        labels, places = cells.labels(table, label[0]) if label else None, table.cells.index
        ignored = wanted_names(options.ignore)
        here = [column for column in ignored if nodes is None or has_columns(table.cells, column)]
        hidden = label + named_columns(table.cells, here, "ignore")
        table = replace(table, cells=table.cells.drop(columns=hidden))
        rows, options = typed_edges(table, _with_features(table, options, keys), keys)
    del table  # its text is larger than the graph
    if rows.features is not None:
        texts = [column for column, values in rows.features.items() if is_category(values)]
        rows = replace(rows, features=rows.features.astype(dict.fromkeys(texts, "category")))

    described = None
    if nodes is not None:
        node_rows = read_node_table(nodes, options, keeps_types)
        others = [
            column
            for column in ignored
            if column not in here or has_columns(node_rows.cells, column)
        ]
        of_nodes = replace(options, label="", ignore=others)
        described, of_nodes = described_nodes(
            node_rows, fitted_name(node_rows, options, "id"), rows, of_nodes
        )
        options = replace(options, id=of_nodes.id, conventions=of_nodes.conventions)
    with about(name):
        graph = Graph.from_tables(rows, described, not options.undirected, keeps_order=True)
        check_id_spellings(graph.ids, options)
        kept = rows.source.index
        ids = places.get_indexer(kept) + 1 if rows.graph is None else rows.graph
        result = TransferTable(
            graph, None if rows.graph is None and len(kept) == len(places) else ids
        )
    del rows
    if labels is not None:
        labels = labels[kept].set_axis(result.ids).dropna()
        result.labels = (
            labels.astype(labels.dtype.numpy_dtype) if labels.dtype.kind in "biu" else labels
        )
    pa.default_memory_pool().release_unused()  # or the text's memory stays taken
    resolved = replace(options, label=label[0] if label else None, transfer_id=keys or None)
    graph.extras["reading"] = resolved.saved()
    return result


def _named(table: Table, options: ReadOptions, role: str) -> list[Any]:
    name = fitted_name(table, options, role)
    return named_columns(table.cells, name or None, role.replace("_", "-"))


def _with_features(table: Table, options: ReadOptions, keys: list[Any]) -> ReadOptions:
    """Unless the user or a model names the features, they are all columns that can be such."""
    if options.edge_features is not None:
        return options
    roles = edge_columns(table.cells, with_fitted_columns(table, options), keys, table.has_header)
    free = [c for c in table.cells if c not in [*keys, *roles.used] and not is_unnamed(c)]
    sample = replace(table, cells=table.cells[free].head(SAMPLED_ROWS))
    typed = pd.DataFrame({name: cells.attribute(sample, name, options, False) for name in free})
    return replace(options, edge_features=[*roles.features, *feature_columns(typed)] or "")
