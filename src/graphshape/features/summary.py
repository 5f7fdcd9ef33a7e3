"""Summary features: a few plain columns per row, cheap to compute and easy to name to a user."""

import numpy as np
import pandas as pd

from graphshape.features.attributes import encoded_attributes
from graphshape.features.encoding import Encoder, TextEncoder, WordEncoder, table_part
from graphshape.features.flows import Flows, neighbour_degrees, node_flows
from graphshape.features.store import FeatureStore, cached
from graphshape.features.totals import Totals
from graphshape.graph.tables import as_floats, as_table
from graphshape.tasks import Task

POOLED = ["in_degree", "out_degree", "in_amount", "out_amount", "in_transfers", "reciprocity"]
MOST_ATTRIBUTES = 100


def describe_summary(name: str) -> str:
    """Return a summary feature's name in words. The user's columns keep theirs, in quotes.

    >>> describe_summary("attribute:age"), describe_summary("mean:in_degree")
    ("'age'", 'mean number of senders among its nodes')
    """
    prefix, _, rest = name.partition(":")
    if prefix == "attribute":
        return f"'{rest}'"
    if name == "amount":
        return name
    if rest:
        return f"{prefix} {describe_summary(rest)} among its nodes"
    return (Totals() if name in ("nodes", "edges") else Flows()).describe(name).text


@cached
def flow_summary(store: FeatureStore) -> pd.DataFrame:
    """Return a node's flow statistics; for a larger row, its size and their means and maxima."""
    if (task := store.task).is_sequential:  # an account's flows would include the row's future
        return task.sizes().set_axis(task.ids)
    flows = node_flows(store)
    partners = (flows["in_degree"] + flows["out_degree"]).clip(lower=1)
    flows = flows.assign(repeats=(flows["in_transfers"] + flows["out_transfers"]) / partners)
    if not task.rows_are_nodes:
        pooled = _by_row(task, flows[[*POOLED, "repeats"]])
        parts = [pooled.mean().add_prefix("mean:"), pooled.max().add_prefix("greatest:")]
        return task.sizes().join(parts).set_axis(task.ids)
    flows = pd.concat([flows, neighbour_degrees(task.graph).iloc[:, 2:]], axis=1)
    # Without direction, what comes in is what goes out.
    return flows[[name for name in flows if task.graph.directed or not name.startswith("in_")]]


def attribute_summary(task: Task, encoder: Encoder | None) -> pd.DataFrame:
    """Return each row's mean of its nodes' quantities and of a flag per category, but no words."""
    if (encoder := table_part(encoder)) is None:
        return pd.DataFrame(index=task.ids)
    table, columns = as_table(task.graph.features), {}
    for name in list(encoder.scales)[:MOST_ATTRIBUTES]:
        values = as_floats(table[name])
        columns[str(name)] = np.where(np.isfinite(values), values, np.nan)
    for name, categories in encoder.categories.items():
        codes = pd.Index(categories).get_indexer(table[name].astype(str))
        for code, value in enumerate(categories[: max(0, MOST_ATTRIBUTES - len(columns))]):
            columns[f"{name} is {value}"] = (codes == code).astype(np.float32)
    summary = pd.DataFrame(columns, index=range(len(table))).add_prefix("attribute:")
    return (summary if task.rows_are_nodes else _by_row(task, summary).mean()).set_axis(task.ids)


def gap_shares(store: FeatureStore, encoder: Encoder | None) -> np.ndarray:
    """Return each row's share of attributes that are missing; for words, 1 if all are."""
    task = store.task
    if encoder is None:
        return np.zeros(len(task.ids))
    if isinstance(encoder, WordEncoder):
        shares = (abs(encoded_attributes(store, encoder)).sum(axis=1) == 0).astype(np.float64)
    else:
        names = list(encoder.vocabularies) if isinstance(encoder, TextEncoder) else []
        names += table.columns if (table := table_part(encoder)) else []
        shares = as_table(task.graph.features)[names].isna().to_numpy().mean(axis=1)
    return task.pool(shares[:, None])[:, 0]


def _by_row(task: Task, by_node: pd.DataFrame) -> pd.api.typing.DataFrameGroupBy:
    members = task.members.tocoo()
    return by_node.iloc[members.col].groupby(members.row)


def summary_features(store: FeatureStore, encoder: Encoder | None) -> pd.DataFrame:
    """Return the summaries of the encoder's attributes and of the flows, indexed by id."""
    return pd.concat([attribute_summary(store.task, encoder), flow_summary(store)], axis=1)
