"""The migration from format 1, which named classes and left constants to the code.

Every literal here is a fact about format 1, and must not follow later changes to the code.
"""

from typing import Any

import numpy as np

from graphshape.persist.encoding import DECODERS, Arrays
from graphshape.runtime.state import State

# Constants that format 2 stores, by format 1's name of the type that depended on them.
CONSTANTS: dict[str, State] = {
    "scale": {"clip": 8.0},
    "field encoder": {"spectral_weight": 0.2},
    "shape columns": {"thresholds": (1, 2, 4, 8, 16, 32, 64)},
    "shape rule": {"stan_size": 32, "compared_pairs": 500_000, "smallest_window": 8},
}
SUMMARIES = ["mean", "spread", "least", "greatest"]
TOTALS = {"degree_bins": [1, 2, 3, 4, 6, 9, 15, 31, 63], "quantiles": [0.1, 0.5, 0.9]}
NO_PERIOD = {
    "lengths": [],
    "are_seconds": False,
    "span": 0.0,
    "repeats_show": 0.0,
    "most_partners": 0,
}
SIFTING = {"with likeness": 0, "sifted": 5}
# Format 1 named summary features in English.
NAMES = {
    "number of partners": "degree",
    "number of senders": "in_degree",
    "number of receivers": "out_degree",
    "balance of received over sent, from -1 to 1": "balance",
    "share of partners linked both ways": "reciprocity",
    "transfers to itself": "self_transfers",
    "transfers per partner": "repeats",
    "time from first to last transfer": "time_span",
    "mean gap between transfers": "mean_gap",
    "least number of a partner's partners": "least_neighbour_degree",
    "greatest number of a partner's partners": "greatest_neighbour_degree",
    "number of nodes": "nodes",
    "number of linked pairs": "edges",
} | {
    f"{words} {verb}": f"{direction}_{name}"
    for direction, verb in (("in", "received"), ("out", "sent"))
    for words, name in (
        ("number of transfers", "transfers"),
        ("total amount", "amount"),
        ("mean amount", "mean_amount"),
        ("smallest amount", "min_amount"),
        ("largest amount", "max_amount"),
        ("share of negative amounts", "negative_share"),
    )
}


def migrate(encoded: Any, arrays: Arrays) -> State:
    """Return the state, as format 2 has it, of format 1's JSON and arrays."""
    old = _decode(encoded, arrays)
    classes, members = len(old["classes_"]), []
    if "blend_" in old:
        for part in old["blend_"]["parts"]:
            fits = [_learner(part["name"], member, old) for member in part["members"]]
            members.append({"key": part["name"], "factors": part["factors"], "fits": fits})
        weights = {"biases": old["blend_"]["biases"], "label_density": old["blend_"]["density"]}
    else:
        fits = _networks(old, np.arange(classes), classes)
        members.append({"key": fits[0]["key"], "factors": np.ones(2), "fits": fits})
        weights = {"biases": np.zeros((2, classes)), "label_density": 1.0}
    return {
        "estimator": old["$type"],
        "parameters": {name: v for name, v in old.items() if name != "$type" and name[-1] != "_"},
        "calibration": {
            **{"held_out": np.empty((2, 0, classes)), "codes": np.empty(0, np.int64)},
            **{"counts": np.zeros(classes, np.int64), "log_weights": np.zeros(classes)},
            **{"classes": [], "knots": np.empty((2, 0)), "uses_labels": True},
            **{"other_period": None, "only": None, "offsets": {}},
        },
        "ensemble": {
            "members": members,
            "contacts": {},
            **weights,
            "floor": 0.002 if "blend_" in old else 1e-30,
        },
        "figures": old["members_"] if "blend_" in old else None,
        "reference": _reference(old["reference_"]),
        "reading": old.get("reading_", {}),
        **{name: old[f"{name}_"] for name in ("classes", "labels", "fingerprint")},
        "schema": old["schema_"] | {"span": 0.0},
    }


def _decode(encoded: Any, arrays: Arrays) -> Any:
    """An object of ours becomes a dict of its fields. Learners and estimators keep a `$type`."""
    if isinstance(encoded, list):
        return [_decode(item, arrays) for item in encoded]
    if not isinstance(encoded, dict):
        return encoded
    ((kind, content),) = encoded.items()
    if kind == "array" or kind in DECODERS:
        return arrays[content] if kind == "array" else DECODERS[kind](_decode(content, arrays))
    fields = {name: _decode(value, arrays) for name, value in content.items()}
    is_typed = kind == "class shares" or "classes_" in fields
    return fields | CONSTANTS.get(kind, {}) | ({"$type": kind} if is_typed else {})


