"""Label the nodes of a network, or whole networks, by their shape."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from graphshape.runtime.version import __version__ as __version__

if TYPE_CHECKING:
    from graphshape.estimators import (
        SAGCN,
        TRIGNN,
        GraphClassifier,
        NodeClassifier,
        Nodes,
        TransferClassifier,
        load,
    )
    from graphshape.graph import Graph, GraphSet, TransferTable
    from graphshape.io import read_graph, read_graphs, read_transfers
    from graphshape.runtime.errors import InputError
    from graphshape.runtime.remote import cluster
    from graphshape.scanning import scan

# Names load on first use, so that importing the package costs neither torch nor numba.
_HOMES = {
    "Graph": "graph",
    "GraphClassifier": "estimators",
    "GraphSet": "graph",
    "InputError": "runtime.errors",
    "NodeClassifier": "estimators",
    "Nodes": "estimators",
    "SAGCN": "estimators",
    "TRIGNN": "estimators",
    "TransferClassifier": "estimators",
    "TransferTable": "graph",
    "cluster": "runtime.remote",
    "load": "estimators",
    "read_graph": "io",
    "read_graphs": "io",
    "read_transfers": "io",
    "scan": "scanning",
}
__all__ = [
    "SAGCN",
    "TRIGNN",
    "Graph",
    "GraphClassifier",
    "GraphSet",
    "InputError",
    "NodeClassifier",
    "Nodes",
    "TransferClassifier",
    "TransferTable",
    "cluster",
    "load",
    "read_graph",
    "read_graphs",
    "read_transfers",
    "scan",
]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"graphshape.{_HOMES[name]}"), name)
    if name in (
        "datasets",
        "evaluate",
        "features",
        "learners",
        "nn",
        "report",
        "scanning",
        "structure",
        "topology",
    ):
        return import_module(f"graphshape.{name}")
    raise AttributeError(f"module 'graphshape' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
