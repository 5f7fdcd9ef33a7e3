"""Dataclasses as plain state, which is nested dicts and lists of scalars and arrays."""

import pickle
from dataclasses import Field, fields, is_dataclass
from typing import Any, Union, get_args, get_origin, get_type_hints
from uuid import uuid4

import joblib

State = dict[str, Any]
FIT_ONLY = {"fit_only": True}  # the metadata of a field that no prediction depends on


def to_plain(value: Any) -> Any:
    """Return the value with each dataclass as a dict, or as its own `to_plain` gives it."""
    if hasattr(value, "to_plain"):
        return value.to_plain()
    if is_dataclass(value):
        return {field.name: to_plain(getattr(value, field.name)) for field in _saved_fields(value)}
    if isinstance(value, dict):
        return {key: to_plain(item) for key, item in value.items()}
    return list(map(to_plain, value)) if isinstance(value, list) else value


def from_plain(kind: Any, state: Any) -> Any:
    """Undo `to_plain`. The annotated type `kind`, and never the state, says what is built.

    Every field must be there, so that a changed default cannot alter a saved model.

    >>> from graphshape.topology.planning import Reach
    >>> from_plain(list[Reach | None], [{"hops": 2, "max_size": 16}, None])
    [Reach(hops=2, max_size=16), None]
    """
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Union and isinstance(state, dict):
        matches = (a for a in arguments if {field.name for field in _saved_fields(a)} == set(state))
        return from_plain(next(matches, arguments[0]), state)
    if origin is list:
        return [from_plain(arguments[0], item) for item in state]
    if origin is dict:
        return {key: from_plain(arguments[1], item) for key, item in state.items()}
    if hasattr(kind, "from_plain"):
        return kind.from_plain(state)
    if not (is_dataclass(kind) and isinstance(kind, type)):
        return state
    instance: Any = object.__new__(kind)
    hints = get_type_hints(kind)
    for field in _saved_fields(kind):
        vars(instance)[field.name] = from_plain(hints[field.name], state[field.name])
    return instance


def digest(value: Any) -> str:
    """Return a hash of the content. A dataclass remembers it, and must not change afterwards."""
    memo = vars(value) if is_dataclass(value) else {}
    if "_digest" not in memo:
        try:
            memo["_digest"] = joblib.hash(to_plain(value))
        except pickle.PicklingError:  # such as a lambda, which then equals nothing else
            memo["_digest"] = uuid4().hex
    return memo["_digest"]


def _saved_fields(kind: Any) -> list[Field[Any]]:
    return [field for field in fields(kind) if not field.metadata] if is_dataclass(kind) else []
