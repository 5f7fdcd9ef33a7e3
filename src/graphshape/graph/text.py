"""The words of a cell, and which columns hold free text rather than names, codes or categories."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from graphshape.graph.headers import NAME_WORDS, TEXT_WORDS, USUAL_NAMES, plain_name, words_of

SAMPLED_CELLS, FEWEST_CELLS = 2000, 10
MOST_CATEGORIES = 64
# Words in a typical cell: where text is expected, elsewhere, and where it is written like a name.
FEW_WORDS, SEVERAL_WORDS, MANY_WORDS = 2, 3, 6
# In RE2's syntax. Chinese, Japanese and emoji have no spaces, so each character is a word.
_SIGN = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{So}])"
_WITH_DIGIT = r"[\pL\pM]*\pN[\pL\pM\pN]*"
_NO_WORD = rf"{_WITH_DIGIT}|[^\pL\pM\pN\p{{So}} ]+|[\x{{fe0e}}\x{{fe0f}}]"
# One that is no particle of a name, as in "van der" and "de la".
_LOWER_CASE_WORD = r"(^|\s)\p{Ll}(\pL{3}|\S*$)"


def as_text(values: pd.Series) -> pd.Series:
    """Cells of any type as text: bytes in hexadecimal, and whole numbers without decimals."""
    if values.dtype.kind == "f":  # a gap makes floats of whole numbers
        return values.astype("str").str.removesuffix(".0")
    if values.dtype == object or values.dtype.type is bytes:
        cells = (f"0x{cell.hex()}" if isinstance(cell, bytes) else cell for cell in values)
        values = pd.Series(cells, values.index, object, values.name)
    return values.astype("str")


def split_words(cells: pd.Series) -> tuple[np.ndarray, pa.Array]:
    """Return the position of each word's cell, and the words in lower case.

    Anything with a digit in it is no word, so reference numbers and dates leave no trace. Nor is
    a single Latin letter.

    >>> rows, words = split_words(pd.Series(["Rent, flat B: INV2031/07", None, "房租"]))
    >>> rows.tolist(), words.to_pylist()
    ([0, 0, 2, 2], ['rent', 'flat', '房', '租'])
    """
    text = compute.replace_substring_regex(compute.utf8_lower(_spaced(cells)), _NO_WORD, " ")
    lists = compute.utf8_split_whitespace(text)
    words = lists.flatten()
    is_word = compute.greater(compute.binary_length(words), 1)
    return compute.list_parent_indices(lists).filter(is_word).to_numpy(), words.filter(is_word)


def has_word(cells: pd.Series, word: str) -> np.ndarray:
    """Whether each cell holds this one of `split_words`."""
    rows, words = split_words(cells)
    return np.bincount(rows[np.asarray(compute.equal(words, word))], minlength=len(cells)) > 0


def without_numbers(cells: pd.Series) -> pd.Series:
    """The cells without references and dates. One that holds no letter then becomes a gap.

    >>> without_numbers(pd.Series(["Rent INV-2031/07 flat", "12 - 3"])).tolist()
    ['Rent flat', nan]
    """
    kept = as_text(cells).str.replace(r"\s*[!-~]*[0-9][!-~]*", "", regex=True).str.strip()
    return kept.where(_matches(kept, r"[\pL\p{So}]"))


def is_free_text(values: pd.Series) -> bool:
    """Whether a node column is free text: several words per cell, and mostly distinct.

    Names and addresses are told by their header, or by being short and capitalised throughout.
    """
    header = words_of(values.name)
    is_expected = bool(header & TEXT_WORDS) or is_memo_name(values.name)
    if (header & NAME_WORDS and not is_expected) or len(sample := _sample(values)) < FEWEST_CELLS:
        return False
    if not _matches(sample, "[^!-~]").any():  # a quick way out for each of a wide file's numbers
        return False
    is_prose = _matches(sample, _LOWER_CASE_WORD).mean() > 0.5
    fewest = FEW_WORDS if is_expected else SEVERAL_WORDS if is_prose else MANY_WORDS
    return _typical_length(sample) >= fewest and 2 * as_text(values).nunique() > values.count()


def is_memo_name(name: Any) -> bool:
    return plain_name(name) in USUAL_NAMES["memo"]


def is_memo(values: pd.Series) -> bool:
    """Whether a column of transfers has a memo's name and any words, or too many phrases to list.

    Unlike a node's text, a memo may well be short, in capitals, and repeated every month.
    """
    sample = _sample(values)
    if is_memo_name(values.name):
        return len(split_words(sample)[0]) > 0
    is_varied = sample.nunique() > min(MOST_CATEGORIES, len(sample) / 2)
    return len(sample) >= FEWEST_CELLS and is_varied and _typical_length(sample) >= FEW_WORDS


def text_columns(features: Any) -> list[Any]:
    """The columns of free text among nodes' attributes, however those are stored."""
    is_table = isinstance(features, pd.DataFrame)
    return [name for name, values in features.items() if is_free_text(values)] if is_table else []


def memo_columns(features: pd.DataFrame | None) -> list[Any]:
    """The memos among transfers' own columns."""
    return [] if features is None else [n for n, values in features.items() if is_memo(values)]


def evenly_sampled(cells: pd.Series, most: int) -> pd.Series:
    """At most this many of the filled cells, evenly spaced."""
    filled = np.flatnonzero(cells.notna())
    return cells.iloc[filled[:: max(1, -(-len(filled) // most))]]


def _sample(values: pd.Series) -> pd.Series:
    """Some cells that hold text; none for a column of another type."""
    if values.dtype.kind in "biufmM":
        return pd.Series(dtype="str")
    cells = evenly_sampled(values, SAMPLED_CELLS)
    if cells.dtype == "str":
        return cells
    return pd.Series([cell for cell in cells if isinstance(cell, str)], dtype="str")


def _typical_length(cells: pd.Series) -> float:
    """The median number of words between spaces, so that a URL or a hyphenated code is one."""
    chunks = compute.utf8_split_whitespace(_spaced(cells))
    has_words = np.unique(split_words(chunks.flatten().to_pandas())[0])
    rows = compute.list_parent_indices(chunks).to_numpy()[has_words]
    return float(np.median(np.bincount(rows, minlength=len(cells))))


def _spaced(cells: pd.Series) -> pa.Array:
    """The cells as one Arrow array in a standard Unicode form, with spaces around each sign."""
    text = _one_array(cells := as_text(cells))
    if compute.all(compute.string_is_ascii(text)).as_py() is not False:
        return text
    return compute.replace_substring_regex(_one_array(cells.str.normalize("NFKC")), _SIGN, r" \1 ")


def _matches(cells: pd.Series, pattern: str) -> np.ndarray:
    return np.asarray(compute.match_substring_regex(_one_array(cells), pattern).fill_null(False))


def _one_array(cells: pd.Series) -> pa.Array:
    return pa.table({"cells": cells.array})[0].cast(pa.large_string()).combine_chunks()
