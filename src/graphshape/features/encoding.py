"""Columns of any type as numbers near unit scale. Labels play no part."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.features.words import Vocabulary
from graphshape.graph.graph import Features
from graphshape.graph.tables import as_floats, as_table, is_category
from graphshape.graph.text import MOST_CATEGORIES
from graphshape.runtime.errors import InputError, listed
from graphshape.runtime.parallel import map_chunks

HEAVY_TAIL = 8  # the ratio of large to typical values from which a column is taken in logarithms
FEWEST_WORDS = 100  # a table this wide, and this empty, is treated as counts of words
MOST_FILLED = 0.4
ROWS_AT_ONCE = 2**15


@dataclass(frozen=True)
class Scale:
    """Standardisation, after a signed logarithm with unit `knee` if the tail is heavy."""

    knee: float | None
    centre: float
    spread: float
    is_flag: bool = False
    clip: float = 8.0

    @classmethod
    def fit(cls, values: np.ndarray) -> Self:
        values = values[np.isfinite(values)]
        sizes = np.abs(values[values != 0])
        if not len(sizes):
            return cls(None, 0.0, 0.0)
        low, typical, high = np.quantile(sizes, [0.1, 0.5, 0.999])
        knee = float(max(low, 1e-9 * typical)) if high > HEAVY_TAIL * typical else None
        logs = values if knee is None else np.arcsinh(values / knee)
        varies = np.ptp(logs) > 1e-12 * np.abs(logs).max()
        is_flag = bool((values[values != 0] == 1).all())
        return cls(knee, float(logs.mean()), float(logs.std()) if varies else 0.0, is_flag)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return the scaled values. A gap becomes 0, and so does a column that was constant."""
        if self.spread == 0:
            return np.zeros(values.shape, dtype=np.float32)
        logs = values if self.knee is None else np.arcsinh(values / self.knee)
        scaled = np.clip((logs - self.centre) / self.spread, -self.clip, self.clip)
        return np.nan_to_num(scaled.astype(np.float32), copy=False)


