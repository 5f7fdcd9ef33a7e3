"""Single columns of a node or label table, read apart from the rest."""

import pandas as pd

from graphshape.graph.columns import named_columns
from graphshape.graph.ids import as_index, id_column, known_labels
from graphshape.io import cells
from graphshape.io.dates import times
from graphshape.io.options import ReadOptions
from graphshape.io.table import Table, about


def row_ids(table: Table, keys: list[str], options: ReadOptions) -> pd.Index:
    """Each row's id, which may span several columns."""
    typed = pd.DataFrame({key: cells.ids(table, key, options) for key in keys})
    return as_index(id_column(typed, keys))


def column_by_id(
    table: Table,
    keys: list[str],
    name: str,
    option: str,
    options: ReadOptions,
    as_time: bool = False,
) -> pd.Series:
    """The filled cells of one column, indexed by the ids in the `keys` columns."""
    with about(table.name):
        column = named_columns(table.cells, [name], option)[0]
        values = times(table, column, options) if as_time else cells.labels(table, column)
        return known_labels(values.set_axis(row_ids(table, keys, options))).rename(column)
