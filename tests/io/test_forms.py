"""One random graph in every form, whole and damaged."""

import gzip
import io
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing

import duckdb
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import io as scipy_io

from graphshape import Graph, InputError, read_graph, read_graphs
from graphshape.io import files

IDS = ["007", "7", "NA", "a b", "é,;", "1e3", "9" * 30, "null", "x'y", "#1"]


def random_edges(seed):
    random = np.random.default_rng(seed)
    ends = random.choice(IDS, (40, 2))
    amounts = random.choice([0, -1.125, 1250, 1e-7, 3e21, 0.1 + 0.2], 40)
    return pd.DataFrame({"source": ends[:, 0], "target": ends[:, 1], "weight": amounts})


def network_of(edges):
    return nx.from_pandas_edgelist(edges, edge_attr=True, create_using=nx.MultiDiGraph)


def to_sqlite(edges, path, name="transfers"):
    with closing(sqlite3.connect(path)) as database:
        edges.to_sql(name, database, index=False)


def to_duckdb(edges, path):
    with duckdb.connect(path) as database:
        database.from_arrow(pa.table(edges)).create("transfers")


WRITERS = {
    "e.csv": lambda edges, path: edges.to_csv(path, index=False),
    "e.tsv.gz": lambda edges, path: edges.to_csv(path, sep="\t", index=False),
    "e.parquet": lambda edges, path: edges.to_parquet(path),
    "e.jsonl": lambda edges, path: path.write_text(pl.from_pandas(edges).write_ndjson()),
    "e.json": lambda edges, path: path.write_text(pl.from_pandas(edges).write_json()),
    "e.xlsx": lambda edges, path: edges.to_excel(path, index=False, startrow=2, startcol=1),
    "e.sqlite": to_sqlite,
    "e.duckdb": to_duckdb,
    "e.graphml": lambda edges, path: nx.write_graphml(network_of(edges), path),
    "e.gexf": lambda edges, path: nx.write_gexf(network_of(edges), path),
    "e.gml": lambda edges, path: nx.write_gml(network_of(edges), path),
    "e.net": lambda edges, path: nx.write_pajek(network_of(edges), path),
}
OTHERS = {
    "e.mtx": lambda edges, path: scipy_io.mmwrite(path, Graph.from_edges(edges).to_scipy()),
    "e.m": lambda _, path: path.write_text(
        "function mpc = c\nmpc.bus = [\n1 3 0.5;\n2 1 7;\n];\nmpc.branch = [\n1 2 0.1;\n];\n"
    ),
}


def assert_same(graph, edges):
    expected = Graph.from_edges(edges)
    assert graph.ids.tolist() == expected.ids.tolist()
    pd.testing.assert_frame_equal(graph.edges, expected.edges, rtol=1e-15, atol=0)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", WRITERS)
def test_every_form_reads_back_equal(tmp_path, name, seed):
    WRITERS[name](edges := random_edges(seed), tmp_path / name)
    assert_same(read_graph(tmp_path / name), edges)
    if ".csv" not in name and ".tsv" not in name:  # stored numbers have no decimal mark to mistake
        assert_same(read_graph(tmp_path / name, decimal="comma"), edges)


@pytest.mark.parametrize("name", WRITERS | OTHERS)
def test_a_damaged_file_gives_a_graph_or_our_own_error(tmp_path, name):
    (WRITERS | OTHERS)[name](random_edges(0), tmp_path / name)
    whole, random, refused = (tmp_path / name).read_bytes(), np.random.default_rng(0), 0
    for attempt in range(24):
        content, place = bytearray(whole), int(random.integers(min(len(whole), 20_000)))
        content[place : place + 3 if attempt % 2 else None] = random.bytes(attempt % 4)
        (path := tmp_path / f"{attempt}{name}").write_bytes(content)
        try:
            assert read_graph(path).n_nodes > 0
        except InputError as error:
            assert str(error).startswith(str(path))
            refused += 1
    assert refused > 3


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_objects_keep_their_types_and_get_their_text_read(convert):
    assert_same(read_graph(convert(edges := random_edges(0))), edges)
    assert_same(Graph.from_edges(convert(edges)), edges)
    messy = convert(
        pd.DataFrame({"From": [2**60, 2], "To": [2, 3], "Amount": [" $1,250.50", "(3)"]})
    )
    graph = read_graph(messy, convert(pd.DataFrame({"id": [2, 3], "kind": [0, None]})), "kind")
    assert graph.edges.to_dict("list") == {
        "source": [2, 2**60],
        "target": [3, 2],
        "weight": [-3, 1250.5],
    }
    assert graph.labels.to_dict() == {2: 0}