def _learner(key: str, old: State, model: State) -> State:
    profile = model["profile_"]
    encoding = _encoding(profile["attribute_encoder"], profile["topics"], 24)
    if "shares" in old:
        return {"key": "class shares", "shares": old["shares"]}
    if "estimator" in old:
        return _networks(old["estimator"], old["columns"], old["n_classes"])[0]
    if "text" in old:
        state = {"text": old["text"], "is_forest": "\naverage_output" in old["text"]}
        if old["source"] == "attributes":
            return state | {"key": key, "encoder": profile["attribute_encoder"]}
        state["table"] = _node_table(profile) if "directed" in profile else _graph_table(profile)
        if old["source"] != "columns":
            nearby = {"n_classes": len(model["classes_"]), "diffusion": _diffusion(10), "folds": 5}
            state["nearby"] = nearby | {"by_single_transfers": False}
    elif "network" in old:
        state = {"encoding": encoding, "network": old["network"]}
        if old["view"] is not None:
            rewiring = {"sifting": SIFTING.get(old["view"]), "nearest": 10, "weight": 0.1}
            rewiring["sampled"] = 20_000
            state["rewiring"] = rewiring if old["view"] in SIFTING else None
            state["diffusion"] = _diffusion(10)
    elif key == "self-training":
        state = old | {"encoder": profile["attribute_encoder"], "smoothing": _diffusion(4)}
    elif key == "prototypes":
        state = old | {"encoding": encoding, "smoothing": _diffusion(4), "inverse_temperature": 7.5}
    elif key == "label spreading":
        state = old | {"diffusion": _diffusion(20), "smoothing": 1e-3, "folds": 5}
    elif key == "spectral position":
        state = old | {"dimensions": 64, "shift": 0.7, "smoothing": _diffusion(3), "ridge": 1.0}
        state |= {"inverse_temperature": 5.0, "folds": 5}
    else:
        state = old | {"labels": model["node_labels_"], "inverse_temperature": 3.0}
    return state | {"key": key}


def _networks(old: State, classes: np.ndarray, n_classes: int) -> list[State]:
    """Return a learner for each network of a `TRIGNN` or `SAGCN` that knew these class numbers."""
    if old["$type"] == "SAGCN":
        layout = {
            name: old[name] for name in ("width", "field", "dimensions", "signed", "teleport")
        }
        layout |= {"channels": list(old["channels"]), "edge_encoder": old["edge_encoder_"]}
        layout["with_times"] = False
        key, parts = (
            "SA-GCN+" if old["adversarial"] else "SA-GCN",
            (old["networks_"], old["score_factors_"], old["choices_"]),
        )
        return [
            {"key": key, "layout": layout, "encoder": old["encoder_"], **choices}
            | {"network": _all_classes(network, classes, n_classes), "inverse_temperature": factor}
            for network, factor, choices in zip(*parts, strict=True)
        ]
    describer = old["describer_"]
    encoder = {
        "persistence": describer["shape"],
        "period": NO_PERIOD,
        "others": None,
        "directed": describer["directed"],
    }
    encoder |= {
        f"{name}s": describer[f"{name}_encoder"] for name in ("attribute", "edge", "flow", "shape")
    }
    channels: State = {"names": [], "add": None, "drop": None, "close_nodes": 0}
    shared = {"encoder": encoder, "settings": old["spreading_"], "channels": channels}
    return [
        {
            "key": "TRI-GNN",
            "inputs": shared | {"rule": member["rule"], "choice": member["choice"]},
            "network": _all_classes(member["network"], classes, n_classes),
            "inverse_temperature": member["score_factor"],
            "chosen": {},
        }
        for member in old["members_"]
    ]


def _all_classes(network: State, classes: np.ndarray, n_classes: int) -> State:
    """Give a network outputs for the classes that its fold lacked, each with probability 0."""
    arguments, weights = list(network["arguments"]), dict(network["weights"])
    is_field_network = "output.bias" in weights
    layer = "output" if is_field_network else f"layers.{arguments[3] - 1}"
    arguments[2 if is_field_network else 1], axis = n_classes, 0 if is_field_network else -1
    for name, filler in ((f"{layer}.weight", 0), (f"{layer}.bias", -1e6)):
        by_class = np.moveaxis(weights[name], axis, 0)
        widened = np.full((n_classes, *by_class.shape[1:]), filler, dtype=by_class.dtype)
        widened[classes] = by_class
        weights[name] = np.moveaxis(widened, 0, axis).copy()
    # A TRI network had no residual connections.
    return {"arguments": arguments + [False] * (not is_field_network), "weights": weights}


