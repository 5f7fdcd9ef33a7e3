"""Distances between the attributes of linked nodes."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from graphshape.graph.graph import Features
from graphshape.graph.tables import as_floats, is_category
from graphshape.graph.text import is_free_text
from graphshape.runtime.errors import InputError, check_choice

METRICS = ("auto", "euclidean", "hamming", "jaccard", "hvdm")
VALUES_PER_BLOCK = 1 << 22


def usual_metric(features: Features) -> str:
    """Euclidean for quantities, Hamming for categories, HVDM for a mix or for gaps."""
    if sparse.issparse(features):
        return "euclidean"
    table = pd.DataFrame(features)
    categories = [is_category(values) for _, values in table.items()]
    if all(categories):
        return "hamming"
    return "hvdm" if any(categories) or table.isna().any(axis=None) else "euclidean"


@dataclass(frozen=True)
class AttributeMetric:
    """A metric on rows of attributes, with what HVDM learns from the training data.

    Hamming is the share of columns that differ, and Jaccard compares the sets of non-zero
    columns, both as in SciPy. HVDM is the root of summed squares over columns of: a difference
    in units of four standard deviations; for categories, the Euclidean distance between their
    shares of each class, or 1 if they differ and no labels are known; and 1 for a gap.
    """

    name: str
    spreads: dict[Any, float] = field(default_factory=dict)
    class_shares: dict[Any, pd.DataFrame] = field(default_factory=dict)

    @classmethod
    def fit(cls, name: str, features: Features | None, labels: pd.Series | None = None) -> Self:
        """Choose the metric and fit HVDM's statistics. `labels` is indexed by position."""
        check_choice("metric", name, METRICS)
        if features is None:
            raise InputError("The attribute filtration needs node features. Use 'degree'.")
        metric = cls(usual_metric(features) if name == "auto" else name)
        if metric.name != "hvdm":
            return metric
        if sparse.issparse(features):
            raise InputError("HVDM needs dense features. Use 'euclidean' or 'jaccard'.")
        for column, values in pd.DataFrame(features).items():
            if not is_category(values):
                metric.spreads[column] = 4 * _finite(values).std(ddof=0)
            # Free text is unique to its node, so its shares would be that node's own label.
            elif labels is not None and not is_free_text(values):
                seen = values.iloc[labels.index].to_numpy(dtype=object)
                metric.class_shares[column] = pd.crosstab(
                    seen, labels.to_numpy(), normalize="index"
                )
        return metric

    def between(self, features: Features, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The distance between rows `first[i]` and `second[i]`, for each i."""
        if self.name == "hvdm":
            columns = pd.DataFrame(features).items()
            return np.sqrt(sum(self._hvdm_squares(v, first, second) for _, v in columns))
        rows = self._as_matrix(features)
        width = rows.nnz // rows.shape[0] if sparse.issparse(rows) else rows.shape[1]
        block = max(1, VALUES_PER_BLOCK // (width + 1))
        distances = np.empty(len(first))
        for start in range(0, len(first), block):
            part = slice(start, start + block)
            distances[part] = self._compare(rows[first[part]], rows[second[part]])
        return distances

    def _as_matrix(self, features: Features) -> Any:
        if sparse.issparse(features):
            rows = features
        elif self.name == "hamming":
            rows = np.column_stack([pd.factorize(v)[0] for _, v in pd.DataFrame(features).items()])
        else:
            rows = np.column_stack([as_floats(v) for _, v in pd.DataFrame(features).items()])
            if not np.isfinite(rows).all():
                raise InputError(f"The {self.name} metric allows no gaps. Use 'hvdm'.")
        return (rows != 0).astype(np.float64) if self.name == "jaccard" else rows

    def _compare(self, first: Any, second: Any) -> np.ndarray:
        difference = first - second
        if self.name == "euclidean":
            return np.sqrt((difference * difference).sum(axis=1))
        differing = (difference != 0).sum(axis=1)
        if self.name == "hamming":
            return differing / first.shape[1]
        return differing / np.maximum(differing + (first * second).sum(axis=1), 1)

    def _hvdm_squares(self, values: pd.Series, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        if values.name in self.spreads:
            numbers = _finite(values).to_numpy() / (self.spreads[values.name] or 1.0)
            return np.nan_to_num((numbers[first] - numbers[second]) ** 2, nan=1.0)
        codes, categories = pd.factorize(values.astype(object))
        first, second = codes[first], codes[second]
        squares = (first != second).astype(np.float64)
        if values.name in self.class_shares and len(categories):
            shares = self.class_shares[values.name].reindex(categories, fill_value=0.0).to_numpy()
            squares = sum(
                ((share[first] - share[second]) ** 2 for share in shares.T), np.zeros(len(first))
            )
        return np.where((first < 0) | (second < 0), 1.0, squares)


def _finite(values: pd.Series) -> pd.Series:
    """The values as floats, with infinities as NaN."""
    numbers = pd.Series(as_floats(values))
    return numbers.where(np.isfinite(numbers))