def test_dates_categories_and_long_numbers_in_typed_files(tmp_path):
    moments = pd.to_datetime(["2026-04-03 01:00+01:00", "2026-04-04 01:00+01:00"])
    edges = pd.DataFrame(
        {"from": [123456789012.0, 2], "to": pd.Categorical(["a", "b"]), "date": moments}
    )
    edges.assign(tags=[["x"], []]).to_parquet(tmp_path / "e.parquet")
    edges.assign(date=moments.tz_convert(None)).to_excel(tmp_path / "e.xlsx")
    for name in ("e.parquet", "e.xlsx"):
        found = read_graph(tmp_path / name).edges.iloc[0].tolist()
        assert found == ["123456789012", "a", 1, moments[0].timestamp()]
    (tmp_path / "e.jsonl").write_text('{"from": 123456789012345678901234567890, "to": 1.0}\n')
    assert read_graph(tmp_path / "e.jsonl").ids.tolist() == ["1", "123456789012345678901234567890"]


def test_a_workbook_with_titles_totals_two_sheets_and_a_rounded_id(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "bank.xlsx"
    rows = [
        ["Payments, March"],
        [],
        ["From", "To", "Amount"],
        ["a", "b", 2.5],
        ["b", "c", 1],
        ["Total", None, 3.5],
    ]
    for name, content in {
        "March": rows,
        "People": [["id", "kind"], ["a", "x"]],
        "Bad": [*rows[:4], [123456789012345678, "a", 1]],
    }.items():
        sheet = book.create_sheet(name)
        for row in content:
            sheet.append(row)
    book.save(path)
    graph = read_graph(f"{path}:march", f"{path}:People", "kind")
    assert (graph.edges["weight"].tolist(), graph.labels.to_dict()) == ([2.5, 1], {"a": "x"})
    with pytest.raises(InputError, match="Choose a sheet; it has 'March', 'People', 'Bad'"):
        read_graph(path)
    with pytest.raises(InputError, match="Line 5, column 'From': A spreadsheet has rounded"):
        read_graph(f"{path}:Bad")


def test_a_sheet_of_notes_is_passed_over_and_day_numbers_are_dates(tmp_path):
    with pd.ExcelWriter(tmp_path / "e.xlsx") as book:
        pd.DataFrame({"Read me": ["An export"]}).to_excel(book, sheet_name="Notes", index=False)
        pd.DataFrame({"from": ["a"], "to": "b", "Date": 46095}).to_excel(book, index=False)
    assert (
        read_graph(tmp_path / "e.xlsx").edges["time"][0] == pd.Timestamp("2026-03-14").timestamp()
    )


def test_a_tables_name_never_becomes_sql(tmp_path):
    path, odd = tmp_path / "what?.db", 'a"; DROP TABLE b; --'
    for name in (odd, "b"):
        to_sqlite(random_edges(name == "b"), path, name)
    before = path.read_bytes()
    assert_same(read_graph(f"{path}:{odd}"), random_edges(0))
    with pytest.raises(InputError, match="There is no table"):
        read_graph(f"{path}:b WHERE 1")
    assert path.read_bytes() == before


def test_several_files_a_pattern_and_standard_input(tmp_path, monkeypatch):
    edges = random_edges(0)
    edges[:25].to_csv(tmp_path / "m1.csv", index=False)
    edges[25:].iloc[:, ::-1].rename(columns=str.upper).to_parquet(tmp_path / "m2.parquet")
    assert_same(read_graph([tmp_path / "m1.csv", tmp_path / "m2.parquet"]), edges)
    assert_same(read_graph(tmp_path / "m?.*"), edges)
    with pytest.raises(InputError, match="given twice"):
        read_graph([tmp_path / "m1.csv", tmp_path / "m*.csv"])
    edges.astype(str).assign(weight=["1"] * 39 + ["lots"]).to_parquet(tmp_path / "m3.parquet")
    with pytest.raises(InputError, match=r"m3\.parquet: Row 40, column 'weight': 'lots'"):
        read_graph(tmp_path / "m?.*")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(edges.to_csv().encode())))
    assert_same(read_graph("-"), edges)


