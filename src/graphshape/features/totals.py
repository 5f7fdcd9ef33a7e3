"""Sizes, components, degrees and amounts of each whole graph."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components

from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.flows import node_flows
from graphshape.features.store import FeatureStore
from graphshape.runtime.state import State
from graphshape.structure.flows import links

MEANINGS = {
    "nodes": "number of nodes",
    "edges": "number of linked pairs",
    "density": "share of pairs that are linked",
    "transfers": "number of transfers",
    "amount": "total amount",
    "parts": "number of separate parts",
    "strong_parts": "number of parts within which flow can return",
    "largest_of_parts": "share of nodes in the largest part",
    "largest_of_strong_parts": "share of nodes in the largest part within which flow can return",
    "independent_cycles": "number of independent cycles",
    "largest_transfer_share": "the largest transfer's share of the total",
    "nodes_without_in_degree": "number of nodes that receive nothing",
    "nodes_without_out_degree": "number of nodes that send nothing",
    "nodes_with_in_degree_over_1": "number of nodes with several senders",
    "nodes_with_out_degree_over_1": "number of nodes with several receivers",
}


class Totals(FeatureFamily):
    """Counts and shares over a graph's nodes and transfers."""

    key, kind, tasks, per_node = "totals", "flow", ("graphs",), False

    def fit(self, store: FeatureStore) -> State:
        return {"degree_bins": [1, 2, 3, 4, 6, 9, 15, 31, 63], "quantiles": [0.1, 0.5, 0.9]}

    def transform(self, store: FeatureStore, state: State, rows: slice) -> pd.DataFrame:
        graphs, flows, table = store.task.data, node_flows(store), store.task.sizes()
        owners, sizes, transfers = graphs.owners, graphs.sizes, graphs.union.transfers

        def total(values: Any) -> np.ndarray:
            return np.bincount(owners, values, len(graphs))

        table["density"] = table["edges"] / np.maximum(sizes * (sizes - 1) / 2, 1)
        table["transfers"] = total(flows["out_transfers"])
        table["amount"] = total(flows["out_amount"])
        linked = links(graphs.union)
        for name, connection in (("parts", "weak"), ("strong_parts", "strong")):
            parts = connected_components(linked, connection=connection)[1]
            part_sizes = np.bincount(parts)[parts]
            table[name] = total(1 / part_sizes).round()
            table[f"largest_of_{name}"] = (
                np.maximum.reduceat(part_sizes, graphs.offsets[:-1]) / sizes
            )
        table["independent_cycles"] = table["edges"] - table["nodes"] + table["parts"]
        for name in ("in_degree", "out_degree"):
            table[f"nodes_without_{name}"] = total(flows[name] == 0)
            table[f"nodes_with_{name}_over_1"] = total(flows[name] > 1)
        for most in state["degree_bins"]:
            table[f"share_with_degree_up_to_{most}"] = total(flows["degree"] <= most) / sizes
        amounts = pd.Series(np.abs(transfers.amount)).groupby(owners[transfers.source])
        for share in state["quantiles"]:
            table[f"amount_quantile_{share}"] = amounts.quantile(share)
        table["largest_transfer_share"] = (amounts.max() / amounts.sum()).round(9)
        return table.iloc[rows]

    def describe(self, name: str, state: Any = None) -> Meaning:
        text = MEANINGS.get(name) or super().describe(name, state).text
        return Meaning(text, "amount" * name.startswith("amount"))
