"""What each study varies."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from graphshape.estimators import SAGCN, TRIGNN, GraphClassifier, NodeClassifier
from graphshape.estimators.networks import NetworkEstimator
from graphshape.evaluate import attacks
from graphshape.evaluate.baselines import baselines
from graphshape.evaluate.contenders import Baseline, Model
from graphshape.features import FeatureStore
from graphshape.runtime.errors import InputError
from graphshape.structure.alignment import CHANNELS

ADD_QUANTILES = (None, 0.001, 0.01, 0.05, 0.1, 0.2)
DROP_QUANTILES = (0.5, 0.7, 0.8, 0.9, 0.95, None)
HOPS = (1, 2, 3)
WIDTHS = (10, 50, 100, 150, 200, 250)
LEVELS = (0.0, 0.25, 0.5, 0.75, 1.0)


@dataclass(frozen=True)
class Experiment:
    """A contender, named `model`, on one version of the data.

    Attributes:
        setting, value: what the study varies, and its value here.
        against: the name of the model that it is compared with; by default the first one scored.
        keeps_first: whether the model that is fitted on the first split is kept.
    """

    study: str
    model: str
    contender: Baseline | Model
    store: FeatureStore
    setting: str = ""
    value: float = np.nan
    against: str = ""
    keeps_first: bool = False


def network_of(model: Model) -> Model:
    """Return a blend's TRI-GNN or SA-GCN, standing alone; for any other model, the model."""
    if not isinstance(blend := model.estimator, GraphClassifier | NodeClassifier):
        return model
    limits: dict[str, Any] = {"effort": blend.effort, "time_limit": blend.time_limit}
    if isinstance(blend, GraphClassifier):
        return Model(SAGCN(adversarial=blend.adversarial is True, **limits))
    return Model(TRIGNN(**limits))


def check_variable(model: Model, study: str) -> None:
    if not isinstance(network_of(model).estimator, NetworkEstimator):
        raise InputError(f"The {study} varies graphshape's own estimators. Leave it out.")


def shown_name(store: FeatureStore, model: Model) -> str:
    return f"{model.name} (yours)" if model.name in baselines(store) else model.name


def scores(store: FeatureStore, model: Model) -> Iterator[Experiment]:
    yield Experiment("scores", shown_name(store, model), model, store, keeps_first=True)
    network = network_of(model)
    others = (
        baselines(store)
        if network.name == model.name
        else {network.name: network} | baselines(store)
    )
    yield from (Experiment("scores", name, other, store) for name, other in others.items())


def ablation(store: FeatureStore, model: Model) -> Iterator[Experiment]:
    if (network := network_of(model)) is not model:
        yield Experiment("ablation", "blend without shape", model.but(shape=False), store)
    has_attributes = store.task.graph.features is not None
    if isinstance(network.estimator, TRIGNN):
        variants = {
            "whole model": network,
            "without TIMR": network.but(add=None, drop=None),
            "without STAN": network.but(alpha=0),
            "with STN": network.but(stan_reads="diagrams"),
        }
        if has_attributes and network.estimator.structure is not False:
            variants["without flow and shape columns"] = network.but(structure=False)
    else:
        used = network.estimator.channels
        alone = [n for n in CHANNELS if n in used and (n != "attributes" or has_attributes)]
        sets = {f"{name} alone": (name,) for name in alone} | {"all channels": used}
        variants = {
            name + ", adversarial" * adversarial: network.but(
                channels=channels, adversarial=adversarial
            )
            for name, channels in sets.items()
            for adversarial in (False, True)
        }
    for name, variant in variants.items():
        yield Experiment("ablation", name, variant, store, against=network.name)


def sweep(store: FeatureStore, model: Model) -> Iterator[Experiment]:
    """Each threshold is forced on, as in the paper: the other is off, and added edges weigh 1."""
    network = network_of(model)

    def varied(variant: Model, setting: str, value: float) -> Experiment:
        return Experiment("sweep", network.name, variant, store, setting, value, network.name)

    if isinstance(network.estimator, SAGCN):
        yield from (varied(network.but(width=width), "width", width) for width in WIDTHS)
        return
    forced = network.but(add=None, drop=None, shape_weight=None)
    forced = forced.but(mu=[0.3, 0.9]) if network.estimator.mu == "auto" else forced
    for add in ADD_QUANTILES:
        yield varied(forced.but(add=add), "quantile to add under", add or 0)
    for drop in DROP_QUANTILES:
        yield varied(forced.but(drop=drop), "quantile to drop over", drop or 1)
    yield from (varied(network.but(hops=hops), "hops", hops) for hops in HOPS)


def robustness(store: FeatureStore, model: Model, seed: int) -> Iterator[Experiment]:
    kinds: dict[str, Any] = {
        "fake edges": attacks.add_fake_edges,
        "dropped edges": attacks.drop_edges,
    }
    if len(np.unique(store.task.graph.transfers.amount)) > 1:
        kinds["noise on amounts"] = attacks.blur_amounts
    for setting, tamper in kinds.items():
        for level in LEVELS:
            tampered = (
                FeatureStore(tamper(store.task.data, level, seed), store.device) if level else store
            )
            yield from under_attack(tampered, model, setting, level)


def under_attack(
    store: FeatureStore, model: Model, setting: str, level: float
) -> Iterator[Experiment]:
    """Every model is trained anew on the tampered data. The one without a graph is the floor."""
    simple = baselines(store)
    floor = "attributes alone" if "attributes alone" in simple else "majority class"
    for name, contender in (
        (shown_name(store, model), model),
        ("GCN", simple["GCN"]),
        (floor, simple[floor]),
    ):
        yield Experiment("robustness", name, contender, store, setting, level)
