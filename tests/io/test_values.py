"""What cells mean: typed ones as they are, and text by its own file's conventions."""

import datetime
import os
import sqlite3
import subprocess
import sys
import tempfile
from compression import zstd
from contextlib import closing
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from graphshape import Graph, InputError, read_graph, read_graphs

TEN_UTC = pd.Timestamp("2026-03-01 10:00Z").timestamp()


def with_times(cells):
    return "from,to,time\n" + "".join(f'{n},z,"{cell}"\n' for n, cell in enumerate(cells))


@pytest.mark.parametrize(
    "cell",
    [
        "Sun Mar 01 2026 12:00:00 GMT+0200 (Eastern European Standard Time)",
        "Sun Mar 01 2026 05:00:00 GMT-0500",
        "Sun Mar 01 11:00:00 CET 2026",
        "Sun, 01 Mar 2026 10:00:00 GMT",
        "2026-03-01 12:00:00 UTC+2",
        "2026-03-01 15:30 UTC+05:30",
        "2026-03-01 05:00:00 EST",
        "March 1, 2026 2:00 AM PST",
        "20260301100000",
        "202603011000",
        "20260301T100000Z",
        *(str(int(TEN_UTC) * 1000**power) for power in range(4)),
    ],
)
def test_one_moment_in_many_spellings(save, cell):
    assert read_graph(save(with_times([cell]))).transfers.time.tolist() == [TEN_UTC]
    mixed = [save(with_times([cell]), "a.csv"), save(with_times(["2026-03-01T10:00"]), "b.csv")]
    assert read_graph(mixed).transfers.time.tolist() == [TEN_UTC] * 2


def test_steps_stay_as_they_are(save):
    assert read_graph(save(with_times([0, 1, 20260301]))).transfers.time.tolist() == [
        0,
        1,
        20260301,
    ]


@pytest.mark.parametrize("cell", ["9999-12-31", "0001-01-01", "31/12/9999 23:59", "99991231"])
def test_a_date_that_stands_for_none_is_a_gap(save, caplog, cell):
    times = read_graph(save(with_times([cell, "2026-03-01 10:00"]))).edges["time"]
    assert times.fillna(-1).tolist() == [-1, TEN_UTC]
    assert "1 times" in caplog.text


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["26-03-01", "26-03-15"], "--date-order year-first"),
        (["26/03/01", "26/03/15"], "--date-order year-first"),
        (["13/03/2026", "03/13/2026"], "one way"),
        (["2026-03-01 10:00 IST"], "Line 2.*time zone"),
        (["2026-03-01", "17"], "Line 3.*not a date"),
    ],
)
def test_unclear_times_name_the_place(save, cells, message):
    with pytest.raises(InputError, match=message):
        read_graph(save(with_times(cells)))


def test_two_digit_years(save):
    days = pd.to_datetime(["2026-03-14", "2026-03-15"], utc=True).map(pd.Timestamp.timestamp)
    path = save(with_times(["26-03-14", "26-03-15"]))
    assert read_graph(path, date_order="year-first").transfers.time.tolist() == days.tolist()
    path = save(with_times(["14.03.26", "15.03.26"]))
    assert read_graph(path).transfers.time.tolist() == days.tolist()


def test_each_file_has_its_own_conventions(save):
    first = save("from,to,amount,date\na,b,1.250,13/03/2026\na,c,2,01/03/2026", "a.csv")
    second = save("from;to;amount;date\nb;c;5,5;03/13/2026\nb;d;1.250;03/01/2026", "b.csv")
    edges = read_graph([first, second]).edges
    assert edges["weight"].tolist() == [1.25, 2, 5.5, 1250]
    assert edges["time"][:2].tolist() == edges["time"][2:].tolist()
    with pytest.raises(InputError, match=r"c\.csv: Line 2.*--date-order"):
        read_graph([first, save("from,to,amount,date\na,b,1,03/04/2026", "c.csv")])


def test_stored_numbers_and_dates_are_never_parsed(tmp_path):
    moment = datetime.datetime(2026, 3, 1, 10)
    rows = [["a", "b", 5.125, moment], ["b", "c", "7,5", "1 Mar 2026 10:00"]]
    book = openpyxl.Workbook()
    for row in [["from", "to", "amount", "date"], *rows]:
        book.active.append(row)
    book.save(tmp_path / "e.xlsx")
    for source in (
        tmp_path / "e.xlsx",
        pd.DataFrame(rows, columns=["from", "to", "amount", "date"]),
    ):
        assert read_graph(source).edges.to_numpy()[:, 2:].tolist() == [
            [5.125, TEN_UTC],
            [7.5, TEN_UTC],
        ]


