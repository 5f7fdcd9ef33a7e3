"""What an analyst would write with pandas, NetworkX and LightGBM: EDGES LABELS OUT.

It has graphshape's flow statistics, PageRank and triangles, their summaries over senders and
receivers, and five folds. It has no persistence, longer cycles, nearby labels, report or reasons.
"""

import sys

import networkx as nx
import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.model_selection import cross_val_predict


def statistics(edges):
    pairs = edges.groupby(["source", "target"])["weight"].agg(["sum", "size"]).reset_index()
    network = nx.from_pandas_edgelist(pairs, edge_attr="sum", create_using=nx.DiGraph)
    plain = nx.Graph(network)
    plain.remove_edges_from(nx.selfloop_edges(network))
    table = pd.DataFrame(
        {
            "degree": dict(plain.degree),
            "pagerank": nx.pagerank(network, weight="sum"),
            "triangles": nx.triangles(plain),
            "reciprocity": nx.reciprocity(network, network.nodes),
        }
    )
    table["clustering"] = 2 * table["triangles"] / (table["degree"] * (table["degree"] - 1))
    for end in ("source", "target"):
        amounts = edges.groupby(end)["weight"].agg(["size", "sum", "mean", "std", "min", "max"])
        repeats = pairs.groupby(end)["size"].agg(["size", "mean", "max"]).add_suffix("_repeats")
        table = table.join(amounts.join(repeats).add_prefix(f"{end}_"))
    own = np.arcsinh(table.fillna(0))
    around = [
        own.loc[pairs[other]].groupby(pairs[end].to_numpy()).agg(["mean", "min", "max"])
        for end, other in (("source", "target"), ("target", "source"))
    ]
    return pd.concat(
        [own, *(part.set_axis(range(part.shape[1]), axis=1) for part in around)], axis=1
    )


def main(edges, labels, out):
    table = statistics(pd.read_csv(edges))
    known = pd.read_csv(labels, index_col=0).iloc[:, 0]
    rows, model = table.loc[known.index].to_numpy(), LGBMClassifier(verbose=-1)
    held_out = cross_val_predict(model, rows, known, cv=5, method="predict_proba")
    found = pd.DataFrame(model.fit(rows, known).predict_proba(table.to_numpy()), table.index)
    found.loc[known.index] = held_out
    found.assign(predicted=model.classes_[found.to_numpy().argmax(axis=1)]).to_csv(
        out, index_label="id"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
