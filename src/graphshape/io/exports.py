"""Results in the format that a file's name asks for."""

import gzip
import io
import re
from pathlib import Path
from typing import Any

import pandas as pd

from graphshape.errors import InputError, printable
from graphshape.graph import Graph, GraphSet
from graphshape.io.files import suffix_of
from graphshape.io.output import csv_bytes, publish
from graphshape.io.table import FilePath

FORMATS = ("csv", "parquet", "graphml", "gexf")
GRAPH_SUFFIXES = (".graphml", ".gexf")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def publish_table(path: FilePath, table: pd.DataFrame, float_format: str | None = None) -> None:
    publish(Path(path).parent, {Path(path).name: table_bytes(path, table, float_format)})


def table_bytes(
    path: FilePath,
    table: pd.DataFrame,
    float_format: str | None = None,
    data: Graph | GraphSet | None = None,
) -> bytes:
    """As CSV or Parquet, and gzipped if the name ends in `.gz`.

    With the `data` that it has a row per id of, it can also be GraphML or GEXF.
    """
    if (suffix := suffix_of(path)) in GRAPH_SUFFIXES:
        if data is None:
            raise InputError(f"{path}: This result is a table. Name a .csv or .parquet file.")
        content = _graph_bytes(data, table, suffix)
    elif suffix in (".parquet", ".pq"):
        content = table.to_parquet(index=False)
    else:
        content = csv_bytes(table, float_format)
    return gzip.compress(content, mtime=0) if Path(path).suffix.lower() == ".gz" else content


def _graph_bytes(data: Graph | GraphSet, table: pd.DataFrame, suffix: str) -> bytes:
    """One edge per pair, with the summed amounts. In a set, each node shows its graph's row."""
    import networkx as nx

    graph, rows = data, table.drop(columns="id")
    if isinstance(data, GraphSet):
        owners = data.owners
        rows = table.rename(columns={"id": "graph"}).iloc[owners].assign(node=data.node_ids)
        graph = data.union
    assert isinstance(graph, Graph)
    if isinstance(graph.features, pd.DataFrame):
        own = graph.features.drop(columns=[*rows, "id"], errors="ignore").set_axis(rows.index)
        rows = pd.concat([rows, own], axis=1)
    rows = rows.apply(
        lambda values: values if values.dtype.kind in "biuf" else values.map(_xml_text, "ignore")
    )
    ids = pd.Index(map(_xml_text, graph.ids))
    rows = rows.set_axis(ids).rename(columns=_xml_text)
    plain = graph.transfers.only_amounts()
    content = io.BytesIO()
    write = nx.write_gexf if suffix == ".gexf" else nx.write_graphml_xml
    write(Graph(plain, rows, ids, graph.directed).to_networkx(), content)
    return content.getvalue()


def _xml_text(value: Any) -> str:
    return _NOT_IN_XML.sub(lambda found: printable(found[0]), str(value))