def _node_table(profile: State) -> State:
    encoders, count = profile["encoders"], len(profile["distinct"])
    families: list[Any] = [
        ("attributes", _encoding(profile["attribute_encoder"], profile["topics"], 24), None),
        ("flows", _flows(profile, with_roles=False), encoders["flow"]),
    ]
    if profile["shape"] is not None:
        families += [("cycles", None, encoders["cycles"])]
        families += [("persistence", profile["shape"], encoders["shape"])]
    poolings = {"neighbours": SUMMARIES}
    if profile["directed"]:
        poolings = {side: ["mean", "least", "greatest"] for side in ("receivers", "senders")}
    pooled = [place for place in range(count) if place < 32 or place >= count - 32]
    poolings["neighbours' neighbours"] = ["mean"]
    return _table(families, profile["distinct"], pooled, poolings, None)


def _graph_table(profile: State) -> State:
    encoders, by_node = profile["encoders"], profile["distinct"]["nodes"]
    families: list[Any] = [
        ("flows", _flows(profile, with_roles=True), encoders["flow of nodes"]),
        ("totals", TOTALS, encoders["flow of graphs"]),
    ]
    if profile["with_shape"]:
        families += [("cycles", None, encoders["shape of nodes"])]
        families += [("graph persistence", None, encoders["shape of graphs"])]
    encoder, topics = profile["attribute_encoder"], profile["topics"]
    families.append(("attribute summaries", _encoding(encoder, topics, 64), None))
    # The summaries of attributes came after the pooled columns, and now come before them.
    totals = sum(_width(encoders[name]) for name in encoders if name.endswith("of graphs"))
    pooled, attributes = (
        5 * len(by_node),
        3 * (len(topics["components"]) if topics else _width(encoder)),
    )
    order = np.r_[:totals, totals + attributes + np.arange(pooled), totals : totals + attributes]
    selected = order[profile["distinct"]["graphs"]].astype(int).tolist()
    poolings = {"nodes": SUMMARIES, "best linked nodes": ["mean"]}
    return _table(families, by_node, list(range(len(by_node))), poolings, selected)


def _table(families: list[Any], *layout: Any) -> State:
    return {
        "families": [{"key": key, "version": 1, "state": state} for key, state, _ in families],
        "encoders": [encoder for _, _, encoder in families],
        **dict(zip(("node_columns", "pooled", "poolings", "selected"), layout, strict=True)),
    }


def _reference(old: State) -> State:
    def key(words: str) -> str:
        if words.startswith("'"):
            return f"attribute:{words[1:-1]}"
        summary, _, rest = words.removesuffix(" among its nodes").partition(" ")
        return NAMES.get(words) or f"{summary}:{NAMES[rest]}"

    encoder = old["encoder"]
    scales, gaps = (
        {key(n): s for n, s in encoder["scales"].items()},
        list(map(key, encoder["with_gaps"])),
    )
    embedding = {
        "attributes": old["attribute_encoder"],
        "topics": old["topics"],
        "topic_weight": 2.0,
    }
    had_gaps = any(name.startswith("attribute:") for name in gaps)
    return {
        "embedding": embedding | {"summary": encoder | {"scales": scales, "with_gaps": gaps}},
        "distributions": {key(words): spread for words, spread in old["spreads"].items()},
        "points": old["places"],
        "radius": old["reach"] + 0.02,
        "usual_gaps": old.get("usual_gaps", float(had_gaps)),
        "notable_gaps": 0.25,
        **{name: old[name] for name in ("cases", "fingerprint", "labelled")},
    }


def _encoding(encoder: State | None, topics: State | None, topics_in_table: int) -> State:
    return {"encoder": encoder, "topics": topics, "topics_in_table": topics_in_table}


def _flows(profile: State, with_roles: bool) -> State:
    return {
        "edge_encoder": profile["edge_encoder"],
        "with_roles": with_roles,
        "period": NO_PERIOD,
        "teleport": 0.15,
    }


def _diffusion(steps: int) -> State:
    return {"steps": steps, "decay": 0.9}


def _width(encoder: State | None) -> int:
    if encoder is None:
        return 0
    return (
        len(encoder["scales"])
        + len(encoder["with_gaps"])
        + sum(map(len, encoder["categories"].values()))
    )
