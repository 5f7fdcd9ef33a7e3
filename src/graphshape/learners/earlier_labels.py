"""Trees that also read the labels of earlier transfers."""

from dataclasses import dataclass, field

import numpy as np

from graphshape.features import FeatureStore
from graphshape.features.columns import Column
from graphshape.learners.base import Learner, TrainingSet
from graphshape.learners.nearby_labels import out_of_fold
from graphshape.learners.trees import MOST_ROWS, Inputs, Trees
from graphshape.structure.past_labels import PER_CLASS, PastLabels, sweep_labels
from graphshape.structure.sweep import Sweep
from graphshape.tasks.transfers import TransferClassification

MOST_CLASSES, PERIODS, FOLDS = 4, 10, 5
PATTERNS = ["sender's labels"] * 4 + ["receiver's labels"] * 4 + ["latest label"]


@dataclass(eq=False, repr=False)
class TreesWithEarlierLabels(Trees):
    """Trees on the table, and on the earlier labels at both accounts, but of the commonest class.

    Labels usually end some time before the rows to be scored. So in training, a row sees only
    those of earlier periods.
    """

    tasks, reads_labels = ("transfers",), True
    key: str = "trees with earlier labels"
    counted: np.ndarray = field(init=False)  # by class number, its place in the columns or -1

    def fit(self, store: FeatureStore, training: TrainingSet) -> Learner:
        self._fit_inputs(store, training)
        by_size = np.argsort(-np.bincount(training.codes, None, training.n_classes), kind="stable")
        self.counted = np.full(training.n_classes + 1, -1, np.int8)  # the last is for UNKNOWN
        chosen = by_size[1 : 1 + MOST_CLASSES]
        self.counted[chosen] = np.arange(len(chosen))
        times, turns = store.task.row_times, None
        if times is not None:
            cuts = np.quantile(times[training.rows], np.arange(1, PERIODS) / PERIODS)
            turns = cuts.searchsorted(times).astype(times.dtype)
        sample, weights = training.stratified(MOST_ROWS)
        table = self._inputs(store, sample.index.to_numpy(), training.known, turns).read()
        return self._boost(store, training, table, sample.to_numpy(), weights)

    def _inputs(
        self,
        store: FeatureStore,
        rows: np.ndarray,
        known: np.ndarray,
        turns: np.ndarray | None = None,
    ) -> Inputs:
        task = store.task
        assert isinstance(task, TransferClassification)
        columns, count = self.table.transform(store), int(self.counted.max()) + 1

        def derive(known: np.ndarray, rows: np.ndarray) -> np.ndarray:
            slots, table = (
                np.full(len(known), -1, np.int32),
                np.empty((len(rows), count * PER_CLASS), "f2"),
            )
            slots[rows] = np.arange(len(rows))
            sweep = Sweep(PastLabels.empty(count), sweep_labels, count * PER_CLASS)
            for places, block in task.swept(
                self.key, lambda: sweep, self.counted[known], 1.0, turns
            ):
                is_wanted = slots[places] >= 0
                table[slots[places][is_wanted]] = np.log1p(block[is_wanted])
            return table

        is_untimed = task.row_times is None
        labels = out_of_fold(derive, rows, known, FOLDS) if is_untimed else derive(known, rows)
        names = [Column("pattern", name) for name in PATTERNS * count]
        return Inputs(columns.values, columns.names + names, rows, labels)
