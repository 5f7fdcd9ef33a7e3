"""The column names that people and common exports use, and how names are compared."""

import re
from functools import lru_cache
from itertools import product
from typing import Any

from graphshape.graph.currencies import CODES


def _joined(*parts: str) -> list[str]:
    """Concatenate one word of each part, in every combination. A dash is the empty word."""
    return ["".join(words).replace("-", "") for words in product(*map(str.split, parts))]


_SENDERS = "source from src sender payer origin originator orig debtor"
_RECEIVERS = "target to dst dest destination receiver recipient payee beneficiary bene creditor"
_ACCOUNT = "account acct accountid accountnumber accountno iban"
_NODE = f"- id node nodeid {_ACCOUNT} address addr wallet user userid bus"
_KIND = "- transaction tran txn tx payment transfer"

SENDER_WORDS, RECEIVER_WORDS = set(_SENDERS.split()), set(_RECEIVERS.split())
# As `plain_name` spells them. For times, ids, references and memos, the order is one of preference.
USUAL_NAMES = {
    "source": _joined(_SENDERS, _NODE) + _joined("fbus node1 startid nameorig von"),
    "target": _joined(_RECEIVERS, _NODE) + _joined("tbus node2 endid namedest an"),
    "weight": _joined(_KIND, "amount amt value", "- " + " ".join(CODES).lower())
    + _joined("weight sum baseamt betrag montant importe ether"),
    "time": _joined("timestamp datetime date time unixtimestamp ts")
    + _joined(f"{_KIND} block booking posting", "timestamp datetime date time")
    + _joined("buchungstag datum"),
    "debit": _joined("debit withdrawal withdrawals paidout moneyout soll", "- amount"),
    "credit": _joined("credit deposit deposits paidin moneyin haben", "- amount"),
    "account": _joined(f"{_ACCOUNT} konto kontonummer auftragskonto"),
    "counterparty": _joined("counterparty payee beneficiary gegenkonto", f"- id {_ACCOUNT}"),
    "id": _joined("id node nodeid account accountid address bus busi acctid"),
    "reference": _joined(_KIND, "reference ref", "- id no nr number")
    + _joined(_KIND.removeprefix("- "), "id hash no nr number")
    + _joined("hash endtoendid uetr referenz id"),
    "memo": _joined("memo remittanceinformation remittanceinfo verwendungszweck")
    + _joined(_KIND, "memo narrative narration description purpose details message text")
    + _joined(_KIND, "note notes comment comments remark remarks")
    + _joined("remittance ustrd buchungstext libellé libelle concepto causale omschrijving"),
    "graph": _joined("graph graphid case caseid group"),
    "label": _joined("label class"),
}
# Words within a name. The second kind suggest an amount only where there is no likelier one.
AMOUNT_WORDS = set(_joined("amount amt value weight betrag montant importe"))
MONEY_WORDS = set(_joined("debit credit paid price cost total volume quantity qty umsatz"))
MONEY_WORDS |= {code.lower() for code in CODES}
CURRENCY_WORDS = set(_joined("currency ccy cur curr währung waehrung devise moneda"))
# A node column is likely to hold free text; or, failing those words, to name its node.
TEXT_WORDS = set(_joined("text title abstract summary description bio note notes comment comments"))
NAME_WORDS = set(_joined("- first last full sur user nick", "name names"))
NAME_WORDS |= set(_joined("id code iban address street holder author authors anschrift adresse"))
# Columns that number or describe a row, and so are no end of an edge.
NO_ENDS = set(_joined(f"{_KIND} row edge order", "- id no nr number hash index"))
NO_ENDS |= set(_joined("idx balance memo description reference type category status label"))

# Exports whose columns cannot be told by their names alone. The first that a table has, counts.
_ETHERSCAN = {"source": ["From"], "target": ["To"]}
EXPORTS: list[dict[str, list[str]]] = [
    {  # IBM's AMLworld
        "source": ["From Bank", "Account"],
        "target": ["To Bank", "Account.1"],
        "weight": ["Amount Paid"],
        "currency": ["Payment Currency"],
    },
    {  # SAML-D
        "source": ["Sender_account"],
        "target": ["Receiver_account"],
        "weight": ["Amount"],
        "currency": ["Payment_currency"],
    },
    # PaySim and AMLGentex
    {"source": ["nameOrig"], "target": ["nameDest"], "weight": ["amount"], "time": ["step"]},
    _ETHERSCAN | {"weight": ["Value_IN", "Value_OUT"]},
    _ETHERSCAN | {"weight": ["TokenValue"], "currency": ["TokenSymbol"]},
]

_UNIT = r"\s*[(\[](.*)[)\]]\s*$"
_NEO4J_TYPE = r"(?<=\w):(string|int|long|short|float|double|boolean|(local)?(date|time|datetime))$"


@lru_cache(maxsize=1 << 16)
def plain_name(name: Any) -> str:
    """A column's name without letter case, punctuation, a unit in brackets or Neo4j's type."""
    text = re.sub(_NEO4J_TYPE, "", re.sub(_UNIT, "", str(name)), flags=re.IGNORECASE)
    return "id" if text.endswith(":ID") else re.sub(r"[\W_]", "", text).casefold()


def words_of(name: Any) -> set[str]:
    """The lower-case words of a name: `fromUser_id` gives from, user and id."""
    return set(re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold()))


def unit_of(name: Any) -> str | None:
    """What stands in brackets at the end of a name."""
    return match[1] if (match := re.search(_UNIT, str(name))) else None


def is_unnamed(name: Any) -> bool:
    """True for the headers that are left above row numbers."""
    return re.fullmatch(r"Unnamed: \d+|#", str(name)) is not None


def known_export(names: Any) -> dict[str, list[str]]:
    """The columns by role, if these are the column names of one of `EXPORTS`; else nothing."""
    present = set(map(plain_name, names))
    for roles in EXPORTS:
        if all(plain_name(name) in present for columns in roles.values() for name in columns):
            return roles
    return {}
