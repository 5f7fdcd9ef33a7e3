"""Converting amounts in several currencies to one."""

import re
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from graphshape.runtime.errors import InputError, listed, quoted

SIGNS = dict(zip("$€£¥₹₩₽₿", ("USD", "EUR", "GBP", "JPY", "INR", "KRW", "RUB", "BTC"), strict=True))
# Those that are recognised beside a number or in a column's name. A column may hold any others.
CODES = re.findall(
    r"\w+",
    """USDT USDC WETH WBTC BTC ETH DAI BNB SOL XRP TRX LTC USD EUR GBP CHF JPY CNY INR CAD AUD NZD
    SEK NOK DKK PLN CZK HUF RON RUB UAH BRL MXN ARS CLP ZAR NGN KES EGP AED SAR ILS HKD SGD KRW THB
    IDR MYR PHP VND PKR""",
)


def currency_code(name: Any) -> str:
    text = str(name).strip().upper()
    return SIGNS.get(text, text)


def currency_in(header: Any) -> str | None:
    """The currency that a column's name states, as `Amount (EUR)` and `amount_usd` do."""
    words = map(currency_code, re.findall(f"[A-Za-z]+|[{''.join(SIGNS)}]", str(header)))
    return next((word for word in words if word in CODES), None)


def checked_rates(pairs: Any) -> dict[str, float]:
    """Validate a mapping or Series of exchange rates, and return them by currency code."""
    if not isinstance(pairs, Mapping | pd.Series):
        raise InputError("rates must map each currency to the value of one unit of it.")
    rates: dict[str, float] = {}
    for name, rate in pairs.items():
        if not isinstance(rate, Real) or not 0 < float(rate) < np.inf:
            raise InputError(f"The rate of {quoted(name)} must be above 0, not {quoted(rate)}.")
        if rates.setdefault(currency_code(name), float(rate)) != rate:
            raise InputError(f"There are several rates for {quoted(name)}. Keep one.")
    return rates


def currency_codes(currencies: pd.Series | None) -> pd.Categorical | None:
    """Each row's currency as its code, with gaps kept; `None` if no row states one."""
    if currencies is None:
        return None
    places, names = pd.factorize(currencies)
    codes = pd.Categorical([currency_code(name) for name in names])
    return codes.take(places, allow_fill=True) if len(codes) else None


def conversion(
    currencies: pd.Categorical | None, rates: Mapping[str, float] | None
) -> tuple[np.ndarray | float, dict[str, float] | None]:
    """Return the exchange factor for each amount, and the rates used.

    `currencies` holds each row's currency where it is known. A single currency needs no rate. It
    gets the rate 1, so that later data in another is refused.
    """
    if currencies is None:
        if rates and set(rates.values()) != {1}:
            raise InputError(
                "There are exchange rates, but the amounts' currency is not stated. "
                "Name its column with --currency, or pass --currency '' to convert nothing."
            )
        return 1.0, dict(rates) if rates else None
    places, distinct = currencies.codes, currencies.categories.tolist()
    if rates is None and len(distinct) > 1:
        raise InputError(
            f"The amounts are in different currencies: {listed(distinct)}. Pass --rates with a "
            "table of each currency and its value, or --currency '' if they are converted already."
        )
    rates = dict.fromkeys(distinct, 1.0) if rates is None else dict(rates)
    if unknown := [code for code in distinct if code not in rates]:
        raise InputError(
            f"There is no rate for {listed(unknown)}, only for {listed(rates)}. Pass --rates with "
            "a table of each currency and its value."
        )
    factors = np.array([rates[code] for code in distinct])
    if (gaps := int((places < 0).sum())) and len(set(factors)) > 1:
        raise InputError(f"{gaps:,} amounts have no currency. Fill it in, or remove those rows.")
    return factors[places], rates