@dataclass(frozen=True)
class TableEncoder:
    """Quantities scaled, with a flag for gaps; one column for each category that recurs."""

    scales: dict[Any, Scale]
    with_gaps: list[Any]
    categories: dict[Any, list[str]]
    n_columns: int

    @classmethod
    def fit(cls, features: Features) -> Self:
        encoder = cls({}, [], {}, features.shape[1])
        for name, values in as_table(features).items():
            if is_category(values):
                counts = values.dropna().astype(str).value_counts().sort_index()
                if common := counts[counts > 1].nlargest(MOST_CATEGORIES).index.tolist():
                    encoder.categories[name] = common
                continue
            numbers = as_floats(values)
            if (scale := Scale.fit(numbers)).spread:
                encoder.scales[name] = scale
            if np.isnan(numbers).any():
                encoder.with_gaps.append(name)
        return encoder

    @property
    def width(self) -> int:
        return len(self.scales) + len(self.with_gaps) + sum(map(len, self.categories.values()))

    @property
    def columns(self) -> list[Any]:
        """The names of the columns that it reads."""
        return list(dict.fromkeys([*self.scales, *self.with_gaps, *self.categories]))

    @property
    def sources(self) -> list[tuple[Any, str]]:
        """Per encoded column, the name that it comes from, and for a flag its condition."""
        return [
            *((name, "") for name in self.scales),
            *((name, "is missing") for name in self.with_gaps),
            *((name, f"is {value}") for name, known in self.categories.items() for value in known),
        ]

    @property
    def continuous(self) -> list[bool]:
        """Per encoded column, whether it is a quantity. A column of 0 and 1 is not."""
        quantities = [not scale.is_flag for scale in self.scales.values()]
        return quantities + [False] * (self.width - len(quantities))

    def __call__(self, features: Features) -> np.ndarray:
        if not isinstance(features, pd.DataFrame):
            _require_width(features, self.n_columns)
        table = require_columns(as_table(features), self.columns)
        numbers = [as_floats(table[name]) for name in self.scales]
        flags = [table[name].isna().to_numpy() for name in self.with_gaps]
        for name, known in self.categories.items():
            codes = pd.Index(known).get_indexer(table[name].astype(str))
            flags += [codes == code for code in range(len(known))]
        encoded = np.empty((len(table), self.width), dtype=np.float32)

        def fill(block: int, _: int) -> None:
            rows = slice(block * ROWS_AT_ONCE, (block + 1) * ROWS_AT_ONCE)
            pairs = zip(self.scales.values(), numbers, strict=True)
            columns = [scale(raw[rows]) for scale, raw in pairs] + [flag[rows] for flag in flags]
            encoded[rows] = np.array(columns, dtype=np.float32).reshape(encoded[rows].T.shape).T

        map_chunks(fill, -(-len(table) // ROWS_AT_ONCE), None, largest=1)
        return encoded


@dataclass(frozen=True)
class WordEncoder:
    """Wide, mostly empty features stay sparse; each row is scaled to unit length."""

    width: int
    names: list[Any] | None

    def __call__(self, features: Features) -> sparse.csr_array:
        if isinstance(features, pd.DataFrame):
            if self.names is not None:
                features = require_columns(features, self.names)[self.names]
            features = features.to_numpy(dtype=np.float64, na_value=0.0)
        _require_width(features, self.width)
        rows = sparse.csr_array(features, dtype=np.float64, copy=True)
        rows.data = np.nan_to_num(rows.data, posinf=0, neginf=0)
        lengths = np.sqrt((rows * rows).sum(axis=1))
        rows.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(rows.indptr))
        return rows.astype(np.float32)


@dataclass(frozen=True)
class TextEncoder:
    """The words of each column of free text, then the `others`, as one sparse matrix.

    A row's words have about unit length, and a table's columns about `table_weight`.
    """

    vocabularies: dict[Any, Vocabulary]
    others: TableEncoder | WordEncoder | None
    table_weight: float = 0.5

    @property
    def words(self) -> list[str]:
        return [word for vocabulary in self.vocabularies.values() for word in vocabulary.words]

    @property
    def width(self) -> int:
        return len(self.words) + (self.others.width if self.others else 0)

    def __call__(self, features: Features) -> sparse.csr_array:
        table, share = require_columns(features, list(self.vocabularies)), len(self.vocabularies)
        parts = [words(table[name]) / share**0.5 for name, words in self.vocabularies.items()]
        if self.others is not None:
            is_table = isinstance(self.others, TableEncoder)
            weight = self.table_weight / self.others.width**0.5 if is_table else 1
            parts.append(sparse.csr_array(self.others(table)) * weight)
        return sparse.hstack(parts, format="csr", dtype=np.float32)


SparseEncoder = WordEncoder | TextEncoder
Encoder = TableEncoder | SparseEncoder


def table_part(encoder: Encoder | None) -> TableEncoder | None:
    """Return the encoder of the quantities and categories, if there are any."""
    part = encoder.others if isinstance(encoder, TextEncoder) else encoder
    return part if isinstance(part, TableEncoder) else None


def fit_encoder(features: Features | None, texts: Sequence[Any] = ()) -> Encoder | None:
    """Fit the encoder that suits the values, however they are stored; `None` if none varies.

    `texts` are the names of a table's columns of free text.
    """
    if not texts:
        return None if features is None else _fit_without_text(features)
    table = require_columns(features, list(texts))
    others = _fit_without_text(table.drop(columns=texts))
    vocabularies = {name: words for name in texts if (words := Vocabulary.fit(table[name]))}
    return TextEncoder(vocabularies, others) if vocabularies else others


def _fit_without_text(features: Features) -> TableEncoder | WordEncoder | None:
    if features.shape[1] >= FEWEST_WORDS and _is_mostly_empty(features):
        names = features.columns.tolist() if isinstance(features, pd.DataFrame) else None
        return WordEncoder(features.shape[1], names)
    encoder = TableEncoder.fit(features)
    return encoder if encoder.width else None


def _is_mostly_empty(features: Features) -> bool:
    if isinstance(features, pd.DataFrame):
        if any(dtype.kind not in "biuf" for dtype in features.dtypes):
            return False
        features = features.to_numpy(dtype=np.float64, na_value=0.0)
    return bool((features != 0).sum() <= MOST_FILLED * np.prod(features.shape))


def _require_width(features: Features, width: int) -> None:
    if features.shape[1] != width:
        raise InputError(f"The model was fitted on {width:,} features, not {features.shape[1]:,}.")


def require_columns(features: Features | None, names: list[Any]) -> pd.DataFrame:
    """Return the features, which must be a table with these columns."""
    table = features if isinstance(features, pd.DataFrame) else pd.DataFrame()
    if missing := [name for name in names if name not in table.columns]:
        raise InputError(f"The model was fitted with features that are missing: {listed(missing)}.")
    return table
