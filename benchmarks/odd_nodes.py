"""ROC AUC of `scan` on PyGOD's four sets, beside PyGOD's detectors at their defaults.

Usage: odd_nodes.py [scan DETECTOR ...]. Dense features are standardised for the detectors, as
`scan` does for itself. On Reddit, where an epoch takes up to 15 s, they get 10 epochs in place of
100. They have one seed there and on inj_cora, and else three.
"""

import sys
import warnings

import numpy as np
import torch
from common import DATA, print_header, print_row, spread
from pygod import detector
from pygod.detector import base
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import scale
from torch_geometric.data import Data

import graphshape as gs

SETS = ("inj_cora", "disney", "books", "reddit")
DETECTORS = ("DOMINANT", "AnomalyDAE", "CoLA", "GAE", "OCGNN", "Radar", "SCAN")


def whole_graph(data, *_, **__):
    """The one batch that the detectors ask for, without the sampler's compiled extensions."""
    batch = data.clone()
    batch.batch_size, batch.n_id = data.num_nodes, torch.arange(data.num_nodes)
    return [batch]


def scores(name, x, edge_index, seed):
    if name == "scan":
        graph = gs.Graph.from_pyg(Data(torch.tensor(x), torch.tensor(edge_index)))
        return gs.scan(graph, random_state=seed).accounts.set_index("id")["score"].sort_index()
    torch.manual_seed(seed)
    x = x if np.isin(x, (0, 1)).all() or (x == 0).mean() > 0.9 else scale(x)
    data = Data(torch.tensor(x, dtype=torch.float32), torch.tensor(edge_index))
    settings = {"epoch": 10} if len(x) > 10_000 and name != "SCAN" else {}
    return getattr(detector, name)(**settings).fit(data).decision_score_.nan_to_num().numpy()


def main(names):
    base.NeighborLoader = whole_graph
    warnings.simplefilter("ignore")
    print_header("Detector", *SETS, "Mean")
    for name in names:
        runs = []
        for which in SETS:
            arrays = np.load(DATA / "pygod" / f"{which}.npz")
            seeds = range(1 if len(arrays["y"]) > 2000 and name != "scan" else 3)
            found = (scores(name, arrays["x"], arrays["edge_index"], seed) for seed in seeds)
            runs.append([roc_auc_score(arrays["y"] != 0, each) for each in found])
        print_row(name, *map(spread, runs), f"{100 * np.mean(list(map(np.mean, runs))):.1f}")


if __name__ == "__main__":
    main(sys.argv[1:] or ("scan", *DETECTORS))
