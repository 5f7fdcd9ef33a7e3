import gzip
import logging

import pandas as pd
import pytest

import graphshape as gs
from graphshape.io.exports import csv_bytes

CLEAN = "from,to,amount\n007,7,1250.5\n7,NA,-3\nNA,a#1,0\n"
TRANSFERS = [["007", "7", 1250.5], ["7", "NA", -3], ["NA", "a#1", 0]]


@pytest.fixture
def read(tmp_path):
    def write_and_read(edges, nodes=None, **options):
        paths = {"edges.csv": edges, "nodes.csv": nodes}
        for name, text in paths.items():
            if text is not None:
                (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return gs.read_graph(tmp_path / "edges.csv", nodes and tmp_path / "nodes.csv", **options)

    return write_and_read


FORMS = {
    "clean": CLEAN,
    "byte-order mark and Windows line ends": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "  " + CLEAN.replace(",", "   ").replace("\n", " \n "),
    "padded": CLEAN.replace(",", " , "),
    "quoted and padded": '"from", "to", "amount"\n"007", "7", "1250.5"\n7, NA, -3\nNA, a#1, 0',
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace("1250.5", "1.250,5"),
    "money": CLEAN.replace("1250.5", '"$1,250.50"').replace("-3", "($3.00)"),
    "spaced money": CLEAN.replace("1250.5", '"1\u202f250,50 €"').replace("-3", "\u22123 €"),
    "other names": CLEAN.replace("from,to,amount", "SRC,Receiver ID,Amount (EUR)"),
    "unknown names": CLEAN.replace("from,to", "who,whom"),
    "other order": "value,target,source\n1250.5,7,007\n-3,NA,7\n0,a#1,NA",
    "no header": CLEAN.split("\n", 1)[1],
    "title": "Payments, March\nExported by:,Ann,today\n\n" + CLEAN,
    "padded title": "Payments,,\n,,\n" + CLEAN,
    "comments": "# edges from a to b\n# " + CLEAN + "# end\n",
    "empty rows": CLEAN.replace("\n", "\n\n,,\n  \n"),
    "totals": CLEAN + "Total,,1247.5\n",
    "filled totals": CLEAN + "TOTAL,-,1247.5\n",
    "numbered rows": "#,who,whom,amount\n1,007,7,1250.5\n2,7,NA,-3\n3,NA,a#1,0\n",
    "short totals": CLEAN + "Total,1247.5\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in rows": CLEAN.replace("\n", ",\n").replace("amount,", "amount"),
    "row numbers": ",from,to,amount\n0,007,7,1250.5\n1,7,NA,-3\n2,NA,a#1,0\n",
    "repeated header": CLEAN.replace("\nNA", "\nfrom,to,amount\nNA"),
}


@pytest.mark.parametrize("form", FORMS)
def test_files_as_people_save_them(read, form):
    assert read(FORMS[form]).edges.to_numpy().tolist() == TRANSFERS


def test_gzip_and_encodings(read, tmp_path):
    (tmp_path / "e.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert gs.read_graph(tmp_path / "e.csv.gz").edges.to_numpy().tolist() == TRANSFERS
    (tmp_path / "e.csv.gz").write_bytes(gzip.compress(CLEAN.encode())[:-12])
    with pytest.raises(gs.InputError, match="cannot be read"):
        gs.read_graph(tmp_path / "e.csv.gz")
    assert read("from,to\nZoë,b".encode("cp1252"), encoding="cp1252").ids[0] == "Zoë"


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["2026-04-03", "2026-04-13"], {}),
        (["03/04/2026", "13/04/2026"], {}),
        (["4/3/26", "4/13/26"], {}),
        (["03.04.2026 00:00", "13.04.2026 00:00"], {}),
        (["3 Apr 2026", '"April 13, 2026"'], {}),
        (["2026/04/03 12:00 AM", "2026-04-13T02:00:00+02:00"], {}),
        (["20260403", "20260413"], {}),
        (["1775174400", "1776038400"], {}),
        (["03/04/2026"], {"date_order": "day-first"}),
    ],
)
def test_date_spellings(read, cells, options):
    graph = read("from,to,date\n" + "".join(f"a,b,{cell}\n" for cell in cells), **options)
    assert graph.transfers.time.tolist() == [1775174400, 1776038400][: len(cells)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("from,to\n\n", "empty"),
        ("from\na\n", "No column is left for the target"),
        ("from,to,to\na,b,c\n", "Several columns"),
        ("from,to\na,\nc,\n", "No row has an id"),
        ("from,to\na,b\n\nb,c,d\n", "Line 4 has 3 cells"),
        ("1,2\n2,3,1\n3,4,1\n4,5,1\n", "Line 1 has 2 cells"),
        ('from,to,memo\na,b,"open\nb,c,x\n', "Line 2: A quotation mark"),
        ("from,to,amount\na,b,1\nb,c,ten\n", "Line 3, column 'amount': 'ten' is not a number"),
        ("from,to,amount\na,b,1\nb,c,\n", "Line 3.*empty"),
        ("from,to,amount\na,b,inf\n", "not a number"),
        ('from,to,amount\na,b,"1,250"\n', "--decimal"),
        ("from;to;amount\na;b;1.250\n", "--decimal"),
        ("from;to;amount\na;b;1.5\na;b;1,5\n", "one way"),
        ("from,to,amount\na,b,$5\na,b,€5\n", "different currencies"),
        ("from,to,date\na,b,03/04/2026\n", "--date-order"),
        ("from,to,date\na,b,2026-01-01\na,b,soon\n", "Line 3.*not a date"),
        ("from,to\nAnn,b\nb,ann\n", "'Ann', 'ann' differ only in letter case.*--id-case"),
        ("from,to\n1.2E+17,b\n", "rounded"),
        ("from,to\nZoë,b".encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
    ],
)
def test_ambiguous_or_bad_files_name_the_cause(read, text, message):
    with pytest.raises(gs.InputError, match=rf"edges\.csv: .*{message}"):
        read(text)


