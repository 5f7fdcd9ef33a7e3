"""A table of exchange rates."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from graphshape.graph.columns import has_columns, named_columns
from graphshape.graph.currencies import checked_rates
from graphshape.graph.edge_roles import holds_numbers
from graphshape.graph.headers import is_unnamed
from graphshape.io.numbers import numbers
from graphshape.io.options import ReadOptions
from graphshape.io.sources import read_table
from graphshape.io.table import about
from graphshape.io.typed import text_of
from graphshape.runtime.errors import InputError, listed

NAMES = ["currency", "rate"]


def with_rates(options: ReadOptions) -> ReadOptions:
    """The options with `rates` as a mapping: from each currency to the value of one unit of it."""
    if options.rates is None:
        return options
    if isinstance(options.rates, Mapping | pd.Series):
        return replace(options, rates=checked_rates(options.rates))
    table = read_table(options.rates, NAMES, options)
    names = [name for name in table.cells if not is_unnamed(name)]
    names.sort(key=lambda name: holds_numbers(table.cells[name]))
    if has_columns(table.cells, NAMES):
        names = named_columns(table.cells, NAMES, "rates")
    with about(table.name):
        if len(names) != 2 or table.cells[names[0]].hasnans:
            raise InputError(
                "Rates need two filled columns: 'currency', and 'rate' for the value of one unit "
                f"in a common currency. The columns are {listed(names, 20)}."
            )
        rates = numbers(table, names[1], options).set_axis(text_of(table.cells[names[0]]))
        return replace(options, rates=checked_rates(rates))
