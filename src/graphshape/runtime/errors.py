"""`InputError`, and helpers that check arguments and word its messages."""

import re
from collections.abc import Collection, Iterable
from importlib import import_module
from itertools import islice
from numbers import Integral, Real
from typing import Any


class InputError(ValueError):
    """Data or an option is wrong. The message names the place and the remedy."""


def quoted(value: Any) -> str:
    """A user's value for a message: quoted, short, with control characters spelled out."""
    text = str(value)
    return repr(text if len(text) <= 70 else text[:67] + "...")


def printable(value: Any) -> str:
    """Escape the characters of a user's value that could control a terminal or break a page."""
    unsafe = r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
    return re.sub(unsafe, lambda match: repr(match[0])[1:-1], str(value))


def listed(values: Collection[Any], most: int = 5) -> str:
    """The first few of a user's values, and how many more there are."""
    shown = ", ".join(quoted(value) for value in islice(values, most))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def extra(module: str, name: str) -> Any:
    """Import an optional module, or raise an error that says how to install the extra `name`."""
    try:
        return import_module(module)
    except ImportError:
        raise InputError(
            f'This needs {module.split(".")[0]}. Install it with: pip install "graphshape[{name}]"'
        ) from None


def check_choice(name: str, value: Any, choices: Iterable[Any]) -> None:
    if value not in (allowed := list(choices)):
        raise InputError(f"{name} must be one of {listed(allowed, 10)}, not {quoted(value)}.")


def check_count(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of {least} or more, not {quoted(value)}.")


def check_between(name: str, value: Any, low: float, high: float = float("inf")) -> None:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        span = f"of {low} or more" if high == float("inf") else f"from {low} to {high}"
        raise InputError(f"{name} must be a number {span}, not {quoted(value)}.")


def check_prevalence(share: Any) -> None:
    if share is not None and not (isinstance(share, Real) and 0 < float(share) < 1):
        raise InputError(
            f"--prevalence must be a share between 0 and 1, such as 0.02, not {quoted(share)}."
        )