def test_a_folder_of_parquet_files_is_a_set_of_graphs(tmp_path):
    for seed in range(2):
        random_edges(seed).to_parquet(tmp_path / f"{seed}.parquet")
    assert_same(read_graphs(tmp_path)[1], random_edges(1))


LAUGHS = '<!DOCTYPE g [<!ENTITY a "ha"><!ENTITY b "&a;&a;">]><graphml>&b;</graphml>'
PAST_A_LIMIT = {
    "laughs.graphml": (LAUGHS, "entities are never expanded"),
    "outside.gexf": ('<!DOCTYPE g [<!ENTITY a SYSTEM "e.csv">]><gexf>&a;</gexf>', "never expanded"),
    "deep.graphml": ("<a>" * 100_000, "nested too deeply"),
    "deep.gml": ("graph [ " + "a [ " * 100_000, "nested too deeply"),
    "deep.jsonl": ('{"a":' * 100_000, "nested too deeply"),
    "wide.csv": (",".join(f"c{n}" for n in range(30_000)) + "\n" + "1," * 29_999 + "1", "20,000"),
    "cell.csv": ("from,to\n" + "a,b\n" * 2000 + "a," + "b" * 200_000, "100,000 characters"),
    "line.csv": ("a" * 5_000_000, "A line has over"),
    "huge.mtx": (
        "%%MatrixMarket matrix coordinate real general\n9000000000 9000000000 1\n1 1 1\n",
        "promises",
    ),
    "huge.net": ("*Vertices 9000000000\n", "Line 1"),
}
UNDER_A_CAP = """
import resource, sys
from graphshape import InputError, read_graph
import networkx, scipy.io
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + (3 << 30),) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (40, 40))
for path in sys.argv[1:]:
    try:
        read_graph(path)
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory is set through /proc")
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path):
    for name, (content, _) in PAST_A_LIMIT.items():
        (tmp_path / name).write_text(content)
    (tmp_path / "bomb.csv.gz").write_bytes(gzip.compress(b"a,b\n" * 2**22) * 1000)
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = "x"
    book.save(tmp_path / "far.xlsx")
    expected = {name: own[1] for name, own in PAST_A_LIMIT.items()}
    expected |= {"bomb.csv.gz": "unpack it first", "far.xlsx": "stray"}
    command = [sys.executable, "-c", UNDER_A_CAP, *expected]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    for line, (name, message) in zip(said.splitlines(), expected.items(), strict=True):
        assert line.startswith(name)
        assert message in line


def test_a_zip_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "ALWAYS_UNPACKED", 1000)
    with zipfile.ZipFile(tmp_path / "set.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("1.csv", "a,b\n" * 100_000)
    with pytest.raises(InputError, match="unpack it first"):
        read_graphs(tmp_path / "set.zip")


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    to_duckdb(random_edges(0), tmp_path / "e.db")
    monkeypatch.setitem(sys.modules, "duckdb", None)
    with pytest.raises(InputError, match=r'pip install "graphshape\[duckdb\]"'):
        read_graph(tmp_path / "e.db")
