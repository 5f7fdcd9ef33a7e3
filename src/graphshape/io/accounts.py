"""A list of nodes."""

import pandas as pd

from graphshape.graph.ids import Columns
from graphshape.graph.tables import node_columns
from graphshape.io.cells import Spelling
from graphshape.io.columns import row_ids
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
        found = row_ids(table, node_columns(table.cells, id).id, spelling)
    note(f"{path}: {len(found):,} accounts.")
    return found
