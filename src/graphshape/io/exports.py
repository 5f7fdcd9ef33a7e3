"""Results in the format that a file's name asks for."""

import io
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphshape.graph import Graph, GraphSet
from graphshape.io.files import COMPRESSIONS, suffix_of
from graphshape.io.output import ONE_FILE, publish
from graphshape.io.table import FORMULA, FilePath
from graphshape.runtime.errors import InputError, printable

FORMATS = ("csv", "parquet", "graphml", "gexf")
ROWS_AT_ONCE = 2**18
GRAPH_SUFFIXES = (".graphml", ".gexf")
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def publish_table(path: FilePath, table: pd.DataFrame, float_format: str | None = None) -> None:
    publish(
        Path(path).parent,
        {Path(path).name: table_bytes(path, table, float_format)},
        command=ONE_FILE,
    )


def table_bytes(
    path: FilePath,
    table: pd.DataFrame,
    float_format: str | None = None,
    data: Graph | GraphSet | None = None,
) -> bytes:
    """Encode a table as CSV or Parquet, compressed if the name ends in `.gz` or `.zst`.

    GraphML and GEXF also need `data`, the graph or set that the table has a row per id of.
    """
    if (suffix := suffix_of(path)) in GRAPH_SUFFIXES:
        if not isinstance(data, Graph | GraphSet):
            raise InputError(f"{path}: This result is a table. Name a .csv or .parquet file.")
        content = _graph_bytes(data, table, suffix)
    elif suffix in (".parquet", ".pq"):
        content = table.to_parquet(index=False)
    else:
        content = csv_bytes(table, float_format)
    compression = COMPRESSIONS.get(Path(path).suffix.lower())
    return content if compression is None else compression.compress(content)


def csv_bytes(table: pd.DataFrame, float_format: str | None = None) -> bytes:
    """Encode a table as CSV, with an apostrophe before text that a spreadsheet would run."""
    header, content = _guarded(table.columns.to_series()).tolist(), io.BytesIO()
    for start in range(0, max(len(table), 1), ROWS_AT_ONCE):
        columns = enumerate(table.iloc[start : start + ROWS_AT_ONCE].items())
        safe = pd.DataFrame({place: _cells(values, float_format) for place, (_, values) in columns})
        safe.to_csv(content, index=False, header=not start and header, lineterminator="\n")
    return content.getvalue()


def _cells(values: pd.Series, float_format: str | None) -> pd.Series:
    if values.dtype.kind != "f" or float_format is None:
        return values if values.dtype.kind in "biufM" else _guarded(values)
    # pandas would format each repeat anew.
    codes, distinct = pd.factorize(values)
    texts = np.array([*(float_format % number for number in distinct.tolist()), ""], dtype=object)
    return pd.Series(texts[codes], values.index, dtype=object)


def _guarded(values: pd.Series) -> pd.Series:
    text = values.astype(str)
    is_number = text.str.fullmatch(r"-\d+(\.\d+)?", na=False)
    return text.mask(text.str.match(FORMULA, na=False) & ~is_number, "'" + text)


def _graph_bytes(data: Graph | GraphSet, table: pd.DataFrame, suffix: str) -> bytes:
    """Encode GraphML or GEXF, summing amounts per pair. In a set, nodes get their graph's row."""
    import networkx as nx

    graph, rows = data, table.drop(columns="id")
    if isinstance(data, GraphSet):
        owners = data.owners
        rows = table.rename(columns={"id": "graph"}).iloc[owners].assign(node=data.node_ids)
        graph = data.union
    assert isinstance(graph, Graph)
    if isinstance(graph.features, pd.DataFrame):
        features = graph.features.drop(columns=[*rows, "id"], errors="ignore").set_axis(rows.index)
        rows = pd.concat([rows, features], axis=1)
    rows = rows.apply(
        lambda values: values if values.dtype.kind in "biuf" else values.map(_xml_text, "ignore")
    )
    ids = pd.Index(map(_xml_text, graph.ids))
    rows = rows.set_axis(ids).rename(columns=_xml_text)
    plain, content = graph.transfers.only_amounts(), io.BytesIO()
    if suffix == ".graphml":
        nx.write_graphml_xml(Graph(plain, rows, ids, graph.directed).to_networkx(), content)
        return content.getvalue()
    # NetworkX takes attributes such as parents and start for GEXF's own, so all get a prefix.
    nx.write_gexf(Graph(plain, rows.add_prefix("_"), ids, graph.directed).to_networkx(), content)
    return re.sub(rb'(<attribute id="\d+" title=")_', rb"\1", content.getvalue())


def _xml_text(value: Any) -> str:
    return _NOT_IN_XML.sub(lambda match: printable(match[0]), str(value))
