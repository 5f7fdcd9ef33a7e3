"""Reading numbers and text as points in time."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from graphshape.graph.headers import words_of

SERIAL_DAYS = 25_569, 73_051  # how spreadsheets number the days from 1970 to 2100
UNIX_1980, UNIX_2000, UNIX_2040, UNIX_2100 = 315e6, 946e6, 2209e6, 4103e6
_DATE_WORDS = {"at", "on", "date", "time", "timestamp", "ts", "since", "seen", "created", "opened"}
_YEAR = r"(19|20)\d\d"
_DATE_OR_MONTH = (
    rf"(?i){_YEAR}[-/](0[1-9]|1[0-2])([-/]\d\d.*)?|(0?[1-9]|1[0-2])[-/]{_YEAR}|{_YEAR}[- ]?Q[1-4]"
    rf"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[- ]{_YEAR}"
)


def seconds_of(moments: pd.Series) -> pd.Series:
    """Datetimes as Unix seconds. Microseconds, unlike nanoseconds, reach any year."""
    moments = pd.to_datetime(moments, utc=True).dt.as_unit("us")
    return (moments - pd.Timestamp(0, tz="UTC").as_unit("us")).dt.total_seconds()


def from_digits(values: np.ndarray) -> np.ndarray:
    """Unix seconds for numbers such as 20260301 and 20260301235959, and NaN for any others."""
    seconds = np.full(len(values), np.nan)
    for scale, form in ((1, "%Y%m%d"), (1e4, "%Y%m%d%H%M"), (1e6, "%Y%m%d%H%M%S")):
        if len(rows := np.flatnonzero((values >= 19e6 * scale) & (values < 21e6 * scale))):
            rows = rows[values[rows] % 1 == 0]
            text = pd.Series(values[rows].astype(np.int64)).astype("str")
            seconds[rows] = seconds_of(pd.to_datetime(text, format=form, errors="coerce"))
    return seconds


def from_unix(values: np.ndarray, first: float = UNIX_1980, last: float = UNIX_2100) -> np.ndarray:
    """Seconds for Unix times in seconds, ms, µs or ns, whose ranges do not overlap; else NaN."""
    seconds = np.full(len(values), np.nan)
    for scale in (1, 1e3, 1e6, 1e9):
        rows = (values >= first * scale) & (values < last * scale)
        seconds[rows] = values[rows] / scale
    return seconds


def from_serial_days(name: Any, values: np.ndarray) -> np.ndarray:
    """Unix seconds for a spreadsheet's day numbers in a column named as a date; else NaN."""
    are_days = (values >= SERIAL_DAYS[0]) & (values <= SERIAL_DAYS[1])
    is_named = "date" in str(name).lower() or bool(words_of(name) & {"created", "opened", "since"})
    return np.where(are_days & is_named, ((values - SERIAL_DAYS[0]) * 86_400).round(3), np.nan)


def holds_dates(name: Any, values: pd.Series) -> bool:
    """Whether a column without gaps holds dates or months, in whatever type. 0 may mean never."""
    if types.is_datetime64_any_dtype(values):
        return True
    if values.dtype.kind not in "iuf":
        return all(
            cells.astype("str").str.fullmatch(_DATE_OR_MONTH).all()
            for cells in (values[:20], values)
        )
    numbers = values.to_numpy(np.float64)
    numbers = numbers[numbers != 0]
    if not len(numbers) or numbers.min() < SERIAL_DAYS[0] or numbers.max() == np.inf:
        return False
    readings = [from_digits(numbers)]
    if words_of(name) & _DATE_WORDS:
        readings += [from_unix(numbers), from_serial_days(name, numbers)]
    elif (numbers % 1 == 0).all():
        readings.append(from_unix(numbers, UNIX_2000, UNIX_2040))
    return any(np.isfinite(seconds).all() for seconds in readings)