def test_decimal_ids_and_an_index_in_parquet(tmp_path):
    numbers = pa.array(map(Decimal, [100, 101, 102]), pa.decimal128(38, 10))
    edges = pa.table({"from": numbers[:2], "to": numbers[1:], "amount": [Decimal("0.1")] * 2})
    parquet.write_table(edges, tmp_path / "e.parquet")
    for index in (pd.RangeIndex(100, 103, name="client"), pd.Index(["100", "101", "102"])):
        nodes = pd.DataFrame({"branch": [102, 101, 100], "kind": list("xyz")}, index)
        nodes.to_parquet(tmp_path / "n.parquet")
        graph = read_graph(tmp_path / "e.parquet", tmp_path / "n.parquet", "kind")
        assert graph.labels.to_dict() == {"100": "x", "101": "y", "102": "z"}
        assert graph.transfers.amount.tolist() == [0.1, 0.1]


@pytest.mark.parametrize("read", [read_graph, Graph.from_edges])
def test_frames_with_arrow_types(read):
    edges = pd.DataFrame({"source": range(11), "target": range(1, 12), "amount": 0.5})
    edges["time"] = pd.Timestamp("2026-03-01 10:00")
    nodes = pd.DataFrame({"id": range(12), "score": [n / 7 for n in range(12)]})
    graph = read(*(table.convert_dtypes(dtype_backend="pyarrow") for table in (edges, nodes)))
    assert graph.features["score"].to_dict() == nodes["score"].to_dict()
    assert set(graph.transfers.time) == {TEN_UTC}


def test_a_partitioned_folder_is_one_table(tmp_path):
    edges = pa.table({"from": ["a", "b"], "to": ["b", "c"], "case": ["x 1", "y"]})
    parquet.write_to_dataset(edges, tmp_path / "ledger", partition_cols=["case"])
    parquet.write_table(edges[:0].drop_columns("case"), tmp_path / "ledger/case=y/empty.parquet")
    (tmp_path / "ledger/_SUCCESS").touch()
    for source in ("ledger", "ledger/*/*.parquet", "**/*.parquet"):
        graph = read_graph(tmp_path / source, edge_features="case")
        assert graph.edges["case"].tolist() == ["x 1", "y"]
        assert read_graphs(tmp_path / source).ids.tolist() == ["x 1", "y"]


def test_zstandard(save):
    packed = zstd.compress(b"from,to\na,b\n")
    assert read_graph(save(packed, "e.csv.zst")).ids.tolist() == ["a", "b"]
    with pytest.raises(InputError, match="cannot be read"):
        read_graph(save(packed[:-4], "e.csv.zst"))


def test_quoted_cells_stay_whole(save):
    assert read_graph(save('from,to,"amount\n(EUR)"\na,b,2\nb,c,3')).transfers.amount.sum() == 5
    assert read_graph(save('from;to;"amount\r\n(EUR)"\r\na;b;2,5')).transfers.amount == [2.5]
    assert read_graph(save('from, to\n"A, ""N"" Ltd", "b"')).ids[0] == 'A, "N" Ltd'
    assert read_graph(save('from   to\n"A  B"   c')).ids[0] == "A  B"
    assert len(read_graph(save('from,to,memo\na,b,"rent,\nMarch"\nb,c,12" pipe')).edges) == 2


@pytest.mark.parametrize("later", ['d,e,"gift', 'd,e,gift"', "d,e,gift", '"d",e,gift'])
def test_a_stray_quote_swallows_no_rows(save, later):
    with pytest.raises(InputError, match="Line 3: A quotation mark"):
        read_graph(save(f'from,to,memo\nz,a,x\na,b,"rent\nb,c,food\n{later}\ne,a,tax\n'))


@pytest.mark.parametrize("name", ["bank.db", "bank.sqlite"])
def test_reading_a_database_keeps_this_processs_locks(tmp_path, name):
    with closing(sqlite3.connect(tmp_path / name, isolation_level=None)) as writer:
        writer.executescript("CREATE TABLE t (src, dst); INSERT INTO t VALUES ('a', 'b')")
        writer.execute("BEGIN IMMEDIATE")
        assert read_graph(tmp_path / name).n_nodes == 2
        other = "import sqlite3, sys; sqlite3.connect(sys.argv[1], 0).execute('BEGIN IMMEDIATE')"
        said = subprocess.run([sys.executable, "-c", other, tmp_path / name], capture_output=True)
        assert b"locked" in said.stderr


READ_WITHOUT_RIGHTS = """
import os, sys
from graphshape import read_graph
read_graph(sys.argv[1] + "/copy.sqlite")  # loads all that it needs
if os.getuid() == 0:
    os.setuid(65534)
print(read_graph(sys.argv[1] + "/bank.sqlite").n_nodes)
"""


@pytest.mark.skipif(os.name != "posix", reason="it sets POSIX permissions")
def test_a_database_in_wal_mode_in_a_read_only_folder():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own is closed to other users
        for name, mode in (("bank", "WAL"), ("copy", "DELETE")):
            with closing(sqlite3.connect(f"{folder}/{name}.sqlite")) as database:
                database.execute(f"PRAGMA journal_mode = {mode}")
                database.executescript("CREATE TABLE t (src, dst); INSERT INTO t VALUES (1, 2)")
        os.chmod(folder, 0o555)  # noqa: PTH101
        command = [sys.executable, "-c", READ_WITHOUT_RIGHTS, folder]
        assert subprocess.run(command, capture_output=True, text=True).stdout == "2\n"
