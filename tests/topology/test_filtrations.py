import gudhi
import numpy as np
import pandas as pd
import pytest

from graphshape import Graph, InputError
from graphshape.topology import bottleneck, ego_diagrams

EDGES = pd.DataFrame({"source": list("abcd"), "target": list("bcaa"), "risk": [1.0, 2, 4, 3]})
NODES = pd.DataFrame({"id": list("abcd"), "age": [5, 1, 7, 2], "area": list("nsns")})
GRAPH = Graph.from_edges(EDGES, NODES, edge_features="risk")
BY_PAIR = EDGES.set_index(["source", "target"])["risk"]


@pytest.mark.parametrize(
    "filtration",
    [
        "risk",
        BY_PAIR,
        BY_PAIR.swaplevel().to_dict(),
        Graph.from_edges(EDGES, weight="risk").adjacency,
        lambda graph: graph.edges["risk"],
    ],
)
def test_values_per_edge(filtration):
    assert ego_diagrams(GRAPH, 1, filtration)[0].tolist() == [[0, 1], [0, 2], [0, 3], [0, np.inf]]


@pytest.mark.parametrize("filtration", ["age", [5, 1, 7, 2], lambda graph: graph.features["age"]])
def test_values_per_node(filtration):
    assert ego_diagrams(GRAPH, 1, filtration)[0].tolist() == [[2, 5], [1, np.inf]]


@pytest.mark.parametrize(
    ("filtration", "message"),
    [("area", "needs numbers"), ("height", "risk"), (BY_PAIR[1:], "1 have"), (-BY_PAIR, "4 have")],
)
def test_bad_filtrations_are_refused(filtration, message):
    with pytest.raises(InputError, match=message):
        ego_diagrams(GRAPH, 1, filtration)


def test_bottleneck_equals_gudhis():
    random = np.random.default_rng(0)
    for trial in range(400):
        pair = [random.random((random.integers(25), 2)).cumsum(axis=1) * 6 for _ in range(2)]
        pair = [points.round() if trial % 2 else points for points in pair]
        for points in pair:
            points[: trial % 3, 1] = np.inf
        # GUDHI's exact method rounds differently, and its default is within 1e-16 of it.
        assert bottleneck(*pair) == pytest.approx(gudhi.bottleneck_distance(*pair), abs=1e-9)
