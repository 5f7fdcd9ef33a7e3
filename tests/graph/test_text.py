"""Which columns are text or memos, in files and in frames."""

import numpy as np
import pandas as pd
import pytest

from graphshape import Graph, read_graph
from graphshape.graph.text import is_free_text, split_words

SYLLABLES = [
    a + b for a in ("ba", "de", "ki", "lo", "mu", "ra") for b in ("n", "l", "rt", "ss", "")
]
PAYMENTS = pd.DataFrame(
    {
        "from": ["a", "b", "c"],
        "to": ["b", "c", "a"],
        "amount": [1, 2, 3],
        "channel": ["web", "web", "branch"],
        "Remittance Information": ["Rent; May", "0071", None],
    }
)


@pytest.mark.parametrize(
    ("header", "pattern", "expected"),
    [
        ("about", "sells {} and more", True),
        ("about", "A Study Of {} In The Open Sea", True),
        ("description", "Sells {}", True),
        ("about", "这家公司{}销售二手汽车", True),
        ("customer", "Ann {}", False),
        ("customer", "Ann van der {}", False),
        ("customer", "{} Global Trading Ltd", False),
        ("customer", "12 {} Street, London", False),
        ("full_name", "maria de la {}", False),
        ("contact", "ann.{}@mail.example.com", False),
        ("key", "de89 37a4 {} 4x05", False),
        ("about", "sells used cars", False),
    ],
)
def test_prose_is_free_text_and_names_codes_and_categories_are_not(header, pattern, expected):
    cells = pd.Series([pattern.format(word.title()) for word in SYLLABLES] + [None], name=header)
    assert is_free_text(cells) == expected


def test_words_are_found_in_any_script_and_unicode_form():
    cells = pd.Series(["GEBU\u0308HR f\u00fcr-RE/2031x7 Аренда", "\u2764\ufe0f🍕", b"\xff", 12.5])
    rows, words = split_words(cells)
    assert words.to_pylist() == ["gebühr", "für", "re", "аренда", "\u2764", "🍕"]
    assert rows.tolist() == [0, 0, 0, 0, 1, 1]


def test_a_node_table_keeps_its_text_as_written_and_drops_names(tmp_path):
    nodes = pd.DataFrame({"id": SYLLABLES, "name": [f"Ann {word.title()}" for word in SYLLABLES]})
    nodes["about"] = ["NULL", "007", *(f"Sells {word}, and more" for word in SYLLABLES[2:])]
    nodes.to_csv(tmp_path / "nodes.csv", index=False)
    graph = read_graph(pd.DataFrame({"from": ["ban"], "to": ["bal"]}), tmp_path / "nodes.csv")
    assert list(graph.features) == ["about"]
    about = graph.features["about"].fillna("")
    assert about[["ban", "bal", "bart"]].tolist() == ["", "007", "Sells bart, and more"]


@pytest.mark.parametrize("read", [Graph.from_edges, read_graph])
def test_a_memo_is_used_unless_other_columns_or_none_are_named(read):
    memos = read(PAYMENTS).transfers.features
    assert memos.fillna("").to_dict("list") == {"Remittance Information": ["Rent; May", "0071", ""]}
    assert list(read(PAYMENTS, edge_features="channel").transfers.features) == ["channel"]
    assert read(PAYMENTS, edge_features="").transfers.features is None


@pytest.mark.parametrize("cells", [[None] * 3, [1.5, 2, 3], ["P01", "P02", "P01"], [["a b"]] * 3])
def test_a_column_without_words_is_passed_over(cells):
    table = PAYMENTS.assign(memo=cells)
    assert list(Graph.from_edges(table).transfers.features) == ["Remittance Information"]


def test_the_order_of_rows_that_differ_only_in_their_memos_changes_nothing():
    table = pd.DataFrame({"from": "a", "to": "b", "memo": SYLLABLES})
    assert Graph.from_edges(table).fingerprint == Graph.from_edges(table[::-1]).fingerprint


def test_text_is_left_out_of_a_pytorch_geometric_graph():
    pytest.importorskip("torch_geometric")
    texts = [f"sells {word} and more" for word in SYLLABLES]
    nodes = pd.DataFrame({"id": SYLLABLES, "about": texts, "age": np.arange(30) / 7})
    edges = pd.DataFrame({"from": SYLLABLES, "to": "ban", "memo": texts})
    data = Graph.from_edges(edges, nodes).to_pyg()
    assert data.feature_names == ["age"]
    assert data.edge_attr is None
