"""Tables of text as tables of edges and of nodes."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from graphshape.errors import listed
from graphshape.graph.columns import EdgeColumns, edge_columns, is_unnamed
from graphshape.graph.ids import Columns, column_list
from graphshape.graph.tables import NodeColumns
from graphshape.io import cells
from graphshape.io.cells import Spelling
from graphshape.io.table import Table
from graphshape.progress import note


def wanted_names(*options: Columns | None) -> list[str]:
    return [
        part for option in options for name in column_list(option) for part in str(name).split(",")
    ]


@dataclass(frozen=True)
class EdgeOptions:
    source: Columns | None = None
    target: Columns | None = None
    weight: str | None = None
    time: str | None = None
    features: Columns | None = None

    @property
    def names(self) -> list[str]:
        return wanted_names(*vars(self).values())


def typed_edges(
    table: Table, options: EdgeOptions, spelling: Spelling, keys: Iterable[str] = ()
) -> tuple[pd.DataFrame, EdgeColumns]:
    """The columns in use, as values, and their roles. `keys` are further columns of ids."""
    columns = edge_columns(table.cells, **vars(options), taken=keys)
    used = [*keys, *columns.source, *columns.target]
    if not table.has_header and options.weight is None:
        # By custom, a list without a header has its weights after its ends.
        rest = [
            name for name in table.cells if name not in [*used, columns.time, *columns.features]
        ]
        if rest and cells.numbers(table, rest[0], spelling).notna().any():
            columns = replace(columns, weight=rest[0])
    typed: dict[Any, pd.Series] = {name: cells.ids(table, name, spelling) for name in used}
    typed |= {name: cells.attribute(table, name, spelling, True) for name in columns.features}
    if columns.weight is not None:
        typed[columns.weight] = cells.amounts(table, columns.weight, spelling)
    if columns.time is not None:
        typed[columns.time] = cells.times(table, columns.time, spelling)
    unused = [name for name in table.cells if name not in typed and not is_unnamed(name)]
    named_keys = [key for key in keys if not key.startswith("\0")]  # not a file's name
    roles = f"graph {listed(named_keys)}; {columns}" if named_keys else columns
    note(f"{table.name}: {roles}" + (f"; not used {listed(unused)}." if unused else "."))
    return pd.DataFrame(typed), columns


def typed_nodes(
    table: Table, columns: NodeColumns, spelling: Spelling, keys: Iterable[str] = ()
) -> pd.DataFrame:
    typed = {name: cells.ids(table, name, spelling) for name in [*keys, *columns.id]}
    for name in columns.features:
        typed[name] = cells.attribute(table, name, spelling, columns.features_were_named)
    if columns.label is not None:
        typed[columns.label] = cells.labels(table, columns.label)
    return pd.DataFrame(typed)
