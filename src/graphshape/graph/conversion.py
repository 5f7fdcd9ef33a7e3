"""Any library's graph as ours."""

from typing import Any

from scipy import sparse

from graphshape.graph.graph import Graph
from graphshape.runtime.errors import InputError, quoted


def library_of(value: Any) -> str:
    libraries = (kind.__module__.split(".")[0] for kind in type(value).__mro__)
    return next(
        (name for name in libraries if name in ("networkx", "igraph", "torch_geometric")), ""
    )


def as_graph(value: Any, label: Any = None) -> Graph:
    """Convert any library's graph. `label` names a node attribute in NetworkX or igraph."""
    if (library := library_of(value)) in ("networkx", "igraph"):
        return (Graph.from_networkx if library == "networkx" else Graph.from_igraph)(value, label)
    if label is not None:
        raise InputError(
            f"Labels must be a mapping or a Series from id to label, not {quoted(label)}."
        )
    if library and (hasattr(value, "edge_index") or hasattr(value, "node_types")):
        return Graph.from_pyg(value)
    if isinstance(value, Graph) or sparse.issparse(value):
        return value if isinstance(value, Graph) else Graph(value)
    raise InputError(
        "Expected a graphshape.Graph, a SciPy sparse matrix, or a graph of NetworkX, igraph or "
        f"PyTorch Geometric, not {type(value).__name__}."
    )
