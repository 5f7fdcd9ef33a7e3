"""Files that hold a whole graph, as a table of edges and a table of nodes."""

import io
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

import numpy as np
import pyarrow as pa

from graphshape.io.files import as_utf8, read_bytes, suffix_of
from graphshape.io.matpower import parse_matpower
from graphshape.io.pajek import MOST_UNLISTED_NODES, parse_pajek
from graphshape.io.sources import Source, is_path
from graphshape.io.stores import reading_as
from graphshape.io.table import FilePath, Table, about
from graphshape.io.typed import Columns, record_columns, typed_table
from graphshape.runtime.errors import InputError, quoted
from graphshape.runtime.progress import note

DEEPEST = 100
Parts = tuple[Columns, Columns, bool]  # edges, nodes, and whether edges are directed


@dataclass(frozen=True)
class NetworkFile:
    """`edges` has the columns `source` and `target`, and `nodes` the column `id`."""

    edges: Table
    nodes: Table
    directed: bool


def is_network(source: Source) -> bool:
    return is_path(source) and suffix_of(source) in READERS


def read_network(path: FilePath, encoding: str) -> NetworkFile:
    kind, read = READERS[suffix_of(path)]
    with about(path):
        data = read_bytes(path)
        with reading_as(f"{kind} file"):
            edges, nodes, directed = read(path, data, encoding)
            if not len(nodes[0][1]):
                raise InputError("The graph has no nodes.")
            tables = [typed_table(str(path), columns, False) for columns in (edges, nodes)]
    return NetworkFile(tables[0], tables[1], directed)


def _graphml(_: FilePath, data: bytes, __: str) -> Parts:
    import networkx as nx

    counts = _count_elements(data)
    root = ElementTree.fromstring(data)
    keys = [element for element in root if element.tag.split("}")[-1] == "key"]
    for key in keys:  # the format makes names optional, and NetworkX does not
        key.attrib.setdefault("attr.name", key.get("id", ""))
        key.attrib.setdefault("attr.type", "string")
    if root.tag == "graphml":
        root.set("xmlns", "http://graphml.graphdrawing.org/xmlns")
    reader = nx.GraphMLReader(edge_key_type=str, force_multigraph=True)
    network, *_others = reader(string=ElementTree.tostring(root))
    # NetworkX applies a default only if its key is for nodes alone, or for edges alone.
    declared, defaults = reader.find_graphml_keys(reader.xml)
    for name, value in defaults.items():
        for kind in ("node", "edge") if declared[name]["for"] in ("all", None) else ():
            network.graph[f"{kind}_default"][declared[name]["name"]] = value
    return _from_network(network, counts)


def _gexf(_: FilePath, data: bytes, __: str) -> Parts:
    import networkx as nx

    counts = _count_elements(data)
    # NetworkX lacks some of the types in GEXF 1.3.
    data = re.sub(rb"""(<attribute\s[^>]*\btype=["'])(short|byte|biginteger)""", rb"\1long", data)
    data = re.sub(rb"""(<attribute\s[^>]*\btype=["'])bigdecimal""", rb"\1double", data)
    data = re.sub(rb"""(<attribute\s[^>]*\btype=["'])char(acter)?""", rb"\1string", data)
    network = nx.read_gexf(io.BytesIO(data))
    for name, attributes in network.nodes(data=True):
        attributes.pop("viz", None)
        if attributes.get("label") in (name, None):
            attributes.pop("label", None)
    return _from_network(network, counts)


def _count_elements(data: bytes) -> Counter[str]:
    """Count the XML elements by tag, and refuse entities before any parser can expand one."""
    parser, counts, depth = expat.ParserCreate(namespace_separator=" "), Counter[str](), 0

    def enter(name: str, _: Any) -> None:
        nonlocal depth
        counts[name.split()[-1]] += 1
        if (depth := depth + 1) > DEEPEST:
            raise RecursionError

    def leave(_: str) -> None:
        nonlocal depth
        depth -= 1

    def refuse(name: str, *_: Any) -> None:
        raise InputError(
            f"Line {parser.CurrentLineNumber:,}: It declares the XML entity {quoted(name)}, and "
            "entities are never expanded. Export the graph without them."
        )

    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.EntityDeclHandler = refuse
    parser.Parse(data, True)
    return counts


