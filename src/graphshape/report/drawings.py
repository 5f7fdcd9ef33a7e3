"""Drawings of a case, and of persistence diagrams."""

from collections.abc import Iterable, Mapping
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch

from graphshape.explain import Explanation
from graphshape.explain.facts import number
from graphshape.graph import Graph
from graphshape.report.style import COLOURS, short, styled
from graphshape.runtime.errors import InputError

MOST_ARROWS, MOST_AMOUNTS = 45, 10
CLASS_COLOURS = ("#009e73", "#56b4e9", "#cc79a7", "#e6c200", "#8c6d31", "#0072b2", "#7b3294")
UNLABELLED, QUIET = "#d5d8dc", "#a9aeb5"


@styled
def plot_case(explanation: Explanation) -> Figure:
    """A node among its neighbours, or the core of a graph, with directions and amounts."""
    if (subgraph := explanation.scene) is None:
        raise InputError("This explanation has no part of the graph to draw.")
    figure = _without_layout(5.6, 5)
    axes = figure.add_axes((0, 0.1, 1, 0.9), xlim=(-1.25, 1.25), ylim=(-1.15, 1.15))
    axes.set_axis_off()
    places, mattered = _layout(subgraph), subgraph.ids.isin(explanation.nodes["id"])
    is_centre = subgraph.ids.isin([explanation.centre])
    cited = {
        pair
        for table in explanation.cited.values()
        for pair in zip(table["source"], table["target"], strict=True)
    }
    _draw_transfers(axes, subgraph, places, is_centre, mattered, cited)

    labels = {} if subgraph.labels is None else subgraph.labels.to_dict()
    given = [name for name in explanation.classes if name in labels.values()]
    # While there are colours enough, a class keeps its own from one drawing to the next.
    coloured = explanation.classes if len(explanation.classes) <= len(CLASS_COLOURS) else given
    palette = {n: c for n, c in zip(coloured, CLASS_COLOURS, strict=False) if n in given}
    fills = [palette.get(labels.get(name), UNLABELLED) for name in subgraph.ids]
    fills = np.where(is_centre, COLOURS[1], fills).tolist()
    rims = np.where(mattered, "black", "white").tolist()
    axes.scatter(
        places[:, 0],
        places[:, 1],
        np.where(is_centre, 330, 150),
        fills,
        edgecolors=rims,
        linewidths=1.5,
        zorder=3,
    )
    for name, (x, y) in zip(subgraph.ids, places, strict=True):
        backing = {"facecolor": "white", "alpha": 0.7, "edgecolor": "none", "pad": 0.5}
        axes.text(
            x, y - 0.085, short(name, 13), ha="center", va="top", size=7.5, bbox=backing, zorder=4
        )

    keys = [("this node", COLOURS[1], "white")] * int(is_centre.any())
    keys += [("mattered", "white", "black")] * int(mattered.any())
    keys += [(f"labelled {short(name, 18)}", colour, "white") for name, colour in palette.items()]
    marks = [Line2D([], [], ls="", marker="o", ms=9, mfc=fill, mec=rim) for _, fill, rim in keys]
    if keys:
        figure.legend(
            marks,
            [key[0] for key in keys],
            loc="lower center",
            ncols=3,
            frameon=False,
            fontsize=8.5,
        )
    return figure


def _without_layout(width: float, height: float) -> Figure:
    """A figure with no layout engine, since fixed margins save a pass of drawing."""
    figure = Figure(figsize=(width, height))
    figure.set_layout_engine("none")
    return figure


def _layout(subgraph: Graph) -> np.ndarray:
    """(n, 2) Kamada-Kawai positions from -1 to 1. Components are kept three hops apart."""
    network = nx.from_scipy_sparse_array(subgraph.symmetrised)
    steps = dict(nx.all_pairs_shortest_path_length(network))
    distances = {a: {b: steps[a].get(b, 3) for b in network} for a in network}
    places = np.array(list(nx.kamada_kawai_layout(network, distances).values()))
    return (
        2 * (places - (places.max(0) + places.min(0)) / 2) / np.maximum(np.ptp(places, axis=0), 0.8)
    )