def test_totals_are_no_label_and_an_account_may_be_called_total(read):
    assert read(CLEAN, "id,y\n7,1\nNA,0\nTotal,1\n", label="y").labels.index.tolist() == ["7", "NA"]
    assert len(read("from,to,amount\n1,total,2\ntotal,1,3\n").edges) == 2


def test_a_date_is_preferred_to_a_time_of_day(read):
    assert read("from,to,time,date\na,b,12:30,2026-04-03\n").transfers.time == [1775174400]


def test_options_settle_ambiguity(read):
    text = 'from,to,amount\nAnn,ann,"1,250"\n'
    assert read(text, id_case="keep", decimal="point").edges.iloc[0].tolist() == [
        "Ann",
        "ann",
        1250,
    ]
    assert read(text, id_case="fold", decimal="comma").edges.iloc[0].tolist() == [
        "ann",
        "ann",
        1.25,
    ]
    assert read(text, id_case="keep", weight="").transfers.amount == [1]


def test_node_columns_get_types_and_labels_one_spelling(read, caplog):
    caplog.set_level(logging.INFO, "graphshape")
    nodes = (
        "Account,Age,vip,zip,opened,Kind\n007,31,yes,01,2020-01-01,Fraud\n"
        "7,n/a,No,02,,fraud \nzed,,,02,2021-01-01,\nNA,5,no,01,,fraud\n"
    )
    graph = read(CLEAN, nodes, label="kind")
    assert graph.ids.tolist() == ["007", "7", "NA", "a#1", "zed"]
    assert graph.labels.to_dict() == dict.fromkeys(["007", "7", "NA"], "fraud")
    assert graph.features.loc["007"].to_dict() == {"Age": 31, "vip": True, "zip": "01"}
    assert graph.features["Age"].isna().tolist() == [False, True, False, True, True]
    assert "'Fraud'" in caplog.text
    assert "'opened'" in caplog.text
    with pytest.raises(gs.InputError, match="cannot be a feature"):
        read(CLEAN, nodes, label="kind", features="age,kind")


def test_guarded_text_reads_back(read):
    ids = ["=1+1", "'=x", "+49", "@a", "-b", "-1", "'plain", 'a,"b"', "two\nlines"]
    written = csv_bytes(pd.DataFrame({"from": ids, "to": "z"}))
    assert b"\n'=1+1," in written
    assert b"\n-1," in written
    assert set(read(written).ids) == {*ids, "z"}


@pytest.mark.parametrize(
    ("path", "nodes", "transfers"),
    [
        ("eth_accounts/edges.csv.gz", 86_622, 106_083),
        ("airports/usa-airports.edgelist", 1_190, 13_599),
        ("bitcoin_otc/soc-sign-bitcoinotc.csv", 5_881, 35_592),
        ("token_transfers/token_transfers.csv.gz", 9_989, 14_323),
        ("grids/case_ACTIVSg2000/branch.csv", 2_000, 3_206),
        ("large/com-dblp.ungraph.txt.gz", 317_080, 1_049_866),
    ],
)
def test_public_files_have_their_published_counts(data, path, nodes, transfers):
    graph = gs.read_graph(data / path)
    assert (graph.n_nodes, len(graph.transfers)) == (nodes, transfers)
