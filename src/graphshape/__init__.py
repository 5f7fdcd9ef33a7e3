"""Label the nodes of a network, or whole networks, by their shape."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from graphshape.errors import InputError
    from graphshape.graph import Graph
    from graphshape.io import read_graph
    from graphshape.models import TRIGNN

# Names load on first use, so that importing the package costs neither torch nor numba.
_HOMES = {
    "Graph": "graph",
    "InputError": "errors",
    "TRIGNN": "models",
    "read_graph": "io",
}
__all__ = ["TRIGNN", "Graph", "InputError", "read_graph"]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"graphshape.{_HOMES[name]}"), name)
    if name in ("datasets", "structure", "topology"):
        return import_module(f"graphshape.{name}")
    raise AttributeError(f"module 'graphshape' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
