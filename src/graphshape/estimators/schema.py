"""What new data must have in common with the data that a model was fitted on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from graphshape.graph import Graph
from graphshape.graph.tables import is_category
from graphshape.graph.text import MOST_CATEGORIES, memo_columns, text_columns
from graphshape.io.options import ReadOptions
from graphshape.runtime.errors import InputError, listed
from graphshape.structure.timeline import time_span

LARGEST_SHIFT, OTHER_LENGTH = 1000, 1.5


@dataclass(frozen=True)
class Schema:
    """The fitted data's columns, if it names them, and the `categories` of its text columns.

    Free text and memos have no categories, so their lists are empty. `span` is the length of
    time that the transfers cover, or 0.
    """

    directed: bool
    has_amounts: bool
    has_times: bool
    median_amount: float
    node_columns: list[Any]
    edge_columns: list[Any]
    categories: dict[Any, list[str]]
    span: float

    @classmethod
    def of(cls, graph: Graph) -> Self:
        rows, given = graph.transfers, (graph.features, graph.transfers.features)
        tables = [table if isinstance(table, pd.DataFrame) else pd.DataFrame() for table in given]
        texts = text_columns(tables[0]), memo_columns(tables[1])
        categories = {
            name: [] if name in free else _commonest(values)
            for table, free in zip(tables, texts, strict=True)
            for name, values in table.items()
            if is_category(values) and not pd.api.types.is_bool_dtype(values)
        }
        has = bool((rows.amount != 1).any()), rows.time is not None
        names = tables[0].columns.tolist(), tables[1].columns.tolist()
        return cls(
            graph.directed, *has, _median_amount(graph), *names, categories, time_span(graph)
        )

    def reading(
        self, asked: ReadOptions, fitted: Mapping[str, Any], encoding: str | None = None
    ) -> ReadOptions:
        """Return how to read new data: as `asked`, and else as the fit's record says.

        A model that was fitted on no files has no record, and only its schema to go by.
        """
        return replace(
            asked.after(fitted, encoding),
            weight="" if asked.weight is None and not self.has_amounts else asked.weight,
            time="" if asked.time is None and not self.has_times else asked.time,
            features=self.node_columns,
            edge_features=self.edge_columns or "",
            undirected=not self.directed,
            categories=self.categories,
        )

    def has_other_length(self, graph: Graph) -> bool:
        """Return whether a ledger covers a much shorter or longer time than the fitted one."""
        shorter, longer = sorted([self.span, time_span(graph)])
        return 0 < OTHER_LENGTH * shorter < longer

    def check(self, graph: Graph, allow_drift: bool) -> None:
        """Raise `InputError` if the graph lacks what the model reads."""
        if graph.directed != self.directed:
            fitted = "directed" if self.directed else "undirected"
            raise InputError(f"The model was fitted on {fitted} edges. Give these the same way.")
        if self.has_times and graph.transfers.time is None:
            raise InputError(
                "The model was fitted with times, and there are none. Add that column."
            )
        tables = {"node": graph.features, "edge": graph.transfers.features}
        for (kind, table), names in zip(
            tables.items(), (self.node_columns, self.edge_columns), strict=True
        ):
            is_named = table is None or isinstance(table, pd.DataFrame)
            if is_named and (missing := [n for n in names if table is None or n not in table]):
                raise InputError(f"The model's {kind} features are missing: {listed(missing)}.")
        before, now = self.median_amount, _median_amount(graph)
        if (
            self.has_amounts
            and now == 1 != before
            and (graph.transfers.amount == 1).all()
            and not allow_drift
        ):
            raise InputError(
                "The model was fitted with amounts, and these edges have none. Name their column "
                "with --weight. If all really are 1, go on with --allow-drift."
            )
        if before and now and max(now / before, before / now) > LARGEST_SHIFT and not allow_drift:
            raise InputError(
                f"The median amount is {now:.4g}, and was {before:.4g} when the model was fitted. "
                "The amounts are probably in another unit, such as cents or wei. Convert them, or "
                "go on with --allow-drift (in Python, allow_drift=True)."
            )


def _commonest(values: pd.Series) -> list[str]:
    return values.dropna().astype(str).value_counts().index[:MOST_CATEGORIES].tolist()


def _median_amount(graph: Graph) -> float:
    """Return the median size of the amounts that are not 0, or 0 if there is none."""
    sizes = np.abs(graph.transfers.amount)
    return float(np.median(sizes[sizes > 0])) if sizes.any() else 0.0
