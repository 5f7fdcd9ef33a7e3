"""Small labelled data for each registered task, for the tests that run over a whole registry."""

from functools import cache

import numpy as np
import pandas as pd

from graphshape import Graph, GraphSet, read_transfers
from graphshape.tasks import TASKS


def _nodes(random):
    """Two communities, which also differ in their words and their amounts."""
    classes = np.arange(90) % 2
    linked = random.random((90, 90)) < np.where(classes[:, None] == classes, 0.1, 0.004)
    source, target = np.nonzero(linked)
    edges = pd.DataFrame({"from": source, "to": target, "time": random.random(len(source))})
    edges["amount"] = random.lognormal(2 * classes[source], 0.3)
    edges["memo"] = np.where(edges["amount"] > 3, "rent", "lunch")
    graph = Graph.from_edges(edges)
    words = random.random((90, 100)) < np.where(classes[:, None] == np.arange(100) % 2, 0.25, 0.02)
    return Graph(graph.transfers, words, graph.ids), classes


def _graphs(random):
    """Paths and stars, each with one more edge."""
    classes, tables = np.arange(40) % 2, []
    for number, is_star in enumerate(classes):
        targets = np.arange(1, random.integers(5, 10))
        tables.append(
            pd.DataFrame({"case": number, "from": (targets - 1) * (1 - is_star), "to": targets})
        )
        tables.append(pd.DataFrame({"case": [number], "from": 2, "to": 0}))
    edges = pd.concat(tables, ignore_index=True)
    edges = edges.assign(amount=random.lognormal(size=len(edges)), time=random.random(len(edges)))
    edges["memo"] = np.where(edges["amount"] > 1, "rent", "lunch")
    nodes = pd.DataFrame({"id": range(10), "age": random.random(10)})
    return GraphSet.from_edges(edges, nodes=nodes), classes


def _transfers(random):
    """Large and small payments, of which the large ones are mostly wires."""
    classes, ends = np.arange(120) % 2, random.integers(30, size=120)
    edges = pd.DataFrame({"from": ends, "to": (ends + random.integers(1, 5, 120)) % 30})
    edges = edges.assign(amount=random.lognormal(4 * classes, 0.3), time=np.arange(120.0))
    edges["how"] = np.where(classes ^ (random.random(120) < 0.05), "wire", "card")
    return read_transfers(edges), classes


SAMPLES = {"nodes": _nodes, "graphs": _graphs, "transfers": _transfers}


@cache
def sample(key, seed=0):
    """Return a task, and the class numbers of its rows."""
    data, classes = SAMPLES[key](np.random.default_rng(seed))
    return TASKS[key](data), classes


def with_tasks(registry, usual=TASKS):
    """Return the pairs of a registered key and the key of a task that it serves."""
    return [(key, task) for key, entry in registry.items() for task in entry.tasks or usual]
