import re
from xml.etree import ElementTree

import networkx as nx
import pandas as pd
import pytest
from typer.testing import CliRunner

from graphshape import Graph, InputError, read_graph
from graphshape.cli import app
from graphshape.io.exports import table_bytes

# Nodes and edges, as the files' sources count them; the rest are read from SOURCE.txt.
PAJEK = {
    **{"dolphins.net": (62, 159), "USAir97.net": (332, 2126), "football.net": (35, 118)},
    **{"divorce.net": (59, 225), "Stranke94.net": (10, 90), "TinaMatr.net": (11, 41)},
}


def test_every_public_graph_file_has_its_published_counts(data):
    source = (data / "formats" / "SOURCE.txt").read_text()
    lines = re.findall(r"(\S+): (\d+) nodes, (\d+) (?:edge records|stored entries)(.*)", source)
    expected = {name: (int(nodes), int(edges)) for name, nodes, edges, _ in lines} | PAJEK
    graphs = {p.name: read_graph(p) for p in (data / "formats").iterdir() if p.suffix != ".txt"}
    assert {name: (g.n_nodes, len(g.transfers)) for name, g in graphs.items()} == expected
    assert all(graphs[name].directed == (" directed" in rest) for name, *_, rest in lines)
    assert graphs["Stranke94.net"].transfers.amount.min() < 0


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("case118", (118, 186)),
        ("case_ACTIVSg200", (200, 245)),
        ("case_ACTIVSg500", (500, 597)),
        ("case_ACTIVSg2000", (2000, 3206)),
    ],
)
def test_grids_load_and_a_case_equals_its_tables(data, name, counts):
    folder, options = data / "grids" / name, {"features": "Pd,Vm,baseKV", "edge_features": "b"}
    graph = read_graph(
        folder / "branch.csv", folder / "bus.csv", "type", undirected=True, **options
    )
    assert (graph.n_nodes, len(graph.transfers)) == counts
    if (case := folder.with_suffix(".m")).exists():
        assert read_graph(case, label="type", **options).fingerprint == graph.fingerprint
        assert read_graph(case, label="type").labels.equals(graph.labels)


@pytest.mark.parametrize(
    ("path", "counts", "least"),
    [
        ("bitcoin_otc/soc-sign-bitcoinotc.csv", (5881, 35592), -10),
        ("token_transfers/token_transfers.csv.gz", (9989, 14323), 0),
        ("airports/brazil-airports.edgelist", (131, 1074), 1),
        ("large/com-dblp.ungraph.txt.gz", (317080, 1049866), 1),
    ],
)
def test_public_tables_have_their_published_counts(data, path, counts, least):
    graph = read_graph(data / path)
    assert (graph.n_nodes, len(graph.transfers), graph.transfers.amount.min()) == (*counts, least)


def test_pajek_with_arcs_and_edges_and_repeated_labels(tmp_path):
    text = (
        '% note\n*Vertices 4\n1 "a"\n2 "a"\n*Arcs\n1 2 0.5 c Red\n*Edges\n2 3\n*Arcslist\n3 1 2\n'
    )
    (tmp_path / "g.net").write_text(text)
    graph = read_graph(tmp_path / "g.net")
    assert graph.to_scipy().toarray().tolist() == [
        [0, 0.5, 0, 0],
        [0, 0, 1, 0],
        [1, 2, 0, 0],
        [0] * 4,
    ]


def test_graphml_defaults_apply_and_merged_edges_are_refused(tmp_path):
    def read(edges):
        (tmp_path / "g.graphml").write_text(
            '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">'
            '<key id="w" for="edge" attr.name="weight" attr.type="int"><default>4</default></key>'
            f'<graph edgedefault="directed"><node id="A"/><node id="a"/>{edges}</graph></graphml>'
        )
        return read_graph(tmp_path / "g.graphml")

    edge = '<edge id="1" source="A" target="a"/>'
    assert read(edge).edges.to_numpy().tolist() == [["A", "a", 4]]
    assert read("").n_nodes == 2
    with pytest.raises(InputError, match="2 edges, but they make 2 and 1"):
        read(edge * 2)


@pytest.mark.parametrize("format", ["graphml", "gexf", "parquet"])
def test_from_a_graph_file_to_results_in_another_format(tmp_path, monkeypatch, format):
    monkeypatch.chdir(tmp_path)
    network = nx.relabel_nodes(nx.karate_club_graph(), {0: "=1+1", 1: "<a&b>"})
    for node in range(4, 34, 2):
        del network.nodes[node]["club"]
    nx.write_graphml(network, "club.graphml")
    command = f"classify nodes club.graphml --label club --out run --format {format}"
    assert CliRunner().invoke(app, command, catch_exceptions=False).exit_code == 0
    if format == "parquet":
        table = pd.read_parquet("run/predictions.parquet").set_index("id")
    else:
        back = getattr(nx, f"read_{format}")(f"run/predictions.{format}")
        table = pd.DataFrame.from_dict(dict(back.nodes(data=True)), orient="index")
        assert back["=1+1"]["<a&b>"]["weight"] == network["=1+1"]["<a&b>"]["weight"]
        assert back.number_of_edges() == 78
    written = pd.read_csv("run/predictions.csv")
    assert table["predicted"].tolist() == written["predicted"].tolist()
    assert table["given"].count() == 19
    assert "=1+1" in table.index


