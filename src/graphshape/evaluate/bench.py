"""Scoring contenders on splits."""

from collections.abc import Iterable
from itertools import groupby, product
from pathlib import Path

import numpy as np
import pandas as pd

from graphshape.ensemble.cross_fit import FoldJob
from graphshape.evaluate import metrics
from graphshape.evaluate.contenders import Backtest, Contender
from graphshape.evaluate.journal import Journal
from graphshape.evaluate.splits import Split
from graphshape.evaluate.studies import Experiment
from graphshape.graph.ids import check_classes
from graphshape.learners import TrainingSet
from graphshape.runtime.errors import InputError, listed

KEYS = ["study", "setting", "value", "model", "against"]


class Bench:
    """Gives each contender a split's training and validation labels, and keeps the test labels.

    Attributes:
        trainings, tests: per split, the training set, and the test's class numbers by position.
        times: per split, its rows' times by position, if it is a back-test.
    """

    def __init__(
        self,
        ids: pd.Index,
        labels: pd.Series,
        splits: list[Split],
        journal: str | Path | None = None,
        top: int | None = None,
        seed: int = 0,
    ) -> None:
        self.classes = check_classes(labels)
        codes = pd.Series(self.classes.get_indexer(labels), ids.get_indexer(labels.index))
        self.rarest, self.top = int(np.bincount(codes).argmin()), top
        self.journal = Journal(None if journal is None else Path(journal))
        self.trainings, self.tests = list[TrainingSet](), list[pd.Series]()
        self.times = [_by_position(split.times, ids) for split in splits]
        for number, split in enumerate(splits):
            parts = split.train, split.validation, split.test
            named = pd.Index([id for part in parts for id in part], tupleize_cols=False)
            if len(wrong := named[named.duplicated() | ~named.isin(labels.index)]):
                raise InputError(f"A split holds ids twice, or without a label: {listed(wrong)}.")
            train, validation, test = (codes[ids.get_indexer(part)] for part in parts)
            sizes = len(ids), len(self.classes), (seed + number) % 2**32
            groups = _by_position(split.groups, ids)
            self.trainings.append(
                TrainingSet(train, validation, *sizes, may_pool=split.may_pool, groups=groups)
            )
            self.tests.append(test)

    def job(self, experiment: Experiment, number: int) -> FoldJob[Contender]:
        """Return the job of an experiment on the split with this number, from 0."""
        setting = f", {experiment.setting} {experiment.value:g}" if experiment.setting else ""
        place = f"split {number + 1} of {len(self.tests)}"
        title = f"{experiment.study.capitalize()}: {experiment.model}{setting}, {place}"
        test, is_kept = self.tests[number].index.to_numpy(), experiment.keeps_first and not number
        times, contender = self.times[number], experiment.contender
        return FoldJob(
            contender if times is None else Backtest(contender, times),
            self.trainings[number],
            test,
            title,
            is_kept,
        )

    def predictions(self, experiments: list[Experiment]) -> list[np.ndarray]:
        """Return the test rows' probabilities, split after split, for experiments on one store."""
        # They run split by split, so that a back-test cuts and describes each period's data once.
        jobs = [self.job(each, number) for number in range(len(self.tests)) for each in experiments]
        results, count = self.journal.run(experiments[0].store, jobs), len(experiments)
        return [result for first in range(count) for result in results[first::count]]

    def score(self, truth: pd.Series | np.ndarray, probabilities: np.ndarray) -> dict[str, float]:
        return metrics.scores(np.asarray(truth), probabilities, self.rarest, self.top)

    def run(self, experiments: Iterable[Experiment]) -> pd.DataFrame:
        """Return a row of scores for each experiment on each split."""
        rows = []
        for _, group in groupby(experiments, lambda experiment: experiment.store):
            predictions = iter(self.predictions(together := list(group)))
            for experiment, (number, test) in product(together, enumerate(self.tests, 1)):
                about = {key: getattr(experiment, key) for key in KEYS} | {"split": number}
                rows.append(about | self.score(test, next(predictions)))
        return pd.DataFrame(rows)

    def p_value(self, differences: np.ndarray) -> float:
        """Return the chance of such differences between two equal contenders, split by split."""
        sizes = [len(training.train) + len(training.validation) for training in self.trainings]
        ratio = float(np.mean(np.divide(list(map(len, self.tests)), sizes)))
        tests_vary = len({tuple(test.index) for test in self.tests}) > 1
        return metrics.paired_p_value(differences, ratio if tests_vary else 0)


def _by_position(values: pd.Series | None, ids: pd.Index) -> pd.Series | None:
    return None if values is None else values.reindex(ids).reset_index(drop=True).dropna()
