"""How often, and how lately, a transfer's accounts have had transfers with known labels."""

from typing import NamedTuple

import numpy as np

from graphshape.runtime.compiled import inner_kernel
from graphshape.structure.sweep import Rows, with_rows

PER_CLASS = 9  # columns: a count and a wait for each end and direction, and the wait for any


class PastLabels(NamedTuple):
    """By account, direction and class, a count and the last time; and those of each class."""

    by_account: np.ndarray
    in_all: np.ndarray

    @classmethod
    def empty(cls, n_classes: int) -> PastLabels:
        return cls(np.zeros((0, 2, n_classes, 2)), np.zeros((n_classes, 2)))

    def with_room(self, n_accounts: int, n_transfers: int) -> PastLabels:
        return self._replace(by_account=with_rows(self.by_account, n_accounts))


@inner_kernel
def sweep_labels(
    past: PastLabels,
    rows: Rows,
    order: np.ndarray,
    added: int,
    start: int,
    stop: int,
    lookahead: float,
    out: np.ndarray,
) -> int:
    """The kernel of a `Sweep` whose values number the classes that are counted, or are -1."""
    for place in range(start, stop):
        row = order[place]
        while added < len(order) and rows.turn[order[added]] < rows.turn[row] + lookahead:
            other, added = order[added], added + 1
            code, time = rows.value[other], rows.time[other]
            if code >= 0:
                sent, received = (
                    past.by_account[rows.source[other], 0, code],
                    past.by_account[rows.target[other], 1, code],
                )
                for tally in (sent, received, past.in_all[code]):
                    tally[1] = max(tally[1], time) if tally[0] else time
                    tally[0] += 1
        for code in range(len(past.in_all)):
            columns = out[place - start, code * PER_CLASS :]
            for side in range(4):
                tally = past.by_account[
                    rows.target[row] if side >> 1 else rows.source[row], side & 1, code
                ]
                columns[2 * side] = tally[0]
                if tally[0]:
                    columns[2 * side + 1] = rows.time[row] - tally[1]
            if past.in_all[code, 0]:
                columns[8] = rows.time[row] - past.in_all[code, 1]
    return added
