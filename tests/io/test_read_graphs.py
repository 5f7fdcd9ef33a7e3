import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

import graphshape as gs

LONG = "case,from,to,amount\n01,a,b,1.5\n1,a,a,3\n01,b,c,2\n"
ROWS = [["01", "a", "b", 1.5], ["01", "b", "c", 2], ["1", "a", "a", 3]]
FILES = {
    "set/01.csv": "from,to,amount\na,b,1.5\nb,c,2\n",
    "set/1.CSV.gz": gzip.compress(b"Amount;TO;From\n3;a;a\n"),
    "set/README.txt": "Two graphs.",
    "__MACOSX/set/._01.csv": b"\0\5",
}
TU = {
    "T/T_A.txt": "1, 2\n2, 1\n1, 2\n4, 5\n5, 4\n",
    "T/T_graph_indicator.txt": "1\n1\n2\n3\n3\n",
    "T/T_graph_labels.txt": "-1\n1\n1\n",
    "T/T_node_labels.txt": "0\n1\n0\n2\n2\n",
    "T/T_node_attributes.txt": "0.5, 1\n1, 2\n2, 3\n3, 4\n4, 5\n",
}


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, dict):
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        elif name.endswith(".zip"):
            with zipfile.ZipFile(path, "w") as archive:
                for member, data in content.items():
                    archive.writestr(member, data)
        else:
            for member, data in content.items():
                write_file(f"{name}/{member}", data)
        return path

    return write_file


@pytest.mark.parametrize(("name", "content"), [("long.csv", LONG), ("a.zip", FILES), ("a", FILES)])
def test_every_layout_gives_the_same_set(write, caplog, name, content):
    caplog.set_level("INFO", "graphshape")
    labels = write("a/labels.csv", "case,kind\n01,ring\n1,\n9,star\n")
    graphs = gs.read_graphs(write(name, content), labels=labels, label="kind")
    assert graphs.edges.to_numpy().tolist() == ROWS
    assert graphs.labels.to_dict() == {"01": "ring"}
    assert [graph.ids.tolist() for graph in graphs] == [list("abc"), ["a"]]
    assert "not there: '9'" in caplog.text


def test_labels_may_name_files(write):
    labels = write("labels.csv", "file,label\n01.csv,x\n1,y\n")
    assert gs.read_graphs(write("a.zip", FILES), labels=labels).labels.to_dict() == {
        "01": "x",
        "1": "y",
    }


def test_node_attributes_by_account_or_by_graph_and_account(write):
    edges = write("long.csv", LONG)
    shared = gs.read_graphs(edges, nodes=write("n.csv", "id,age\na,5\nz,6\n"))
    assert [graph.features["age"].fillna(0).tolist() for graph in shared] == [[5, 0, 0], [5]]
    apart = gs.read_graphs(
        edges, "case", nodes=write("n.csv", "who,Case,age\na,1,7\nz,2,6\n"), id="who"
    )
    assert apart.ids.tolist() == ["01", "1", "2"]
    assert [graph.features["age"].fillna(0).tolist() for graph in apart] == [[0, 0, 0], [7], [6]]


@pytest.mark.parametrize("name", ["T.zip", "T"])
def test_tudataset_by_hand(write, name):
    graphs = gs.read_graphs(write(name, TU))
    assert graphs.edges.to_numpy().tolist() == [["1", "1", "2", 1], ["3", "4", "5", 1]]
    assert graphs.labels.to_dict() == {"1": "-1", "2": "1", "3": "1"}
    assert not graphs[0].directed
    assert graphs[1].features.to_dict("records") == [
        {"label": "0", "attribute": 2, "attribute_2": 3}
    ]
    assert gs.read_graphs(write(name, TU), features="label")[0].features.columns == ["label"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FILES | {"set/2.csv": ""}, "set/2.csv: The table is empty"),
        (FILES | {"set/2.csv": b"\xff\xfe\0"}, "set/2.csv: This is not utf-8"),
        (FILES | {"set/2.csv.gz": b"plain"}, "set/2.csv.gz: This member cannot be read"),
        (FILES | {"set/2.csv": "from,to\na,b\n"}, "set/2.csv: Its columns are"),
        (FILES | {"set/2.csv": "TO,from,amount\na,b,x\n"}, "set/2.csv: Line 2, column 'amount'"),
        ({"picture.png": "x"}, "There are no tables"),
        (TU | {"T/T_A.txt": "1, 9\n"}, "T/T_A.txt: Each line needs two nodes"),
        (TU | {"T/T_A.txt": "1, 2\n1, 3\n"}, "T/T_A.txt: Line 2 joins"),
        (TU | {"T/T_A.txt": "1, x\n"}, "T/T_A.txt: This is not a list of numbers"),
        (TU | {"T/T_node_labels.txt": "1\n"}, "T/T_node_labels.txt: It has 1 lines"),
        (b"no zip", "This is not a readable zip"),
    ],
)
def test_a_broken_member_is_named(write, content, message):
    with pytest.raises(gs.InputError, match=rf"a\.zip: {message}"):
        gs.read_graphs(write("a.zip", content))


def test_a_damaged_member_is_named(write):
    path = write("a.zip", FILES)
    path.write_bytes(path.read_bytes().replace(b"b,c,2", b"b,c,3"))
    with pytest.raises(gs.InputError, match=r"set/01\.csv: This member cannot be read"):
        gs.read_graphs(path)


def test_sets_index_like_arrays():
    table = pd.DataFrame(ROWS, columns=["graph", "from", "to", "amount"])
    graphs = gs.GraphSet.from_edges(table, labels={"1": "x"})
    assert graphs[::-1].edges.to_numpy().tolist() == [ROWS[2], *ROWS[:2]]
    assert graphs[np.array([False, True])].labels.to_dict() == {"1": "x"}
    assert graphs[-1].adjacency.toarray().tolist() == [[3]]
    assert gs.GraphSet(list(graphs), graphs.ids).edges.equals(graphs.edges)


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        ("tu/IMDB-BINARY.zip", (1000, 19_773, 193_062 // 2)),
        ("tu/NCI1.zip", (4110, 122_747, 265_506 // 2)),
        ("eth_phishing/Ethereum1_TN.zip", (700, 4689, 5597)),
    ],
)
def test_public_sets_have_their_published_counts(data, path, counts):
    graphs = gs.read_graphs(data / path)
    assert (len(graphs), graphs.union.n_nodes, len(graphs.union.transfers)) == counts
