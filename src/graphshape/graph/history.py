"""Moments and lengths of time in a graph's own unit, and what was known by a moment."""

import datetime
import re
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from graphshape.graph.protocol import GraphLike
from graphshape.graph.times import UNIX_1980, seconds_of
from graphshape.runtime.errors import InputError, quoted
from graphshape.runtime.progress import note

SECONDS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}
SUFFIXES = {name[0]: seconds for name, seconds in SECONDS.items()} | {"w": 7 * 86_400}


def are_dates(times: ArrayLike) -> bool:
    """Return whether times are Unix seconds, as opposed to steps."""
    return bool(np.fmax.reduce(np.ravel(times), initial=0) >= UNIX_1980)


def has_dates(graph: GraphLike) -> bool:
    return graph.transfers.time is not None and are_dates(graph.transfers.time)


def duration_in_words(length: float, are_seconds: bool) -> str:
    """Return a length of time with its unit.

    >>> duration_in_words(129_600, True), duration_in_words(1, False)
    ('1.5 days', '1 step')
    """
    units = SECONDS if are_seconds else {"step": 1}
    name, size = next(
        ((n, s) for n, s in units.items() if abs(length) >= s),
        min(units.items(), key=lambda u: u[1]),
    )
    count = f"{length / size:,.0f}" if abs(length) >= 10 * size else f"{length / size:.2g}"
    return f"{count} {name}{'s' * (count != '1')}"


def moment_of(value: Any, is_dated: bool) -> float:
    """Return a step, or a date or ISO text in Unix seconds. A bare day means its end."""
    if isinstance(value, Real) or (isinstance(value, str) and re.fullmatch(r"-?[\d.]+", value)):
        moment = float(pd.to_numeric(value, errors="coerce"))
        if np.isfinite(moment) and (moment >= UNIX_1980 or not is_dated):
            return moment
    elif is_dated:
        is_day = type(value) is datetime.date or bool(re.fullmatch(r"\d{4}-\d\d-\d\d", str(value)))
        parsed = pd.to_datetime(pd.Series([value]), format="ISO8601", utc=True, errors="coerce")
        if parsed.notna().all() and (not isinstance(value, str) or len(value) >= 10):
            return float(seconds_of(parsed)[0]) + is_day * (SECONDS["day"] - 1e-3)
    form = (
        "a date such as 2026-03-31 or 2026-03-31T12:00"
        if is_dated
        else "a number, as the times are"
    )
    raise InputError(f"--as-of must be {form}, not {quoted(value)}.")


def length_of(value: Any, is_dated: bool) -> float:
    """Return a number of steps, or a timedelta or text such as "30d" in seconds."""
    length = np.nan
    if isinstance(value, datetime.timedelta):
        length = value.total_seconds() if is_dated else np.nan
    elif match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([wdhms]?)", str(value).lower()):
        length = (
            float(match[1]) * SUFFIXES.get(match[2], 1) if bool(match[2]) == is_dated else np.nan
        )
    if not length > 0:
        form = (
            "a length such as 30d, 12h or 2w" if is_dated else "a number of steps, as the times are"
        )
        raise InputError(f"--window must be {form}, not {quoted(value)}.")
    return length


def transfers_within(graph: GraphLike, time: Any, window: Any) -> np.ndarray:
    """Return a mask of the transfers up to `time` and less than `window` before it."""
    if (times := graph.transfers.time) is None or not np.isfinite(times).any():
        raise InputError("--as-of and --window need transfers with times. Name them with --time.")
    is_dated = has_dates(graph)
    end = np.nanmax(times) if time is None else moment_of(time, is_dated)
    start = -np.inf if window is None else end - length_of(window, is_dated)
    if not (kept := (times > start) & (times <= end)).any():
        first, last = (moment_in_words(f(times), is_dated) for f in (np.nanmin, np.nanmax))
        raise InputError(f"No transfer lies in that period. They run from {first} to {last}.")
    if undated := np.isnan(times).sum():
        note(f"Left out {undated:,} transfers without a time, since they may be later.")
    return kept


def moment_in_words(time: float, is_dated: bool) -> str:
    if not is_dated or np.isnan(time):
        return f"step {time:.15g}" if np.isfinite(time) else "undated"
    return pd.Timestamp(time, unit="s").strftime("%Y-%m-%d %H:%M:%S").removesuffix(" 00:00:00")


def nodes_within(graph: GraphLike, kept: np.ndarray) -> np.ndarray:
    """Return a mask of the nodes but those that only the transfers left out by `kept` tell of."""
    transfers, stays = graph.transfers, np.ones(graph.n_nodes, dtype=bool)
    stays[transfers.source] = stays[transfers.target] = False
    stays[transfers.source[kept]] = stays[transfers.target[kept]] = True
    return stays
