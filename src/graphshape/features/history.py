"""A transfer described by the transfers before it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from graphshape.features.family import FeatureFamily, Meaning
from graphshape.features.store import FeatureStore
from graphshape.graph.history import SECONDS, duration_in_words, has_dates
from graphshape.runtime.progress import step
from graphshape.structure.past import COLUMNS, Past, sweep_past
from graphshape.structure.sweep import Sweep
from graphshape.structure.timeline import time_span, typical_gap
from graphshape.tasks.transfers import TransferClassification

WINDOWS_IN_GAPS = 1 / 16, 1 / 2, 3
LARGEST = float(np.finfo(np.float16).max)
BY_SIDE = {
    "partners": "number of accounts that {who} has {dealt}",
    "repeats": "transfers that {who} has {moved} per partner",
    "wait": "time since {who} last {moved} money",
    "last_ratio": "this amount as a multiple of the last that {who} {moved}",
    "surprise": "how far this amount is above those that {who} has {moved}, in standard deviations",
    "contacts": "how many partners the accounts have that {who} has lately first {dealt}",
    "transfers": "transfers that {who} has {moved} in about {window}",
    "new": "accounts that {who} has first {dealt} in about {window}",
    "money": "money that {who} has {moved} in about {window}, as a multiple of this amount",
}
MEANINGS = {
    "amount": "the amount",
    "to_itself": "whether it goes to the same account",
    "sender_age": "time since the sender's first transfer",
    "receiver_age": "time since the receiver's first transfer",
    "pair_transfers": "earlier transfers from this sender to this receiver",
    "pair_wait": "time since this sender last paid this receiver",
    "pair_ratio": "this amount as a multiple of the last between the two",
    "back_transfers": "earlier transfers the other way",
    "back_wait": "time since the last transfer the other way",
    "chain": "length of the chain of first-time transfers that it continues",
    "alike_chain": "length of the chain of nearly equal amounts that it continues",
    "forwarding_gap": "closest match between this amount and one that the sender lately received",
    "cycle": "length of the cycle that it closes",
    "triangles": "recent new partners that the two accounts share",
    "scatter_gather": "other routes by which the sender's payers have lately reached the receiver",
    "bipartite": "recent payments by the receiver's other payers to the sender's other payees",
    "sender_cluster": "size of the sender's cluster of new pairs up to {window} apart",
    "receiver_cluster": "size of the receiver's cluster of new pairs up to {window} apart",
    "loops": "loops in the cluster of new pairs up to {window} apart, if it closes one",
}


@dataclass(frozen=True)
class Scales:
    """Three windows in the data's unit of time, and the units that columns are in."""

    windows: list[float]
    are_seconds: bool
    time_unit: float
    amount_unit: float


def fit_scales(store: FeatureStore) -> Scales:
    """Return windows around an account's typical gap, and units that keep values near 1."""
    graph = store.task.graph
    gap, is_dated = typical_gap(graph) or time_span(graph) / 10 or 1.0, has_dates(graph)
    time_unit = 10.0 ** np.floor(np.log10(gap))
    if is_dated:
        time_unit = next((size for size in SECONDS.values() if size <= 4 * gap), 1)
    windows = [time_unit * float(f"{factor * gap / time_unit:.2g}") for factor in WINDOWS_IN_GAPS]
    sizes = np.abs(graph.transfers.amount[:: 1 + len(graph.transfers) // 200_000])
    usual = np.median(sizes[sizes > 0]) if sizes.any() else 1
    return Scales(windows, is_dated, float(time_unit), float(10.0 ** np.ceil(np.log10(usual))))


class History(FeatureFamily):
    """The columns of `structure.past`, as 16-bit floats, so that ten million rows fit in memory."""

    key, kind, state_type, tasks = "history", "flow", Scales, ("transfers",)
    per_node, is_encoded = False, True

    def fit(self, store: FeatureStore) -> Scales:
        return fit_scales(store)

    def transform(self, store: FeatureStore, state: Scales, rows: slice) -> pd.DataFrame:
        step("Describing each transfer by its past")
        task = store.task
        assert isinstance(task, TransferClassification)
        past = Past.empty(np.array(state.windows) / state.time_unit)
        amounts = task.graph.transfers.amount / state.amount_unit
        table = np.empty((len(amounts), len(COLUMNS)), np.float16)
        for places, block in task.swept(
            self.key, lambda: Sweep(past, sweep_past, len(COLUMNS)), amounts, state.time_unit
        ):
            table[places] = block.clip(-LARGEST, LARGEST, out=block)
        return pd.DataFrame(table[rows], columns=COLUMNS, copy=False)

    def subject(self, name: str) -> str:
        return name.rstrip("_012")

    def describe(self, name: str, state: Scales) -> Meaning:
        stem, words, text = self.subject(name), {}, MEANINGS.get(self.subject(name))
        if text is None:
            end, way, stem = stem.split("_", 2)
            dealt, moved = ("paid", "sent") if way == "out" else ("been paid by", "received")
            text, words = BY_SIDE[stem], {"who": f"the {end}", "dealt": dealt, "moved": moved}
        if name[-1].isdigit():
            length = state.windows[int(name[-1])] / (1 if stem in BY_SIDE else 2)
            words["window"] = duration_in_words(length, state.are_seconds)
        unit = "factor" * (stem == "forwarding_gap")
        if stem.endswith(("wait", "age")):
            unit = f"units of {duration_in_words(state.time_unit, state.are_seconds)}"
            unit = unit.removeprefix("units of 1 ") + "s" * unit.startswith("units of 1 ")
        elif stem == "amount" and state.amount_unit != 1:
            unit = f"units of {state.amount_unit:,.15g}"
        return Meaning(text.format(**words), unit)
