"""A transfer's own columns, and the attributes of its two accounts."""

import pandas as pd

from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.store import FeatureStore
from graphshape.graph.tables import as_table
from graphshape.runtime.errors import quoted

MOST_ATTRIBUTES = 100


class TransferColumns(FeatureFamily):
    """The user's columns, under the prefixes "own", "sender" and "receiver"."""

    key, kind, tasks, per_node = "transfer columns", "column", ("transfers",), False

    def transform(self, store: FeatureStore, state: None, rows: slice) -> pd.DataFrame:
        graph = store.task.graph
        transfers, tables = graph.transfers, [pd.DataFrame(index=range(len(graph.transfers))[rows])]
        if transfers.features is not None:
            tables.append(transfers.features.iloc[rows].add_prefix("own:"))
        if graph.features is not None:
            attributes = as_table(graph.features)
            for end, accounts in (("sender:", transfers.source), ("receiver:", transfers.target)):
                tables.append(attributes.iloc[accounts[rows], :MOST_ATTRIBUTES].add_prefix(end))
        return pd.concat([table.reset_index(drop=True) for table in tables], axis=1)

    def describe(self, name: str, state: None) -> Meaning:
        whose, _, column = name.partition(":")
        return Meaning(quoted(column) if whose == "own" else f"the {whose}'s {quoted(column)}")
