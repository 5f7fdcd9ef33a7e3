"""Ways in which a single account can be unlike the others: flow, timing, attributes and shape."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import IsolationForest

from graphshape import topology
from graphshape.explain.facts import Facts
from graphshape.explain.wording import phrase
from graphshape.features import FAMILIES, FeatureStore
from graphshape.features.attributes import attribute_encoder, unit_attributes
from graphshape.features.columns import Columns, encoded_names
from graphshape.features.encoding import TableEncoder
from graphshape.features.registry import FittedFamily
from graphshape.features.relations import ShapeRule, diagrams_by, resolve_rule
from graphshape.features.store import cached
from graphshape.runtime.progress import step

TREES, PARTNERS_COMPARED = 64, 8
MATCHINGS, REFERENCES, NEAREST_SHARE = 2_000_000, (8, 64), 0.05


@dataclass(frozen=True)
class View:
    """One measure of oddness for each account, and the reason that it gives for one."""

    values: np.ndarray
    reason: Callable[[int], str]


def views_of(store: FeatureStore, seed: int) -> Iterator[View]:
    """Yield every view that the data has. Values are in no common unit."""
    for key in ("flows", "timing", "attributes"):
        step(f"Looking for accounts with odd {key}")
        if view := _isolated(store, key, seed):
            yield view
    if (encoder := attribute_encoder(store)) is not None:
        distances = _from_partners(unit_attributes(store, encoder), store.task.graph.symmetrised)
        yield View(distances, lambda _: "its attributes are unlike its partners'")
    distances = _from_nearest_shapes(store, np.random.default_rng(seed))
    yield View(distances, lambda _: "few other accounts have a neighbourhood of its shape")


@cached
def encoded_columns(store: FeatureStore, key: str) -> Columns:
    """Return a family's columns that vary, scaled."""
    table = (family := FittedFamily.fit(store, FAMILIES[key])).transform(store)
    if not isinstance(table, Columns):
        encoder = TableEncoder.fit(table)
        table = Columns(encoder(table), encoded_names(family.family.kind, encoder))
    return table.select(table.distinct_places())


def _isolated(store: FeatureStore, key: str, seed: int) -> View | None:
    """Return how soon an isolation forest parts each account from the rest; `None` if no column."""
    table, family = encoded_columns(store, key), FittedFamily.fit(store, FAMILIES[key])
    if not table.names:
        return None
    values, facts, none = table.values, Facts(store, [family]), np.empty(0)
    sample = values[:: 1 + len(values) // 50_000]
    forest = IsolationForest(n_estimators=TREES, random_state=seed).fit(sample)
    middle = np.median(sample, axis=0)
    return View(
        -forest.score_samples(values),
        lambda row: phrase(
            table.names[np.abs(values[row] - middle).argmax()], row, facts, none, none
        ),
    )


def _from_partners(attributes: Any, links: sparse.csr_array) -> np.ndarray:
    """Return the mean distance from each node's attributes to those of some of its partners."""
    degrees, total = np.diff(links.indptr), np.zeros(links.shape[0])
    rows = np.flatnonzero(degrees)
    for share in (np.arange(PARTNERS_COMPARED) + 0.5) / PARTNERS_COMPARED:
        partners = links.indices[links.indptr[rows] + (share * degrees[rows]).astype(int)]
        total[rows] += np.sqrt(((attributes[rows] - attributes[partners]) ** 2).sum(axis=1))
    return total / PARTNERS_COMPARED


def _from_nearest_shapes(store: FeatureStore, random: np.random.Generator) -> np.ndarray:
    """Return the Wasserstein distance from each node's diagram to the nearest of a sample."""
    diagrams = diagrams_by(store, resolve_rule(store, ShapeRule(hops=1)))
    _, distinct, places = np.unique(diagrams.shapes, return_index=True, return_inverse=True)
    count = int(np.clip(MATCHINGS // len(distinct), *REFERENCES))
    references = random.choice(len(places), count)
    distances = topology.paired(
        diagrams, np.tile(distinct, count), references.repeat(len(distinct))
    ).reshape(count, -1)
    return np.sort(distances, axis=0)[: max(2, round(NEAREST_SHARE * count))].mean(axis=0)[places]
