import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, sparse
from truth import from_networkx, random_graph, renumbered, symmetric_graphs, undirected

from graphshape import Graph, GraphSet, InputError
from graphshape.datasets import cash_flows
from graphshape.structure import align
from graphshape.structure.alignment import CHANNELS


def by_name(aligned):
    return dict(zip(aligned.channels, np.moveaxis(aligned.tensor(), -1, 0), strict=True))


@pytest.mark.parametrize("seed", range(12))
def test_fields_follow_the_papers_order(seed):
    graph = random_graph(seed)
    flows, network = (
        nx.from_scipy_sparse_array(graph.adjacency, create_using=nx.DiGraph),
        undirected(graph),
    )
    ranks = nx.pagerank(flows, tol=1e-14, max_iter=999)

    def importance(node):
        return -round(ranks[node], 9), -round(flows.out_degree(node, weight="weight"), 9)

    fields = [
        field[field >= 0].tolist() for field in align([graph], 10, 4).nodes[0] if field[0] >= 0
    ]
    assert [importance(field[0]) for field in fields] == sorted(map(importance, network))[:10]
    assert len({field[0] for field in fields}) == len(fields)
    for field in fields:
        hops = nx.single_source_shortest_path_length(network, field[0])
        keys = {node: (hops[node], importance(node)) for node in hops}
        assert [keys[node] for node in field] == sorted(keys.values())[:4]
        assert len(set(field)) == len(field)


def test_money_channels_padding_and_attributes_by_hand():
    rows = pd.DataFrame({"from": list("abcd"), "to": list("baac"), "amount": [5, 2, 0, 7]})
    graph = Graph.from_edges(rows, pd.DataFrame({"id": list("abcd"), "kind": list("xxyy")}))
    aligned = align([graph], width=5, field=5, channels=["flow", "attributes"])
    assert aligned.tensor().shape == (1, 5, 5, 9)
    assert aligned.mask[0].sum(axis=1).tolist() == [4, 4, 4, 4, 0]
    of_a = aligned.nodes[0, :, 0].tolist().index(0)
    assert {name: values[0, of_a].tolist() for name, values in by_name(aligned).items()} == {
        "inflow": [2, 5, 7, 0, 0],
        "outflow": [5, 2, 0, 7, 0],
        "kind=x": [1, 1, 0, 0, 0],
        "kind=y": [0, 0, 1, 1, 0],
        "hops": [0, 1, 1, 2, 0],
        "link_from_first": [0, 1, 0, 0, 0],
        "amount_from_first": [0, 5, 0, 0, 0],
        "link_to_first": [0, 1, 1, 0, 0],
        "amount_to_first": [0, 2, 0, 0, 0],
    }


@pytest.mark.parametrize("size", [30, 300])
def test_spectral_channels_equal_scipy(size):
    graph = GraphSet.from_edges(cash_flows(1, 3, size, size).transfers)[0]
    weights = graph.symmetrised.toarray()
    degrees = weights.sum(axis=1)
    values, vectors = linalg.eigh(np.diag(degrees) - weights, np.diag(degrees))
    expected = vectors[:, values > 1e-10][:, 0] * np.sqrt(degrees.sum())
    aligned, signed = (align([graph], 20, 2, ["spectral"], signed=s) for s in (False, True))
    expected = expected[aligned.nodes[0]]
    assert_allclose(by_name(aligned)["spectral_position_1"][0], abs(expected), atol=1e-6)
    assert_allclose(
        by_name(aligned)["spectral_distance_1"][0], abs(expected - expected[:, :1]), atol=1e-6
    )
    coordinates = by_name(signed)["spectral_position_1"][0]
    assert_allclose(coordinates * np.sign((coordinates * expected).sum()), expected, atol=1e-6)


def test_repeated_eigenvalues_in_closed_form():
    ring, star = (from_networkx(network) for network in (nx.cycle_graph(200), nx.star_graph(3000)))
    channels = by_name(align([ring, star], 3, 2, ["spectral"]))
    assert_allclose(channels["spectral_position_2"][0], 1)
    assert_allclose(channels["spectral_distance_1"][0, :, 1], 2 * np.sin(np.pi / 200))
    assert not any(values[1].any() for values in channels.values())


@pytest.mark.parametrize(("width", "field"), [(100, 5), (3, 3), (20, 12)])
def test_renumbering_changes_no_value(width, field):
    colours = np.random.default_rng(0).choice(["x", "y"], 30)
    graphs = [*symmetric_graphs(), *map(random_graph, range(20))]
    graphs += [from_networkx(nx.cycle_graph(30), features=colours)]
    graphs += GraphSet.from_edges(cash_flows(6, largest=400).transfers)
    random = np.random.default_rng(0)
    for _ in range(6):  # amounts over twenty orders of magnitude nearly disconnect a graph
        ends = (300 * random.random((2, 900)) ** [[1], [3]]).astype(int)
        graphs.append(
            Graph(sparse.coo_array((random.lognormal(0, 8, 900), tuple(ends)), (300, 300)))
        )
    expected = align(graphs, width, field, CHANNELS).tensor()
    for seed in range(3):
        found = align(
            [renumbered(graph, seed) for graph in graphs], width, field, CHANNELS
        ).tensor()
        differs = ~np.isclose(found, expected, atol=1e-5, equal_nan=True).all(axis=(1, 2, 3))
        assert np.flatnonzero(differs).tolist() == []


def test_neither_threads_nor_other_graphs_matter():
    graphs = [random_graph(seed) for seed in range(9)]
    assert_array_equal(
        align(graphs, n_jobs=3).tensor()[4], align(graphs[4:5], n_jobs=1).tensor()[0]
    )


@pytest.mark.parametrize(
    "options", [{"width": 0}, {"field": 1.5}, {"channels": ["size"]}, {"field": 10**9}]
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        align([random_graph(0)], **options)
