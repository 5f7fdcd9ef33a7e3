"""The words that programs write in place of an empty cell."""

import pandas as pd

from graphshape.io.typed import text_of

_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"]
# As ids, these count in this letter case alone, since Nan and Null are also names.
PLACEHOLDERS = ["NULL", "(null)", "\\N", "N/A", "n/a", "<NA>", "nan", "NaN", "None", "-", "--", "?"]
PLACEHOLDERS += _ERRORS
MAYBE_PLACEHOLDERS = ["NA", "null"]
GAPS = [word.lower() for word in PLACEHOLDERS + MAYBE_PLACEHOLDERS]


def is_given(cells: pd.Series) -> pd.Series:
    """True for each cell that is no gap, in a column of numbers, dates or booleans."""
    if isinstance(cells.dtype, pd.ArrowDtype):
        return cells.notna()
    return cells.notna() & ~text_of(cells).str.lower().isin(GAPS)
