"""TRI-GNN's hyperparameters, and which values of them make sense."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from graphshape.runtime.errors import InputError, check_between, check_choice, check_count, listed
from graphshape.topology.attributes import METRICS

# The settings of the series, each with the values, beside its default, that do not call for one.
SERIES: dict[str, tuple[Any, ...]] = {"add": (None,), "drop": (None,), "alpha": (0,)}
SERIES |= dict.fromkeys(("mu", "sigma", "rho", "depth", "stan_reads"), ())


@dataclass(eq=False, repr=False)
class TRIGNNSettings:
    """The hyperparameters, as `graphshape.TRIGNN` documents them."""

    filtration: Any = "degree"
    hops: Any = "auto"
    _: KW_ONLY
    max_size: Any = "auto"
    dimension: int = 0
    metric: str = "auto"
    order: float = 1
    structure: Any = "auto"
    add: Any = "auto"
    drop: Any = "auto"
    shape_weight: Any = "auto"
    alpha: Any = "auto"
    iterations: int = 1
    stan_reads: str = "features"
    sigma: Any = "auto"
    rho: float = 1.0
    mu: Any = "auto"
    depth: float = 11
    propagate: str = "auto"
    layers: int = 2
    hidden: int = 32
    branches: int = 2
    dropout: float = 0.5
    consistency: float = 1.0
    epochs: int = 500
    patience: int = 50
    learning_rate: float = 0.01
    weight_decay: Any = "auto"


def needs_series(settings: TRIGNNSettings) -> list[str]:
    """Return the names of the settings whose values mean something only to the series."""
    usual = TRIGNNSettings()
    return [n for n, off in SERIES.items() if getattr(settings, n) not in (getattr(usual, n), *off)]


def check_settings(settings: TRIGNNSettings) -> None:
    check_choice("stan_reads", settings.stan_reads, ("features", "diagrams"))
    check_choice("metric", settings.metric, METRICS)
    check_choice("propagate", settings.propagate, ("auto", "every", "first", "last", "messages"))
    if settings.propagate == "messages" and (names := needs_series(settings)):
        raise InputError(f"Message passing has no series. Leave out {listed(names)}.")
    for name in ("layers", "hidden", "branches", "epochs", "patience"):
        check_count(name, getattr(settings, name), 1)
    for name in ("dimension", "iterations"):
        check_count(name, getattr(settings, name), 0)
    shares = ("add", "drop", "mu", "sigma", "dropout")
    sizes = ("alpha", "rho", "depth", "consistency", "learning_rate", "weight_decay")
    for name in (*shares, *sizes, "shape_weight"):
        for value in as_candidates(getattr(settings, name), []):
            if value is not None or name not in ("add", "drop", "shape_weight"):
                check_between(name, value, 0, 1 if name in shares else np.inf)


def as_candidates(setting: Any, usual: list[Any]) -> list[Any]:
    """Return the values to try for a setting that is "auto", a value or a list."""
    if isinstance(setting, list | tuple):
        return list(setting)
    return usual if setting == "auto" else [setting]