def _gml(_: FilePath, data: bytes, encoding: str) -> Parts:
    import networkx as nx

    # Repeated edges are often written without this flag, and NetworkX then refuses them.
    text = re.sub(r"(?m)^\s*multigraph\s+[01]\s*$", "", as_utf8(data, encoding).decode())
    text = re.sub(r"(?m)^\s*graph\s*\[", "graph [ multigraph 1 ", text, count=1)
    # NetworkX reads 1e-05 as 1 and an attribute e, unless the number has a point.
    number = r'"[^"]*"|(?<![\w.])(\d+)([eE][-+]?\d+)\b'
    text = re.sub(number, lambda match: f"{match[1]}.0{match[2]}" if match[1] else match[0], text)
    network = nx.parse_gml(text.encode("ascii", "xmlcharrefreplace").decode(), label=None)
    labels = {node: str(label) for node, label in network.nodes(data="label") if label is not None}
    if len(set(labels.values())) == len(network):
        for node in network:
            del network.nodes[node]["label"]
        network = nx.relabel_nodes(network, labels)
    return _from_network(network, Counter())


def _from_network(network: Any, counts: Counter[str]) -> Parts:
    if counts["node"] > len(network) or counts["edge"] > network.number_of_edges():
        raise InputError(
            f"It lists {counts['node']:,} nodes and {counts['edge']:,} edges, but they make "
            f"{len(network):,} and {network.number_of_edges():,}. Give each its own id, and "
            "export one graph, without nesting."
        )
    by_default = [network.graph.get(f"{kind}_default", {}) for kind in ("edge", "node")]
    links = list(network.edges(data=True))
    edges = record_columns([by_default[0] | attributes for *_, attributes in links])
    edges = [
        (name, [1 if v is None else v for v in values] if name == "weight" else values)
        for name, values in edges
        if name not in ("id", "networkx_key")
    ]
    nodes = record_columns([by_default[1] | record for _, record in network.nodes(data=True)])
    ends = [(name, [link[end] for link in links]) for end, name in enumerate(("source", "target"))]
    return _behind(ends, edges), _behind([("id", list(network))], nodes), network.is_directed()


def _behind(first: Columns, others: Columns) -> Columns:
    taken = [name for name, _ in first]
    return first + [
        (f"{n} attribute" if str(n).lower() in taken else n, cells) for n, cells in others
    ]


def _pajek(path: FilePath, data: bytes, encoding: str) -> Parts:
    labels, edges = parse_pajek(as_utf8(data, encoding).decode())
    directed = any(edge[3] for edge in edges)
    if directed and (mutual := [(b, a, w, d) for a, b, w, d in edges if not d and a != b]):
        note(f"{path}: It has arcs too, so each of its {len(mutual):,} edges runs both ways.")
        edges += mutual
    are_ids = len(set(labels) - {None, ""}) == len(labels)
    ids = labels if are_ids else list(range(1, len(labels) + 1))
    columns = [[ids[e[0]] for e in edges], [ids[e[1]] for e in edges], [e[2] for e in edges]]
    nodes = [("id", ids)] + [("label", labels)] * (not are_ids)
    return list(zip(("source", "target", "weight"), columns, strict=True)), nodes, directed


def _matrix_market(_: FilePath, data: bytes, __: str) -> Parts:
    from scipy import io as scipy_io
    from scipy import sparse

    rows, columns, entries, _, field, symmetry = scipy_io.mminfo(io.BytesIO(data))
    if rows != columns or field == "complex":
        raise InputError(
            f"A graph needs a square, real matrix, not {rows:,} x {columns:,}, {field}."
        )
    if entries > len(data) or rows > len(data) + MOST_UNLISTED_NODES:
        raise InputError("Its header promises far more than the file holds. Export it again.")
    # SciPy's reader crashes the process on a NUL, or on some files that end within a line.
    safe = io.BytesIO(data.replace(b"\0", b"?") + b"\n")
    matrix = sparse.coo_array(scipy_io.mmread(safe, spmatrix=False))
    kept = matrix.row >= matrix.col if symmetry == "symmetric" else slice(None)
    edges = {"source": matrix.row + 1, "target": matrix.col + 1, "weight": matrix.data}
    nodes = [("id", pa.array(np.arange(rows) + 1))]
    edge_columns = [(name, pa.array(values[kept])) for name, values in edges.items()]
    return edge_columns, nodes, symmetry != "symmetric"


def _matpower(_: FilePath, data: bytes, encoding: str) -> Parts:
    return *parse_matpower(as_utf8(data, encoding).decode()), False


READERS: dict[str, tuple[str, Callable[[FilePath, bytes, str], Parts]]] = {
    ".graphml": ("GraphML", _graphml),
    ".gexf": ("GEXF", _gexf),
    ".gml": ("GML", _gml),
    ".net": ("Pajek", _pajek),
    ".mtx": ("Matrix Market", _matrix_market),
    ".m": ("MATPOWER", _matpower),
}
