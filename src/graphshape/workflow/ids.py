"""An id as it is typed on the command line."""

import pandas as pd


def id_named(text: str, ids: pd.Index) -> str | int:
    """As typed; else as copied from our CSV, behind an apostrophe; else as `--id-case` folds it."""
    if ids.dtype.kind in "iu" and text.isdecimal():  # a row's number
        return int(text)
    spellings = (text, text.removeprefix("'"), text.lower())
    return next((spelling for spelling in spellings if spelling in ids), text)
