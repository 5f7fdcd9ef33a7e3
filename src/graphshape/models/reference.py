"""What a model remembers of its data: to find similar cases, unfamiliar rows, and drift."""

from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from graphshape.features.encoding import Encoder, TableEncoder, WordEncoder, fit_encoder
from graphshape.features.glossary import in_words
from graphshape.features.topics import Topics
from graphshape.features.traits import attribute_traits, flow_traits, gap_shares, row_means_of
from graphshape.graph import Graph, GraphSet
from graphshape.models.folds import class_by_class
from graphshape.runtime.parallel import map_chunks
from graphshape.structure.centrality import side_by_side

Data = Graph | GraphSet
MOST_CASES, MOST_SAMPLED, BLOCK = 2000, 20_000, 256
USUAL_SHARE, MARGIN = 0.95, 1.2  # `reach` is a margin beyond most labelled rows' nearest other
MOSTLY_COVERED, NOTABLE_GAPS = 0.9, 0.25
LEVELS = np.linspace(0.05, 0.95, 19)
NOTABLE_SHIFT, KOLMOGOROV_999 = 0.15, 1.95
DRIFT_COLUMNS = ["column", "shift", "median_before", "median_now"]


@dataclass(frozen=True)
class Spread:
    """A column's distribution: the share of `count` values under, and not over, each of `cuts`."""

    cuts: np.ndarray
    shares: np.ndarray
    count: int
    median: float

    @classmethod
    def of(cls, values: pd.Series, cuts: np.ndarray | None = None) -> Self:
        """Gaps count as the least of all values."""
        sample = values.iloc[:: 1 + len(values) // MOST_SAMPLED]
        ordered = np.sort(sample.fillna(-np.inf).to_numpy())
        cuts = np.quantile(ordered, LEVELS, method="inverted_cdf") if cuts is None else cuts
        counts = [np.searchsorted(ordered, cuts), np.searchsorted(ordered, cuts, side="right")]
        return cls(cuts, np.array(counts) / len(ordered), len(ordered), float(sample.median()))


@dataclass(frozen=True)
class Reference:
    """`cases` holds labelled rows' class numbers by id, and `places` their scaled traits.

    `usual_gaps` is the share of attributes that few labelled rows lack more than.
    """

    attribute_encoder: Encoder | None
    topics: Topics | None
    encoder: TableEncoder
    spreads: dict[str, Spread]
    cases: pd.Series
    places: np.ndarray
    reach: float
    fingerprint: str
    labelled: np.ndarray
    usual_gaps: float | None = field(default=None, metadata={"is_optional": True})

    @classmethod
    def fit(cls, data: Data, codes: pd.Series) -> Self:
        """`codes` are the class numbers of the labelled rows, by position."""
        features = side_by_side(data)[0].features
        attribute_encoder, topics = fit_encoder(features), None
        if isinstance(attribute_encoder, WordEncoder):
            words = attribute_encoder(features)
            topics = Topics.fit(words[:: 1 + words.shape[0] // MOST_SAMPLED])
        traits, rows = _traits(data, attribute_encoder), codes.index.to_numpy()
        dealt = class_by_class(np.arange(len(rows)), codes.to_numpy(), np.random.RandomState(0))
        firsts = np.unique(codes, return_index=True)[1]
        kept = np.union1d(firsts, dealt[:: -(-len(rows) // MOST_CASES)])
        encoder = TableEncoder.fit(traits.iloc[rows[kept]])
        spreads = {name: Spread.of(values) for name, values in traits.items()}
        cases = pd.Series(codes.to_numpy()[kept], data.ids[rows[kept]])
        places = _places(data, traits, encoder, attribute_encoder, topics, rows[kept])
        gaps = _distances(places, places)
        np.fill_diagonal(gaps, np.inf)
        reach = MARGIN * float(np.quantile(gaps.min(axis=1), USUAL_SHARE, method="inverted_cdf"))
        parts = attribute_encoder, topics, encoder, spreads, cases, places
        missing = gap_shares(data, attribute_encoder)[rows]
        usual_gaps = float(np.quantile(missing, USUAL_SHARE, method="inverted_cdf"))
        return cls(*parts, reach, data.fingerprint, rows, usual_gaps)

    def _places_of(self, data: Data, rows: np.ndarray) -> np.ndarray:
        traits = _traits(data, self.attribute_encoder)
        return _places(data, traits, self.encoder, self.attribute_encoder, self.topics, rows)

    def unfamiliar(self, data: Data) -> np.ndarray:
        places = self._places_of(data, np.arange(len(data.ids)))
        chunks = map_chunks(partial(_gaps, places, self.places), len(places), None, BLOCK)
        gaps = np.concatenate(chunks)
        gaps[self._lack_attributes(data)] = np.inf
        if data.fingerprint == self.fingerprint:
            gaps[self.labelled] = 0
        return gaps > self.reach + 0.02  # the distances' own rounding

    def _lack_attributes(self, data: Data) -> np.ndarray:
        """A gap is scaled to the mean, so by distance alone a row of gaps would look typical."""
        usual = self.usual_gaps
        if usual is None:  # it was saved without that share; `_traits` quotes the attributes
            usual = float(any(name.startswith("'") for name in self.encoder.with_gaps))
        shares = gap_shares(data, self.attribute_encoder)
        return (shares > usual) & (shares >= min(1, usual + NOTABLE_GAPS))

    def similar(self, data: Data, rows: np.ndarray, count: int) -> list[pd.DataFrame]:
        """For each row, the nearest other labelled cases: `id`, class `code` and `distance`."""
        found = []
        for row, gaps in zip(
            rows, _distances(self._places_of(data, rows), self.places), strict=True
        ):
            table = pd.DataFrame(
                {"id": self.cases.index, "code": self.cases.to_numpy(), "distance": gaps}
            )
            if data.fingerprint == self.fingerprint:
                table = table[~self.cases.index.isin(data.ids[[row]])]
            found.append(table.nsmallest(count, "distance"))
        return found

    def drift(self, data: Data) -> pd.DataFrame:
        """`shift` is the greatest change in the share of rows at or under some value."""
        return _drift(self.spreads, _traits(data, self.attribute_encoder))

    def drift_from(self, data: Data, chosen: np.ndarray) -> pd.DataFrame:
        """As `drift`, from the chosen rows of the data to its others."""
        traits = _traits(data, self.attribute_encoder)
        spreads = {name: Spread.of(values) for name, values in traits[chosen].items()}
        return _drift({} if chosen.all() else spreads, traits[~chosen])


def _drift(spreads: dict[str, Spread], traits: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for name, values in traits.items():
        # One hub sets these for all its neighbours at once, so they swing by chance.
        if (before := spreads.get(name)) is None or name.endswith("a partner's partners"):
            continue
        now = Spread.of(values, before.cuts)
        shift = float(np.abs(now.shares - before.shares).max())
        if shift > max(NOTABLE_SHIFT, KOLMOGOROV_999 * (1 / now.count + 1 / before.count) ** 0.5):
            rows.append([name, shift, before.median, now.median])
    table = pd.DataFrame(rows, columns=DRIFT_COLUMNS)
    return table.sort_values("shift", ascending=False, kind="stable", ignore_index=True)


def _traits(data: Data, encoder: Encoder | None) -> pd.DataFrame:
    """The user's columns keep their names, in quotes; ours are in plain words."""
    own = attribute_traits(data, encoder).rename(columns="'{}'".format)
    return pd.concat([own, flow_traits(data).rename(columns=in_words)], axis=1)


def _places(
    data: Data,
    traits: pd.DataFrame,
    encoder: TableEncoder,
    words: Encoder | None,
    topics: Topics | None,
    rows: np.ndarray,
) -> np.ndarray:
    scaled = encoder(traits.iloc[rows]) if encoder.width else np.zeros((len(rows), 1), np.float32)
    if words is None or topics is None:
        return scaled
    about = row_means_of(data, topics(words(side_by_side(data)[0].features)))[rows]
    return np.hstack([scaled, 2 * scaled.shape[1] ** 0.5 * about], dtype=np.float32)


def _gaps(places: np.ndarray, cases: np.ndarray, start: int, stop: int) -> np.ndarray:
    """From each of some places to its nearest case."""
    own = places[start:stop]
    squares = -2 * own @ cases.T
    squares += np.vecdot(cases, cases)
    return np.sqrt(np.maximum(squares.min(axis=1) + np.vecdot(own, own), 0))


def _distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    squares = first @ (-2 * second.T)
    squares += np.vecdot(second, second)
    squares += np.vecdot(first, first)[:, None]
    return np.sqrt(np.maximum(squares, 0, out=squares), out=squares)


def coverage(job: str, unfamiliar: int, total: int, which: str = "unlabelled") -> str:
    """A sentence on how many rows an estimate says nothing about."""
    if not total:
        return f"All {job} here are labelled, so the estimate covers them all."
    if not unfamiliar:
        return f"The estimate covers all {total:,} {which} {job}: each is like some labelled one."
    counts = f"{unfamiliar:,} of the {total:,} {which} {job} ({unfamiliar / total:.0%})"
    if unfamiliar <= (1 - MOSTLY_COVERED) * total:
        return f"The estimate covers most of the rest: only {counts} are unlike any labelled one."
    lead = "The labelled ones look nothing like the rest" if unfamiliar > total / 2 else "Take care"
    return (
        f"{lead}: {counts} are unlike any labelled one, and the estimate says nothing about them."
    )
