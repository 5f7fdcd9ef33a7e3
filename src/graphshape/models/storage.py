"""Fitted state as JSON and named arrays, and back. Only the types listed here are ever built."""

import math
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.base import BaseEstimator

from graphshape.features import encoding, graph_profile, node_profile, nodes, relations, topics
from graphshape.features.fields import FieldEncoder
from graphshape.features.shape import ShapeColumns
from graphshape.models import classifiers, reference, sagcn, schema, tri_inputs, trignn
from graphshape.models.blend import assignment, blend, members, propagation, selftraining, trees
from graphshape.models.blend.spreading import Spreading
from graphshape.nn import FieldNetwork, TRINetwork
from graphshape.runtime.errors import InputError, quoted
from graphshape.topology.attributes import AttributeMetric
from graphshape.topology.planning import Reach

# These names, and each type's fields, are the saved format.
TYPES: dict[str, Any] = {
    "NodeClassifier": classifiers.NodeClassifier,
    "GraphClassifier": classifiers.GraphClassifier,
    "TRIGNN": trignn.TRIGNN,
    "SAGCN": sagcn.SAGCN,
    "tri network": TRINetwork,
    "field network": FieldNetwork,
    "scale": encoding.Scale,
    "table encoder": encoding.TableEncoder,
    "word encoder": encoding.WordEncoder,
    "field encoder": FieldEncoder,
    "topics": topics.Topics,
    "reach": Reach,
    "shape columns": ShapeColumns,
    "shape rule": relations.ShapeRule,
    "attribute metric": AttributeMetric,
    "node describer": nodes.NodeDescriber,
    "node profile": node_profile.NodeProfile,
    "graph profile": graph_profile.GraphProfile,
    "tri member": trignn.Member,
    "tri choice": tri_inputs.Choice,
    "tri spreading": tri_inputs.Spreading,
    "blend": blend.Blend,
    "part": blend.Part,
    "class shares": members.Shares,
    "network member": members.Network,
    "trees": trees.Trees,
    "label spreading": Spreading,
    "propagation": propagation.Propagation,
    "student": selftraining.Student,
    "prototypes": selftraining.Prototypes,
    "assignment": assignment.Assignment,
    "schema": schema.Schema,
    "reference": reference.Reference,
    "spread": reference.Spread,
}
NAMES = {kind: name for name, kind in TYPES.items()}
RESULTS = ("probabilities_", "out_of_fold_", "opinions_", "judged_")  # per row of the fitted data
PLACE_OF_RUNNING = {"device": "cpu", "n_jobs": None}


def pack(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """JSON for the value: a scalar, a list, or an object whose one key names a type."""

    def each(values: Any) -> list[Any]:
        return [pack(item, arrays) for item in values]

    value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": repr(value)}
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, list):
        return each(value)
    if isinstance(value, tuple):
        return {"tuple": each(value)}
    if isinstance(value, dict):
        return {"dict": [each(value), each(value.values())]}
    if isinstance(value, pd.Timestamp):
        return {"timestamp": value.isoformat()}
    if isinstance(value, pd.Index):
        return {"index": pack(value.to_numpy(None if value.dtype.kind in "iu" else object), arrays)}
    if isinstance(value, pd.Series):
        return {"series": each([value.to_numpy(), value.index])}
    if isinstance(value, pd.DataFrame):
        return {"table": each([{name: own.to_numpy() for name, own in value.items()}, value.index])}
    if isinstance(value, np.ndarray):
        if value.dtype.kind not in "biuf":
            return {"objects": each(value)}
        arrays[name := str(len(arrays))] = value.copy(order="C")
        return {"array": name}
    if type(value) not in NAMES:
        raise InputError(
            f"{quoted(value)}, of the type {type(value).__name__}, cannot be saved. "
            "Use text or numbers as ids, labels and column names."
        )
    return {NAMES[type(value)]: {key: pack(own, arrays) for key, own in _state(value).items()}}


def _state(value: Any) -> dict[str, Any]:
    if is_dataclass(value):
        state = {field.name: getattr(value, field.name) for field in fields(value)}
        unset = [
            f.name for f in fields(value) if "is_optional" in f.metadata and state[f.name] is None
        ]
        return {name: own for name, own in state.items() if name not in unset}
    if isinstance(value, torch.nn.Module):
        weights = {name: own.cpu().numpy() for name, own in value.state_dict().items()}
        return {"arguments": value.arguments, "weights": weights}
    parameters = value.get_params() | PLACE_OF_RUNNING
    if isinstance(parameters["random_state"], np.random.RandomState):
        parameters["random_state"] = None
    fitted = {name: own for name, own in vars(value).items() if name.endswith("_")}
    return parameters | {name: own for name, own in fitted.items() if name not in RESULTS}


def unpack(packed: Any, arrays: dict[str, np.ndarray]) -> Any:
    if isinstance(packed, list):
        return [unpack(item, arrays) for item in packed]
    if not isinstance(packed, dict):
        return packed
    ((name, content),) = packed.items()
    if name in TYPES:
        return _built(TYPES[name], {key: unpack(own, arrays) for key, own in content.items()})
    makers: dict[str, Any] = {
        **{"float": float, "tuple": tuple, "timestamp": pd.Timestamp, "array": arrays.__getitem__},
        "dict": lambda parts: dict(zip(*parts, strict=True)),
        "objects": lambda items: np.fromiter(items, dtype=object, count=len(items)),
        "index": lambda values: pd.Index(values.tolist(), tupleize_cols=False),
        "series": lambda parts: pd.Series(*parts),
        "table": lambda parts: pd.DataFrame(*parts),
    }
    return makers[name](unpack(content, arrays))


def _built(kind: Any, state: dict[str, Any]) -> Any:
    if issubclass(kind, torch.nn.Module):
        with torch.device("meta"):  # no memory or random numbers until the real weights arrive
            network = kind(*state["arguments"])
        weights = {name: torch.tensor(own) for name, own in state["weights"].items()}
        network.load_state_dict(weights, assign=True)
        return network.eval()
    if not issubclass(kind, BaseEstimator):
        return kind(**state)
    fitted = {name: own for name, own in state.items() if name.endswith("_") and name[0] != "_"}
    estimator = kind(**{name: own for name, own in state.items() if name not in fitted})
    vars(estimator).update(fitted)
    return estimator
