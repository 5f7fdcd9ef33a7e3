"""Where the accounts, arrows and transfers of a ring go in its drawing and timeline."""

from typing import NamedTuple

import networkx as nx
import numpy as np

from graphshape.graph import Graph
from graphshape.report.style import short

WIDTH, MARGIN, ROW = 480, 95, 19  # pixels; the margins hold the outer accounts' names
MOST_LINKS, MOST_LAYERS, LONGEST_NAME = 60, 5, 14


class Drawing(NamedTuple):
    """`nodes` hold a place, a label's place, anchor and text, and a role; `arrows` SVG paths."""

    height: int
    nodes: list[tuple[int, int, int, int, str, str, str]]
    arrows: list[tuple[str, float]]
    left_out: int


def drawing_of(ring: Graph, roles: list[str]) -> Drawing:
    """Lay a ring out in layers from left to right, or, if it is long or closed, in a circle."""
    links = ring.transfers.adjacency(ring.n_nodes).tocoo()
    kept = np.argsort(-links.data, kind="stable")[:MOST_LINKS]
    network = nx.DiGraph(np.transpose(links.coords)[np.sort(kept)].tolist())
    places, height = _in_layers(network) or _in_circle(network)
    nodes = []
    for node, (x, y) in places.items():
        side = int(x > WIDTH / 2 + 40) - int(x < WIDTH / 2 - 40)
        label = x + 9 * side, y + 4 if side else y - 10, ("middle", "start", "end")[side]
        nodes.append((x, y, *label, short(ring.ids[node], LONGEST_NAME), roles[node]))
    arrows, largest = [], max(links.data.max(), 1e-300)
    for source, target, size in zip(
        links.row[kept], links.col[kept], links.data[kept], strict=True
    ):
        start, end = np.array(places[source]), np.array(places[target])
        along = (end - start) / max(np.hypot(*(end - start)), 1)
        # A bend parts a pair's two directions, and keeps a long arrow off the accounts between.
        bend = (start + end) / 2 + 10 * np.array([along[1], -along[0]])
        path = "M{:.0f} {:.0f}Q{:.0f} {:.0f} {:.0f} {:.0f}".format(*start, *bend, *end - 7 * along)
        arrows.append((path, round(0.6 + 2 * (size / largest) ** 0.5, 1)))
    return Drawing(height, nodes, arrows, links.nnz - len(kept))


def timeline_marks(times: np.ndarray, sizes: np.ndarray) -> list[tuple[int, int]]:
    """Return the top of a stroke for each transfer, on a baseline at 145."""
    x = 20 + (WIDTH - 40) * (times - times.min()) / (np.ptp(times) or 1)
    y = 145 - 120 * sizes / (sizes.max() or 1)
    return list(dict.fromkeys(zip(x.astype(int).tolist(), y.astype(int).tolist(), strict=True)))


def _in_layers(network: nx.DiGraph) -> tuple[dict[int, tuple[int, int]], int] | None:
    if not nx.is_directed_acyclic_graph(network):
        return None
    if len(layers := list(nx.topological_generations(network))) > MOST_LAYERS:
        return None
    widest, places = max(map(len, layers)), {}
    height = 30 + max(ROW * widest, min(2 * ROW * widest, 240))
    for x, layer in zip(np.linspace(MARGIN, WIDTH - MARGIN, len(layers)), layers, strict=True):
        for place, node in enumerate(layer):
            places[node] = int(x), int(15 + (height - 20) * (place + 0.5) / len(layer))
    return places, height


def _in_circle(network: nx.DiGraph) -> tuple[dict[int, tuple[int, int]], int]:
    first = min(network, key=network.in_degree)
    order = list(dict.fromkeys([*nx.dfs_preorder_nodes(network, first), *network]))
    angles = 2 * np.pi * np.arange(len(order)) / len(order) - np.pi / 2
    height = int(np.clip(ROW * len(order), 190, 600))
    x = WIDTH / 2 + (WIDTH / 2 - MARGIN) * np.sin(angles)
    y = height / 2 + 5 - (height / 2 - 20) * np.cos(angles)
    return {node: (int(x[k]), int(y[k])) for k, node in enumerate(order)}, height
