"""What each study varies."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphshape.evaluate import attacks
from graphshape.evaluate.contenders import Contender, Estimator, baselines
from graphshape.graph import Graph
from graphshape.models import SAGCN, TRIGNN, GraphClassifier, NodeClassifier
from graphshape.structure.alignment import CHANNELS
from graphshape.structure.centrality import side_by_side

ADD_QUANTILES = (None, 0.001, 0.01, 0.05, 0.1, 0.2)
DROP_QUANTILES = (0.5, 0.7, 0.8, 0.9, 0.95, None)
HOPS = (1, 2, 3)
WIDTHS = (10, 50, 100, 150, 200, 250)
LEVELS = (0.0, 0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Trial:
    """A contender on one version of the data; `value` is that of the `setting` being varied.

    It is compared with the model named in `against`; by default, with the first that is scored.
    """

    study: str
    model: str
    contender: Contender
    data: Any
    setting: str = ""
    value: float = np.nan
    against: str = ""


def name_of(ours: Estimator) -> str:
    if isinstance(ours.model, SAGCN):
        return "SA-GCN+" if ours.model.adversarial else "SA-GCN"
    return "TRI-GNN" if isinstance(ours.model, TRIGNN) else "blend"


def network_of(ours: Estimator) -> Estimator:
    """A blend's TRI-GNN or SA-GCN, standing alone; for any other model, the model itself."""
    if isinstance(ours.model, GraphClassifier):
        return Estimator(SAGCN(adversarial=ours.model.adversarial is True))
    return Estimator(TRIGNN()) if isinstance(ours.model, NodeClassifier) else ours


def scores(data: Any, ours: Estimator) -> Iterator[Trial]:
    own = {name_of(model): model for model in (ours, network_of(ours))}
    for name, contender in (own | baselines(data)).items():
        yield Trial("scores", name, contender, data)


def ablation(data: Any, chosen: Estimator) -> Iterator[Trial]:
    if (ours := network_of(chosen)) is not chosen:
        yield Trial("ablation", "blend without shape", chosen.but(shape=False), data)
    if isinstance(data, Graph):
        variants = {
            "whole model": ours,
            "without TIMR": ours.but(add=None, drop=None),
            "without STAN": ours.but(alpha=0),
            "with STN": ours.but(stan_reads="diagrams"),
        }
        if data.features is not None and ours.model.structure is not False:
            variants["without flow and shape columns"] = ours.but(structure=False)
    else:
        offered = [name for name in CHANNELS if name in ours.model.channels]
        offered = [n for n in offered if n != "attributes" or data.union.features is not None]
        sets = {f"{name} alone": (name,) for name in offered} | {
            "all channels": ours.model.channels
        }
        variants = {
            name + (", adversarial" if adversarial else ""): ours.but(
                channels=channels, adversarial=adversarial
            )
            for name, channels in sets.items()
            for adversarial in (False, True)
        }
    for name, contender in variants.items():
        yield Trial("ablation", name, contender, data, against=name_of(ours))


def sweep(data: Any, ours: Estimator) -> Iterator[Trial]:
    """Each threshold is forced on, as in the paper: the other is off, and added edges weigh 1."""
    ours = network_of(ours)

    def trial(model: Estimator, setting: str, value: float) -> Trial:
        return Trial("sweep", name_of(ours), model, data, setting, value, name_of(ours))

    if not isinstance(data, Graph):
        yield from (trial(ours.but(width=width), "width", width) for width in WIDTHS)
        return
    forced = ours.but(add=None, drop=None, shape_weight=None)
    forced = forced.but(mu=[0.3, 0.9]) if ours.model.mu == "auto" else forced
    for add in ADD_QUANTILES:
        yield trial(forced.but(add=add), "quantile to add under", add or 0)
    for drop in DROP_QUANTILES:
        yield trial(forced.but(drop=drop), "quantile to drop over", drop or 1)
    yield from (trial(ours.but(hops=hops), "hops", hops) for hops in HOPS)


def robustness(data: Any, ours: Estimator, seed: int) -> Iterator[Trial]:
    kinds: dict[str, Any] = {
        "fake edges": attacks.add_fake_edges,
        "dropped edges": attacks.drop_edges,
    }
    if len(np.unique(side_by_side(data)[0].transfers.amount)) > 1:
        kinds["noise on amounts"] = attacks.blur_amounts
    for setting, tamper in kinds.items():
        for level in LEVELS:
            yield from under_attack(
                tamper(data, level, seed) if level else data, ours, setting, level
            )


def under_attack(data: Any, ours: Estimator, setting: str, level: float) -> Iterator[Trial]:
    """Every model is trained anew on the tampered data. The one without a graph is the floor."""
    simple = baselines(data)
    floor = "attributes alone" if "attributes alone" in simple else "majority class"
    for name, contender in ({name_of(ours): ours} | {n: simple[n] for n in ("GCN", floor)}).items():
        yield Trial("robustness", name, contender, data, setting, level)
