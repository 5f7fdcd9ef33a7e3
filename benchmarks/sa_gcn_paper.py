"""The experiments of the SA-GCN paper, with its literal form and our default side by side.

Usage: sa_gcn_paper.py [benchmarks channels width weighted alignment]
"""

import sys
from functools import cache

import data
import networkx as nx
import numpy as np
from common import print_header, print_row, spread
from graph_peers import weighted_dgcnn, wl_kernel
from matplotlib.figure import Figure
from scoring import save_figure, scores

from graphshape import SAGCN, GraphSet, structure
from graphshape.datasets import cash_flows
from graphshape.evaluate.contenders import Model
from graphshape.evaluate.studies import WIDTHS

PAPER_CHANNELS = ("pagerank", "degree", "spectral", "attributes")
LITERAL = Model(SAGCN(channels=PAPER_CHANNELS, signed=True))
DEFAULT = Model(SAGCN())
# How many of the ten folds are run.
BENCHMARKS = {
    **{"PTC_MR": 10, "PROTEINS": 10, "IMDB-BINARY": 10, "IMDB-MULTI": 10},
    **{"NCI1": 3, "NCI109": 3, "COLLAB": 2},
}
MONEY = {"generated": 3, "eth5": 10}
money = cache(data.graphs)


def benchmarks():
    """Table 3."""
    print_header("Data", "Folds", "Literal SA-GCN+", "Default", "WL kernel")
    for name, runs in BENCHMARKS.items():
        problem, models = data.graphs(name), (LITERAL.but(adversarial=True), DEFAULT, wl_kernel)
        print_row(name, runs, *(spread(scores(problem, model, runs)) for model in models))


def _money_row(label, *models):
    cells = [spread(scores(money(n), model, runs)) for n, runs in MONEY.items() for model in models]
    print_row(label, *cells)


def channels():
    """Table 1."""
    print_header("Channels", *(f"{name}{kind}" for name in MONEY for kind in ("", ", adversarial")))
    models = {name: LITERAL.but(channels=(name,)) for name in PAPER_CHANNELS[:3]}
    for label, model in (models | {"all three": LITERAL, "default": DEFAULT}).items():
        _money_row(label, model, model.but(adversarial=True))


def width():
    """Figure 3. No phishing graph has over 33 nodes, so all widths from 50 are the same there."""
    print_header("Width", "generated, literal", "default", "eth5, literal", "default")
    for value in WIDTHS:
        cells = [
            spread(scores(money(name), model.but(width=chosen), runs))
            for (name, runs), chosen in zip(
                MONEY.items(), (value, 10 if value == 10 else 100), strict=True
            )
            for model in (LITERAL, DEFAULT)
        ]
        print_row(value, *cells)


def weighted():
    """Table 2."""
    print_header("Model", *MONEY)
    _money_row("literal SA-GCN", LITERAL)
    _money_row("literal SA-GCN+", LITERAL.but(adversarial=True))
    _money_row("default", DEFAULT)
    _money_row("WL kernel, no amounts", wl_kernel)
    _money_row("weighted DGCNN", weighted_dgcnn)


def alignment():
    """Figure 1: the chosen nodes, each linked to the members of its field."""
    flows = cash_flows(8, smallest=150, largest=200)
    graphs = GraphSet.from_edges(flows.transfers, "case", flows.kinds)
    figure = Figure(figsize=(9, 8), layout="constrained")
    kinds = {"gambling": "#0072b2", "pyramid scheme": "#d55e00"}
    for (kind, colour), row in zip(kinds.items(), figure.subplots(2, 2), strict=True):
        graph = graphs[int(np.argmax(graphs.labels.str.contains(kind[:5])))]
        whole = nx.from_scipy_sparse_array(graph.symmetrised)
        fields = structure.align([graph], width=20, field=5).nodes[0]
        kept = nx.Graph(
            (a, b) for field in fields for a in field for b in field if whole.has_edge(a, b)
        )
        for axes, drawn, when in zip(row, (whole, kept), ("before", "after"), strict=True):
            places = nx.kamada_kawai_layout(drawn, weight=None)
            colours = [colour if node in fields[:, 0] else "#bbbbbb" for node in drawn]
            nx.draw(
                drawn,
                places,
                axes,
                node_size=30,
                node_color=colours,
                edge_color="#999999",
                width=0.5,
            )
            axes.set_title(f"{kind.capitalize()}, {when}: {len(drawn)} nodes")
    save_figure(figure, "alignment")


if __name__ == "__main__":
    for table in (benchmarks, channels, width, weighted, alignment):
        if table.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            table()
