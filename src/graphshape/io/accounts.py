"""Reading a list of node ids from a table."""

import pandas as pd

from graphshape.graph.edge_table import sided_ids
from graphshape.graph.ids import Columns
from graphshape.graph.tables import node_columns
from graphshape.io.columns import row_ids
from graphshape.io.options import ReadOptions, wanted_names
from graphshape.io.sources import read_table
from graphshape.io.table import FilePath, about
from graphshape.runtime.progress import note


def read_accounts(
    path: FilePath, id: Columns | None, known: pd.Index, options: ReadOptions
) -> pd.Index:
    """The ids in a table's id column. A first line that is among the `known` ids is no header."""
    table = read_table(path, wanted_names(id), options, ids=known)
    with about(path):
        keys = node_columns(table.cells, id).id
        accounts = row_ids(table, keys, options)
        if options.bipartite:
            accounts = sided_ids(accounts, keys[0], options.ends, known)
    note(f"{path}: {len(accounts):,} accounts.")
    return accounts
