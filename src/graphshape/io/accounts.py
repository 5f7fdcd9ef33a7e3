"""A list of nodes."""

import pandas as pd

from graphshape.graph.ids import Columns, as_index, id_column
from graphshape.graph.tables import node_columns
from graphshape.io import cells
from graphshape.io.cells import Spelling
from graphshape.io.roles import wanted_names
from graphshape.io.sources import read_table
from graphshape.io.table import FilePath, about
from graphshape.progress import note


def read_accounts(
    path: FilePath, id: Columns | None, known: pd.Index, spelling: Spelling
) -> pd.Index:
    """The ids in a table's id column. A first line that is among the `known` ids is no header."""
    table = read_table(path, wanted_names(id), spelling, ids=known)
    with about(path):
        columns = node_columns(table.cells, id).id
        typed = pd.DataFrame({name: cells.ids(table, name, spelling) for name in columns})
    note(f"{path}: {len(typed):,} accounts.")
    return as_index(id_column(typed, columns))
