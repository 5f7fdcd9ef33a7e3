import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader
from torch_geometric.transforms import Compose

from graphshape import SAGCN, TRIGNN, Graph, GraphSet, InputError
from graphshape.datasets import payment_network
from graphshape.nn.transforms import AddShapeFeatures, TIMRRewiring

QUICK = {"epochs": 10, "folds": 1, "add": None, "drop": None, "alpha": 0, "random_state": 0}


def edge_set(network):
    ends = tuple if network.is_directed() else frozenset
    return sorted(
        repr((sorted(map(repr, e[:2])) if ends is frozenset else e[:2], sorted(e[2].items())))
        for e in network.edges(data=True)
    )


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_networkx_there_and_back(kind):
    network = kind(title="t")
    network.add_node((0, 1), age=3, pos=[1.0, 2.0], club="x")
    network.add_nodes_from([("alone", {"age": 2**60 + 1, "ok": True}), 7])
    network.add_edge(7, (0, 1), weight=-2.5, currency="EUR", time=3.0)
    network.add_edge(7, (0, 1), weight=0.0, time=4.0)
    network.add_edge(7, 7, weight=1.0, time=5.0, path=(1, 2))
    graph = Graph.from_networkx(network, label="club")
    assert (graph.features.columns.tolist(), graph.labels.tolist()) == (["age", "ok"], ["x"])
    back = graph.to_networkx(multigraph=network.is_multigraph())
    assert type(back) is kind
    assert (back.graph, list(back.nodes(data=True))) == (
        network.graph,
        list(network.nodes(data=True)),
    )
    assert edge_set(back) == edge_set(network)
    assert graph.to_networkx().size("weight") == network.size("weight")


@pytest.mark.parametrize("directed", [True, False])
def test_igraph_and_scipy_there_and_back(directed):
    network = igraph.Graph(4, [(0, 1), (0, 1), (2, 2)], directed, {"title": "t"})
    network.vs["name"], network.vs["age"] = list("dcba"), [1, None, 3, 4]
    network.es["weight"], network.es["kind"] = [-1.0, 3.0, 0.0], ["x", None, "y"]
    graph = Graph.from_igraph(network)
    assert graph.to_igraph().to_dict_list() == network.to_dict_list()
    assert (graph.to_igraph().is_directed(), graph.to_igraph()["title"]) == (directed, "t")
    matrix = graph.to_scipy()
    assert (matrix[0, 1], matrix[1, 0], matrix.nnz) == (2, 2 * (not directed), 3 - directed)
    assert (Graph(matrix, directed=directed).to_scipy() != matrix).nnz == 0


@pytest.mark.parametrize("directed", [True, False])
def test_to_pyg_and_back(directed):
    edges = pd.DataFrame(
        {
            "from": list("abab"),
            "to": list("baab"),
            "amount": [0.1, 0.1, 1e30, -2],
            "time": 1.7e9 + 0.5,
        }
    )
    nodes = pd.DataFrame({"id": list("abc"), "age": [1.0, 2, 3], "kind": ["x", None, "w"]})
    graph = Graph.from_edges(edges, nodes, label="kind", directed=directed)
    data = graph.to_pyg()
    assert data.validate()
    assert data.y.tolist() == [1, -1, 0]
    back = Graph.from_pyg(data)
    assert (back.directed, back.labels.to_dict()) == (directed, graph.labels.to_dict())
    assert back.edges.equals(graph.edges)
    assert back.features.astype(float).equals(graph.features)


def test_from_pyg_and_back_and_only_training_labels_are_read():
    data = Data(
        x=torch.rand(3, 2),
        edge_index=torch.tensor([[0, 1], [1, 2]]),
        edge_attr=torch.rand(2, 3),
        y=torch.tensor([1, 0, 1]),
        train_mask=torch.tensor([True, True, False]),
        pos=torch.rand(3, 2),
    )
    graph = Graph.from_pyg(data)
    assert graph.labels.to_dict() == {0: 1, 1: 0}
    assert all(torch.equal(graph.to_pyg()[key], data[key]) for key in data.to_dict())


def test_estimators_take_other_libraries_graphs_and_never_their_labels_as_features():
    network = nx.karate_club_graph()
    clubs = dict(network.nodes(data="club"))
    plain = Graph(nx.to_scipy_sparse_array(network), directed=False)
    expected = TRIGNN(**QUICK).fit(plain, clubs).probabilities_
    for given, labels in [
        (network, clubs),
        (network, "club"),
        (igraph.Graph.from_networkx(network, vertex_attr_hashable="name"), "club"),
        (plain.to_pyg(), clubs),
    ]:
        assert np.allclose(
            TRIGNN(**QUICK).fit(given, labels).predict_proba(given), expected, atol=1e-5
        )
    assert len(TRIGNN(**QUICK).fit(plain.to_scipy(), clubs).predict(plain.to_scipy())) == 34
    with pytest.raises(InputError, match="not list"):
        TRIGNN().fit([1, 2])


def test_sets_of_other_libraries_graphs():
    networks = [make(size) for size in range(4, 10) for make in (nx.path_graph, nx.cycle_graph)]
    datas = [
        Graph.from_networkx(n).to_pyg().update({"y": torch.tensor([k % 2])})
        for k, n in enumerate(networks)
    ]
    assert GraphSet(datas).labels.tolist() == [0, 1] * 6
    model = SAGCN(epochs=10, folds=1, random_state=0).fit(datas)
    assert model.predict([nx.cycle_graph(12), nx.path_graph(12)]).tolist() == [1, 0]


def test_transforms_compose_and_batch():
    path = Graph(sparse.eye_array(4, k=1), np.ones(4), directed=False).to_pyg()
    other = Graph.from_edges(payment_network(60).payments, directed=False).to_pyg()
    other.x = torch.ones(other.num_nodes, 1)
    transform = Compose([AddShapeFeatures(), TIMRRewiring(add=0, drop=0.5)])
    small, large = transform(path), transform(other)
    assert [0, 3] in small.edge_index.T.tolist()  # the two ends have the same shape
    assert path.num_edges == 6
    assert not Graph.from_pyg(large).directed
    assert set(map(tuple, other.edge_index.T.tolist())) - set(
        map(tuple, large.edge_index.T.tolist())
    )
    batch = next(iter(DataLoader([small, large], batch_size=2)))
    assert batch.x.shape[1] > 50
    assert batch.x.isfinite().all()


@pytest.mark.parametrize("transform", [AddShapeFeatures(), TIMRRewiring()])
def test_a_transform_treats_a_batch_as_its_graphs(transform):
    graphs = [Graph(np.eye(n, k=1), directed=False).to_pyg() for n in (6, 7, 8)]
    expected = Batch.from_data_list([transform(graph) for graph in graphs])
    batch = Batch.from_data_list(graphs)
    for given in (batch, Data(edge_index=batch.edge_index, batch=batch.batch, num_nodes=21)):
        found = transform(given)
        assert sorted(found.edge_index.T.tolist()) == sorted(expected.edge_index.T.tolist())
        assert found.x is expected.x is None or found.x.equal(expected.x)
