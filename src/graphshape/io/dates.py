"""Parsing dates and times into Unix seconds."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from graphshape.graph.times import from_digits, from_serial_days, from_unix, seconds_of
from graphshape.io.conventions import convention
from graphshape.io.gaps import is_given
from graphshape.io.numbers import numbers
from graphshape.io.options import ReadOptions
from graphshape.io.table import Table
from graphshape.io.typed import by_type, floats_of
from graphshape.runtime.errors import quoted
from graphshape.runtime.progress import note

_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
DATE = (
    r"(?i)^(\d{4}[./-]\d\d?[./-]\d|\d\d?[./-]\d\d?[./-]\d\d|\d{8}T\d{4}"
    rf"|.*\d[ .-]*\b({_MONTH}).*\d\d|.*\b({_MONTH})[a-z.]* \d.*\d\d)"
)
_SHORT_DATE = r"^(?P<a>\d\d?)[./-](?P<b>\d\d?)[./-](?P<c>\d{4}|\d\d?)(?:[ ,T]+(?P<clock>.*))?$"
# Hours east of UTC. Names that several zones share, such as CST, IST and BST, are not here.
ZONES = {"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2}
ZONES |= {"EET": 2, "EEST": 3, "MSK": 3, "SGT": 8, "HKT": 8, "JST": 9, "KST": 9, "AEST": 10}
ZONES |= {"AEDT": 11, "EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONE = re.compile(
    r"(?<=\d)( ?[AP]M)? ?(?![AP]M\b)([A-Z]{3,4}) ?(?:([-+])(\d\d?):?(\d\d)?)?(?: \(.*\))?"
    r"(?=( \d{4})?$)",
    re.IGNORECASE,
)
YEAR_2, YEAR_9999 = -62_104_060_800, 253_370_764_800  # beyond these, a date stands for "none"


def dates(table: Table, column: str, options: ReadOptions) -> pd.Series:
    """Parse stored and written dates as Unix seconds; NaN for any other cell."""
    cells = table.cells[column]
    text, _, stored = by_type(cells)
    with suppress(pa.ArrowInvalid):  # Arrow reads plain ISO dates ten times faster
        micros = pa.array(text).cast(pa.timestamp("us")).cast(pa.int64())
        stored, text = pd.concat([stored, floats_of(micros, text.index) / 1e6]), text[:0]
    text = text[text.str.match(DATE, na=False)]
    if len(short := text[text.str.match(_SHORT_DATE)]):
        text = pd.concat([text.drop(short.index), _year_first(table, column, options, short)])
    # A free-form parser would swap an impossible month with the day, or guess at an order.
    text = text[~text.str.match(r"\d{4}\D(1[3-9]|[2-9]\d)\D|\d\d?[./-]\d\d?[./-]", na=True)]
    values = seconds_of(pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce"))
    if len(rest := text[values.isna()]):
        rest = rest.map({cell: _ZONE.sub(_offset, cell) for cell in rest.unique()})
        parsed = pd.to_datetime(rest, format="mixed", utc=True, errors="coerce")
        values[rest.index] = seconds_of(parsed)
    values[text.str.match("000[01]|9999")] = YEAR_9999
    return pd.concat([stored, values]).reindex(cells.index).rename(column)


def _offset(zone: re.Match[str]) -> str:
    """A zone as a plain offset. The free-form parser reads GMT+2 as POSIX does, two hours west."""
    half, name, sign, hours, minutes, _ = zone.groups("")
    if re.match(_MONTH, name, re.IGNORECASE):
        return zone[0]
    if (east := ZONES.get(name.upper())) is None or (sign and east):
        return "?unknown zone"
    return f"{half} {sign}{hours:0>2}:{minutes:0>2}" if sign else f"{half} {east:+03}:00"


def _year_first(table: Table, column: str, options: ReadOptions, short: pd.Series) -> pd.Series:
    """Rewrite dates such as 3/4/26 as YYYY-MM-DD. Impossible ones are left out."""
    groups = compute.extract_regex(pa.array(short), _SHORT_DATE).flatten()
    parts = [pd.Series(pd.array(group, "str"), short.index) for group in groups]
    a, b, c = (floats_of(group, short.index) for group in groups[:3])
    ends_in_year = parts[2].str.len() > 1
    # Within a file, days vary more than years. Dashes leave a doubt, as the ISO order has them.
    varied = pd.DataFrame({"a": a, "c": c}).groupby(table.origin_of(short.index))
    varied = varied.transform("nunique")
    may_start_with_year = (varied["a"] <= varied["c"]) | short.str.match(r"\d+-")
    answers = [options.date_order, *options.conventions.values()]
    if options.date_order is not None or "year-first" in answers:
        may_start_with_year[:] = "year-first" in answers
    may_start_with_year &= (parts[0].str.len() == 2) & (parts[2].str.len() <= 2)
    fits = pd.DataFrame(
        {
            "day-first": ends_in_year & a.between(1, 31) & b.between(1, 12),
            "month-first": ends_in_year & a.between(1, 12) & b.between(1, 31),
            "year-first": may_start_with_year & b.between(1, 12) & c.between(1, 31),
        }
    )
    fits = fits[fits.any(axis=1)]
    is_unclear = (fits.sum(axis=1) > 1) & ((a != b)[fits.index] | fits["year-first"])
    order = convention(table, column, options, "date_order", fits, is_unclear)
    first, second, third, clock = (part[fits.index] for part in parts)
    year = third.mask(order == "year-first", first)
    month = second.mask(order == "month-first", first)
    day = first.mask(order == "month-first", second).mask(order == "year-first", third)
    year = year.mask(year.str.len() == 2, ("19" + year).mask(year < "69", "20" + year))
    return (year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + " " + clock).str.strip()


def without_sentinels(seconds: pd.Series) -> pd.Series:
    return seconds.where((seconds > YEAR_2) & (seconds < YEAR_9999))


def times(table: Table, column: str, options: ReadOptions) -> pd.Series:
    """Parse a time column: dates and Unix times as seconds, other numbers (steps) as they are.

    Gaps are NaN, and so are dates that stand for none, such as 9999-12-31.
    """
    cells = table.cells[column]
    counts, values = numbers(table, column, options), pd.Series(np.nan, cells.index, name=column)
    if counts.hasnans:
        values = dates(table, column, options)
    if len(counts := counts.dropna()):
        seconds = _as_seconds(column, counts.to_numpy(), options)
        are_steps = np.isnan(seconds).any() and values.isna().all()
        values[counts.index] = counts.to_numpy() if are_steps else seconds
        if are_steps and len(counts) == len(cells):
            return values
    else:
        are_steps = False
    if len(bad := cells[values.isna()]) and len(bad := bad[is_given(bad)]):
        raise table.error_at(
            column,
            bad.index[0],
            f"{quoted(bad.iloc[0])} is not a date or a time, or its time zone is unclear. "
            "Correct it, or choose another column with --time ('' for none).",
        )
    known = values if are_steps else without_sentinels(values)
    if count := values.count() - known.count():
        note(f"{table.name}: {count:,} times, such as 9999-12-31, are taken as unknown.")
    return known


def _as_seconds(column: str, values: np.ndarray, options: ReadOptions) -> np.ndarray:
    """Read numbers as dates, in Unix seconds; NaN for a number that is no date."""
    seconds = np.where(np.isin(values, (0, 99991231)), YEAR_9999, from_digits(values))
    if options.converts_times:
        seconds = np.where(np.isnan(seconds), from_unix(values), seconds)
    else:
        seconds[values > 1e8] = np.nan
    seconds = np.where(np.isnan(seconds), from_serial_days(column, values), seconds)
    return seconds if values.any() else np.full(len(values), np.nan)