def test_a_node_table_joins_a_graph_files_attributes(tmp_path):
    network = nx.path_graph("abc")
    nx.set_node_attributes(network, {"a": 1.5, "b": 2.5, "c": 3.5}, "load")
    nx.write_gml(network, tmp_path / "g.gml")
    (tmp_path / "n.csv").write_text("account,kind\nb,x\nz,y\n")
    graph = read_graph(tmp_path / "g.gml", tmp_path / "n.csv", "kind")
    assert graph.features["load"].dropna().to_dict() == {"a": 1.5, "b": 2.5, "c": 3.5}
    assert graph.labels.to_dict() == {"b": "x", "z": "y"}


FEEDER = """function mpc = feeder
mpc.baseMVA = 10;
%% mpc.bus = [ 9 9 9 ];
%{
mpc.branch = [ 9 9 ];
%}
mpc.bus = [ % loads in kW
    1 3 0   0  0 0 1 1 0 20/sqrt(4);
    2 1 250 80 0 0 1 1 0 10
];
mpc.branch = [1, 2, 0.5, 0.3];
[PQ, PV, REF, NONE, BUS_I, BUS_TYPE, PD, QD, GS, BS, BUS_AREA, VM, ...
    VA, BASE_KV] = idx_bus;
Vbase = mpc.bus(1, BASE_KV) * 1e3;  % in volts
Sbase = mpc.baseMVA * 1e6;
mpc.branch(:, [BR_R BR_X]) = mpc.branch(:, [BR_R BR_X]) / (Vbase^2 / Sbase);
mpc.bus(:, 3:4) = mpc.bus(:, [PD, QD]) / 1e3;
"""


def test_matpower_units_are_converted_as_the_case_says(save):
    graph = read_graph(save(FEEDER, "case.m"), edge_features="r,x")
    assert graph.features.loc["2", ["Pd", "Qd"]].tolist() == [0.25, 0.08]
    assert graph.features["baseKV"].tolist() == [10, 10]
    assert graph.edges[["r", "x"]].to_numpy().tolist() == [[0.05, 0.03]]


@pytest.mark.parametrize(
    "code",
    [
        "mpc = scale_load(2, mpc);",
        "mpc.bus(:, PD) = load('more');",
        "if heavy, mpc.bus(:, PD) = 0; end",
        "mpc.branch(1, :) = [];",
    ],
)
def test_other_matpower_code_is_refused_by_its_line(save, code):
    with pytest.raises(InputError, match=r"Line 18: .* plain arithmetic"):
        read_graph(save(FEEDER + code, "case.m"))


GRAPHML = (
    '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">{}<graph edgedefault="directed">'
    '<node id="a"/><node id="b"/><edge source="a" target="b">{}</edge></graph></graphml>'
)
KEY = '<key id="w" {} attr.name="weight" attr.type="double"><default>2e-5</default></key>'
WEIGHTS = {
    "all.graphml": GRAPHML.format(KEY.format('for="all"'), ""),
    "any.graphml": GRAPHML.format(KEY.format(""), ""),
    "unnamed.graphml": GRAPHML.format('<key id="weight"/>', '<data key="weight">2e-5</data>'),
    "exponent.gml": 'graph [ node [ id 0 label "1e5" ] edge [ source 0 target 0 weight 2e-05 ] ]',
    "short.gexf": '<gexf xmlns="http://gexf.net/1.3" version="1.3"><graph><attributes class="node">'
    '<attribute id="0" title="age" type="short"/></attributes><nodes><node id="a"><attvalues>'
    '<attvalue for="0" value="3"/></attvalues></node></nodes><edges>'
    '<edge source="a" target="a" weight="2e-5"/></edges></graph></gexf>',
}


@pytest.mark.parametrize("name", WEIGHTS)
def test_weights_as_the_formats_allow_them(save, name):
    assert read_graph(save(WEIGHTS[name], name)).transfers.amount.tolist() == [2e-5]


def test_any_column_is_an_attribute_in_gexf():
    names = ["parents", "viz", "spells", "start", "end", "pid", "label", "_x"]
    graph = Graph([[0, 1], [0, 0]], pd.DataFrame(1.5, range(2), names))
    root = ElementTree.fromstring(table_bytes("g.gexf", pd.DataFrame({"id": [0, 1]}), data=graph))
    assert [own.get("title") for own in root.iterfind(".//{*}attribute")] == names
    assert [own.get("value") for own in root.iterfind(".//{*}attvalue")] == ["1.5"] * 16
