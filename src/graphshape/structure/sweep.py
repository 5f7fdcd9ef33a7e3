"""Going through transfers in order of time: describe each by the past, and then add it to that.

A whole ledger is one batch, so it takes the same steps as a stream of new transfers.
"""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

BLOCK = 2**15


class Rows(NamedTuple):
    """Transfers between numbered accounts. One sees those whose `turn` is smaller than its own.

    `value` is whatever the kernel reads of a transfer, such as its amount.
    """

    source: np.ndarray
    target: np.ndarray
    time: np.ndarray
    turn: np.ndarray
    value: np.ndarray


class Memory:
    """The accounts of a ledger so far, and the sweeps that have gone through it.

    Ids count as text. Arrays by account have room to spare, so a batch costs nothing per account.
    """

    def __init__(self) -> None:
        self.sweeps: dict[Hashable, Sweep] = {}
        self.hashes, self.n_accounts = np.empty(0, np.uint64), 0
        self._first, self._later = pd.Index([], dtype="str"), dict[str, int]()

    def numbers(self, ids: pd.Index) -> np.ndarray:
        """Return the numbers of these distinct accounts, and remember the new ones."""
        names, known = ids.astype("str"), self.n_accounts
        if not known:
            self._first, numbers = names, np.arange(len(names))
        else:
            numbers = self._first.get_indexer(names)
            for place in np.flatnonzero(numbers < 0).tolist():
                numbers[place] = self._later.setdefault(
                    names[place], len(self._first) + len(self._later)
                )
        self.n_accounts, is_new = len(self._first) + len(self._later), numbers >= known
        self.hashes = with_rows(self.hashes, self.n_accounts)
        self.hashes[numbers[is_new]] = pd.util.hash_array(
            names[is_new].to_numpy(object), categorize=False
        )
        return numbers.astype(np.int32)


class Sweep:
    """The state of a past, and the latest transfers, which others of their turn must not see.

    Args:
        state: a tuple of arrays, with a method `with_room(n_accounts, n_transfers)`.
        kernel: `(state, rows, order, added, start, stop, lookahead, out)`. It fills `out` for
            `order[start:stop]`. Before each row, it adds those from `order[added]` on whose turn is
            below the row's plus `lookahead`. It returns the new `added`.
    """

    def __init__(self, state: Any, kernel: Callable[..., int], width: int) -> None:
        self.state, self.kernel, self.width = state, kernel, width
        self.waiting: list[Rows] = []

    def feed(
        self, rows: Rows, order: np.ndarray, memory: Memory, sees_all: bool = False
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield positions in `rows`, which are `in_order`, and their columns. Take all blocks."""
        count, added = len(order), 0
        if self.waiting and rows.turn.max() > self.waiting[0].turn[0]:
            rows = Rows(*map(np.concatenate, zip(rows, *self.waiting, strict=True)))
            order, self.waiting = in_order(rows, memory.hashes), []
        for start in range(0, len(order), BLOCK):
            block = order[start : start + BLOCK]
            stop = start + len(block)
            self.state = self.state.with_room(
                memory.n_accounts, (count if sees_all else stop) - added
            )
            out = np.full((len(block), self.width), np.nan, np.float32)
            added = self.kernel(
                self.state, rows, order, added, start, stop, np.inf if sees_all else 0.0, out
            )
            if count < len(order):  # the rows that had waited have had their scores
                block, out = block[block < count], out[block < count]
            yield block, out
        self.waiting.append(Rows(*(column[order[added:]] for column in rows)))


def in_order(rows: Rows, hashes: np.ndarray) -> np.ndarray:
    """Return the positions by turn. Ties go by their content, and not by how the rows came."""
    order = np.argsort(rows.turn, kind="stable")
    is_same = np.diff(rows.turn[order]) == 0
    places = np.flatnonzero(np.append(is_same, False) | np.append(False, is_same))
    tied = order[places]
    ends = hashes[rows.source[tied]] * np.uint64(3) + hashes[rows.target[tied]]
    order[places] = tied[np.lexsort((rows.value[tied], ends, rows.turn[tied]))]
    return order.astype(np.int32)


def with_rows(array: np.ndarray, count: int) -> np.ndarray:
    """Return the array or, if it has fewer rows than this, a longer copy that ends in zeros."""
    if count <= len(array):
        return array
    longer = np.zeros((count + count // 2, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
