"""Plain state as JSON and named arrays, and back. No class of ours is named or built here."""

import hashlib
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from graphshape.runtime.errors import InputError, quoted

Arrays = dict[str, np.ndarray]
DECODERS: dict[str, Callable[[Any], Any]] = {
    "float": float,
    "tuple": tuple,
    "timestamp": pd.Timestamp,
    "dict": lambda parts: dict(zip(*parts, strict=True)),
    "objects": lambda items: np.fromiter(items, dtype=object, count=len(items)),
    "index": lambda values: pd.Index(values.tolist(), tupleize_cols=False),
    "series": lambda parts: pd.Series(*parts),
    "table": lambda parts: pd.DataFrame(*parts),
}


def encode(value: Any, arrays: Arrays) -> Any:
    """Return JSON for the value, and add its numeric arrays to `arrays`, each distinct one once.

    What JSON lacks becomes an object with one key, which starts with `$` and names the type.
    """

    def each(values: Any) -> list[Any]:
        return [encode(item, arrays) for item in values]

    match value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value:
        case float(number) if not math.isfinite(number):
            return {"$float": repr(number)}
        case None | bool() | int() | float() | str() as scalar:
            return scalar
        case list():
            return each(value)
        case tuple():
            return {"$tuple": each(value)}
        case dict() if all(isinstance(key, str) and not key.startswith("$") for key in value):
            return dict(zip(value, each(value.values()), strict=True))
        case dict():
            return {"$dict": [each(value), each(value.values())]}
        case pd.Timestamp():
            return {"$timestamp": value.isoformat()}
        case pd.Index():
            values = value.to_numpy(None if value.dtype.kind in "iu" else object)
            return {"$index": encode(values, arrays)}
        case pd.Series():
            return {"$series": each([value.to_numpy(), value.index])}
        case pd.DataFrame():
            return {"$table": each([{k: v.to_numpy() for k, v in value.items()}, value.index])}
        case np.ndarray() if value.dtype.kind not in "biuf":
            return {"$objects": each(value)}
        case np.ndarray():
            content = repr((value.dtype.str, value.shape)).encode() + value.tobytes()
            arrays[name := hashlib.sha256(content).hexdigest()[:16]] = value.copy(order="C")
            return {"$array": name}
    raise InputError(
        f"{quoted(value)}, of the type {type(value).__name__}, cannot be saved without pickle. "
        "Use text or numbers as ids, labels and column names, and plain values in a state. "
        "In place of a function, name a column."
    )


def decode(encoded: Any, arrays: Arrays) -> Any:
    """Undo `encode`."""
    if isinstance(encoded, list):
        return [decode(item, arrays) for item in encoded]
    if not isinstance(encoded, dict):
        return encoded
    if not (tag := next(iter(encoded), "")).startswith("$"):
        return {key: decode(item, arrays) for key, item in encoded.items()}
    content = decode(encoded[tag], arrays)
    return arrays[content] if tag == "$array" else DECODERS[tag[1:]](content)
