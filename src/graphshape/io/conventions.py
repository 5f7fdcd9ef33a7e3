"""Inferring the decimal mark or the date order, separately for each file of a table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from graphshape.graph.headers import plain_name
from graphshape.io.options import ReadOptions
from graphshape.io.table import Table
from graphshape.runtime.errors import quoted

DOUBTS = {
    "decimal": "may hold a decimal mark or a thousands separator",
    "date_order": "has its day, month and year in an unclear order",
}


def convention(
    table: Table,
    column: str,
    options: ReadOptions,
    option: str,
    fits: pd.DataFrame,
    is_unclear: pd.Series,
    usual: Sequence[str | None] = (),
) -> pd.Series:
    """Return the convention for each row of `fits`. One that the cells prove is kept in `table`.

    Args:
        option: "decimal" or "date_order", the option by which the user can settle it.
        fits: a column per convention, true where a cell can be read by it. Each cell fits some.
        is_unclear: true where a cell's value depends on the convention.
        usual: by origin, the convention to assume if nothing settles it; else that is an error.
    """
    flag, asked = "--" + option.replace("_", "-"), getattr(options, option)
    fitted = options.conventions.get(plain_name(column))
    cells, names, chosen, shown = table.cells[column], fits.columns.to_numpy(), [], set()
    origins, firsts, counts = np.unique(
        table.origin_of(fits.index), return_index=True, return_counts=True
    )
    all_fits, all_unclear = fits.to_numpy(bool), is_unclear.to_numpy(bool)
    for origin, first, count in zip(origins, firsts, counts, strict=True):
        file_fits, unclear = all_fits[first : first + count], all_unclear[first : first + count]
        possible = names[file_fits.all(axis=0)].tolist()
        example = fits.index[first + unclear.argmax()]
        if not possible:
            odd = file_fits[:, file_fits.sum(axis=0).argmax()].argmin()
            unlike_odd = file_fits[:, file_fits[odd].argmax()].argmin()
            row, other = fits.index[first + np.array([odd, unlike_odd])]
            problem = f"{quoted(cells[row])} and {quoted(cells[other])} are written differently."
            raise table.error_at(column, row, f"{problem} Write all cells one way.")
        if asked is not None and asked not in possible and unclear.any():
            problem = f"{flag} is {asked}, but the cells are written as with {flag} {possible[0]}."
            raise table.error_at(column, example, f"{problem} Correct them, or pass that.")
        answers = [asked, fitted, usual[origin] if usual else None]
        answer = next((name for name in answers if name in possible), None)
        if answer is None and len(possible) > 1 and unclear.any():
            remedy = " or ".join(f"{flag} {name}" for name in possible)
            problem = f"{quoted(cells[example])} {DOUBTS[option]}."
            raise table.error_at(column, example, f"{problem} Pass {remedy}.")
        chosen.append(answer or possible[0])
        shown |= set(possible) if len(possible) == 1 else set()
    if len(shown) == 1:
        table.conventions[plain_name(column)] = shown.pop()
    return pd.Series(pd.Categorical(chosen, names).repeat(counts), fits.index)
