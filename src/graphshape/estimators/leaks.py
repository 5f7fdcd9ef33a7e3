"""Attributes that are the labels under another name or coding."""

from typing import Any

import pandas as pd

from graphshape.runtime.errors import listed
from graphshape.runtime.progress import note

LEAST_ROWS_PER_VALUE = 3  # with fewer, a column of many values fixes the labels by chance


def restating_columns(table: pd.DataFrame, labels: pd.Series) -> list[Any]:
    """Return the columns whose value alone gives every known label. `labels` are by position.

    That is the labels themselves, a renaming of them, or finer classes that they merge.
    """
    classes, restating = pd.factorize(labels)[0], []
    for name, values in table.iloc[labels.index].items():
        codes, distinct = pd.factorize(values, use_na_sentinel=False)
        count = classes.max(initial=0) + 1
        fixes_labels = count > 1 and len(pd.unique(codes * count + classes)) == len(distinct)
        # A few labelled rows may differ in any column, so it must have no further values either.
        is_renaming = len(distinct) == count and table[name].nunique() <= count
        recurs = LEAST_ROWS_PER_VALUE * len(distinct) <= len(labels)
        is_equal = not values.hasnans and values.tolist() == labels.tolist()
        if is_equal or (fixes_labels and (is_renaming or recurs)):
            restating.append(name)
    if restating:
        note(f"Not used as features, since they restate the labels: {listed(restating)}.")
    return restating