def _draw_transfers(
    axes: Axes,
    subgraph: Graph,
    places: np.ndarray,
    is_centre: np.ndarray,
    mattered: np.ndarray,
    cited: set[tuple[Any, Any]],
) -> None:
    """Draw an arrow per pair. The `cited` pairs stand out, or else those that mattered."""
    pairs = subgraph.transfers.adjacency(subgraph.n_nodes).tocoo()
    ends, sizes = (
        np.array(pairs.coords)[:, pairs.row != pairs.col],
        pairs.data[pairs.row != pairs.col],
    )
    is_highlighted = mattered[ends].any(axis=0) & (is_centre[ends].any(axis=0) | ~is_centre.any())
    if cited:
        is_highlighted = np.array(
            [pair in cited for pair in zip(*(subgraph.ids[end] for end in ends), strict=True)], bool
        )
    order = np.lexsort((-sizes, ~is_centre[ends].any(axis=0), ~is_highlighted))[:MOST_ARROWS]
    has_amounts = (subgraph.transfers.amount != 1).any()
    widths = 0.7 + 2.3 * np.sqrt(sizes / max(sizes.max(initial=0), 1e-300)) * has_amounts
    bend = 0.12 * subgraph.directed
    for rank, pair in enumerate(order):
        start, stop = places[ends[:, pair]]
        colour = COLOURS[1] if is_highlighted[pair] else QUIET
        look: dict[str, Any] = {
            "arrowstyle": "-|>" if subgraph.directed else "-",
            "mutation_scale": 11,
            "shrinkA": 8,
            "shrinkB": 9,
        }
        axes.add_artist(
            FancyArrowPatch(
                start,
                stop,
                connectionstyle=f"arc3,rad={bend}",
                color=colour,
                lw=widths[pair],
                **look,
            )
        )
        if has_amounts and rank < MOST_AMOUNTS:
            along = stop - start
            x, y = (start + stop) / 2 + bend / 2 * np.array([along[1], -along[0]])
            backing = {"facecolor": "white", "edgecolor": "none", "pad": 0.6}
            axes.text(
                x,
                y,
                number(sizes[pair]),
                ha="center",
                va="center",
                size=7.5,
                style="italic",
                bbox=backing,
            )


def top_of(diagrams: Iterable[np.ndarray]) -> float:
    """An upper limit for the axes, above every finite birth and death in the diagrams."""
    values = np.concatenate([[1.0], *map(np.ravel, diagrams)])
    return float(1.15 * values[np.isfinite(values)].max())


@styled
def plot_diagrams(components: np.ndarray, rings: np.ndarray, top: float | None = None) -> Figure:
    """Two (points, 2) diagrams in one. Points that never die lie on the dashed line at `top`."""
    diagrams: Mapping[str, np.ndarray] = {"groups": components, "rings": rings}
    top = top or top_of(diagrams.values())
    figure = _without_layout(3.1, 3.1)
    axes = figure.add_axes(
        (0.2, 0.16, 0.76, 0.8), xlabel="Appears at degree", ylabel="Ends at degree"
    )
    axes.plot([0, top], [0, top], color=QUIET, lw=1)
    axes.axhline(top, color=QUIET, ls="--", lw=1)
    for (name, points), colour, marker in zip(diagrams.items(), COLOURS, "o^", strict=False):
        distinct, counts = np.unique(
            np.minimum(points, top).reshape(-1, 2), axis=0, return_counts=True
        )
        axes.scatter(
            distinct[:, 0],
            distinct[:, 1],
            30 * np.sqrt(counts),
            colour,
            marker=marker,
            alpha=0.75,
            label=name,
        )
    axes.set(xlim=(-0.05 * top, 1.05 * top), ylim=(-0.05 * top, 1.08 * top))
    for mark in axes.legend(loc="lower right", frameon=False).legend_handles:
        mark.set_sizes([30])  # type: ignore[union-attr]
    return figure
