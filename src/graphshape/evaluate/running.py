"""Running studies on splits, and the tables that result."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby, product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphshape.evaluate import metrics, studies
from graphshape.evaluate.attacks import as_version_of
from graphshape.evaluate.contenders import Data, Estimator, FirstFit, Task
from graphshape.evaluate.journal import Fit, Journal
from graphshape.evaluate.splits import Split, make_splits
from graphshape.evaluate.studies import network_of
from graphshape.evaluate.studies import scores as scores_of
from graphshape.graph import Graph, GraphSet
from graphshape.graph.ids import Labels, check_classes, labels_by_id
from graphshape.models import GraphClassifier, NodeClassifier
from graphshape.models.folds import note_rare_classes
from graphshape.nn.state import all_bounded
from graphshape.reuse import reusing
from graphshape.runtime.errors import InputError, check_choice, check_count, listed

STUDIES = ("ablation", "sweep", "robustness")
KEYS = ["study", "setting", "value", "model", "against"]
HISTOGRAM_BINS = 30


@dataclass(frozen=True)
class Evaluation:
    """`tables` by name, as described in the manual; `rarest` is the class that is ranked for.

    `truth` holds the test rows' class numbers by position, split after split, and `probabilities`
    our model's for them. `first_model()` gives that model as fitted on the first split.
    """

    tables: dict[str, pd.DataFrame]
    rarest: Any
    n_splits: int
    classes: pd.Index
    truth: pd.Series
    probabilities: np.ndarray
    first_model: Callable[[], Any]

    @property
    def rival(self) -> pd.Series:
        """The row of scores of the best simpler method."""
        others = self.tables["scores"].iloc[1:]
        others = others[~others["model"].str.startswith(("TRI-GNN", "SA-GCN"))]
        return others.loc[others["accuracy"].idxmax()]


def evaluate(
    data: Graph | Iterable[Graph],
    labels: Labels | None = None,
    splits: list[Split] | None = None,
    *,
    model: Any = None,
    studies: Collection[str] = (),
    attacked: Any = None,
    per: pd.Series | None = None,
    top: int | None = None,
    journal: str | Path | None = None,
    seed: int = 0,
    n_jobs: int | None = None,
    device: str = "cpu",
) -> Evaluation:
    """Score a model and simpler methods on the same splits of a graph's nodes, or of a set.

    Args:
        labels: by id; by default those read with the data.
        splits: from `make_splits`; five stratified folds by default.
        model: any of our estimators, unfitted; by default the blend.
        studies: any of "ablation", "sweep" and "robustness".
        attacked: a tampered version of the data, to be scored too.
        per: by id, values for each of which the model's scores are also given.
        top: the depth of `precision_at_top`; by default the rarest class's number of test rows.
        journal: a folder for finished fits, from which a later call resumes.

    >>> from graphshape.datasets import payment_network
    >>> network = payment_network(200)
    >>> splits = make_splits(network.roles, test_share=0.5, repeats=1)
    >>> result = evaluate(Graph.from_edges(network.payments), network.roles, splits)
    >>> result.tables["scores"]["model"].tolist()
    ['blend', 'TRI-GNN', 'majority class', 'degree alone', 'label spreading', 'GCN']
    """
    for name in studies:
        check_choice("A study", name, STUDIES)
    if top is not None:
        check_count("--top", top, 1)
    data = data if isinstance(data, Graph) else GraphSet.of(data)
    known = labels_by_id(data.labels if labels is None else labels, data.ids)
    if known is None:
        raise InputError("There are no labels to evaluate on.")
    ours = Estimator(
        model or (NodeClassifier() if isinstance(data, Graph) else GraphClassifier()),
        FirstFit(seed % 2**32),
    )
    splits = make_splits(known, seed=seed) if splits is None else splits
    bench = Bench(data.ids, known, splits, journal, top, seed, n_jobs, device)
    note_rare_classes(known, ours.model.get_params().get("folds", 1))
    with reusing(), all_bounded(n_jobs):
        runs = bench.run(_trials(data, ours, studies, attacked, seed))
        runs["against"] = runs["against"].replace("", runs["model"].iloc[0])
        tests = [test for _, _, test in bench.parts]
        found = bench.predictions([next(scores_of(data, ours))])
        tables = _summaries(runs, bench) | _closer_look(data, tests, found, bench, per)
        if "sweep" in studies and isinstance(data, Graph):
            distances = network_of(ours).model.sample_distances(data)
            counts, edges = np.histogram(distances, HISTOGRAM_BINS)
            tables["distances"] = pd.DataFrame(
                {"from": edges[:-1], "to": edges[1:], "pairs": counts}
            )
    pooled = bench.classes, pd.concat(tests), np.concatenate(found)
    first_model = partial(ours.fitted, bench.task(data, 0), bench.classes)
    rarest = bench.classes[bench.rarest]
    return Evaluation(tables | {"runs": runs}, rarest, len(splits), *pooled, first_model)


def _trials(
    data: Any, ours: Estimator, chosen: Collection[str], attacked: Any, seed: int
) -> Iterable[studies.Trial]:
    return chain(
        studies.scores(data, ours),
        studies.ablation(data, ours) if "ablation" in chosen else (),
        studies.sweep(data, ours) if "sweep" in chosen else (),
        studies.robustness(data, ours, seed) if "robustness" in chosen else (),
        ()
        if attacked is None
        else studies.under_attack(as_version_of(data, attacked), ours, "supplied attack", 1),
    )


class Bench:
    """Gives each contender a split's training and validation labels, and keeps the test's."""

    def __init__(
        self,
        ids: pd.Index,
        labels: pd.Series,
        splits: list[Split],
        journal: str | Path | None = None,
        top: int | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.classes = check_classes(labels)
        codes = pd.Series(self.classes.get_indexer(labels), ids.get_indexer(labels.index))
        self.rarest, self.top = int(np.bincount(codes).argmin()), top
        self.parts = []
        for split in splits:
            named = pd.Index([*split.train, *split.validation, *split.test], tupleize_cols=False)
            if len(wrong := named[named.duplicated() | ~named.isin(labels.index)]):
                raise InputError(f"A split holds ids twice, or without a label: {listed(wrong)}.")
            self.parts.append(
                [
                    codes[ids.get_indexer(part)]
                    for part in (split.train, split.validation, split.test)
                ]
            )
        self._may_pool = [split.may_pool for split in splits]
        self._journal = Journal(None if journal is None else Path(journal))
        self._seed, self._running = seed, (n_jobs, device)

    def task(self, data: Data, number: int) -> Task:
        train, validation, _ = self.parts[number]
        seed = (self._seed + number) % 2**32
        return Task(
            data, train, validation, len(self.classes), seed, *self._running, self._may_pool[number]
        )

    def predictions(self, trials: list[studies.Trial]) -> list[np.ndarray]:
        """The test rows' probabilities, split after split, for each of some trials on one data."""
        fits = []
        for trial, number in product(trials, range(len(self.parts))):
            setting = f", {trial.setting} {trial.value:g}" if trial.setting else ""
            place = f"split {number + 1} of {len(self.parts)}"
            title = f"{trial.study.capitalize()}: {trial.model}{setting}, {place}"
            test = self.parts[number][2].index.to_numpy()
            fits.append(Fit(trial.contender, self.task(trial.data, number), test, title))
        return self._journal.outcomes(fits, self._running[0])

    def score(self, truth: Any, probabilities: np.ndarray) -> dict[str, float]:
        return metrics.scores(np.asarray(truth), probabilities, self.rarest, self.top)

    def run(self, trials: Iterable[studies.Trial]) -> pd.DataFrame:
        """A row of scores for each trial on each split."""
        rows = []
        for _, group in groupby(trials, lambda trial: trial.data):
            together = list(group)
            places = product(together, enumerate(self.parts, 1))
            for (trial, (number, parts)), found in zip(
                places, self.predictions(together), strict=True
            ):
                about = {key: getattr(trial, key) for key in KEYS} | {"split": number}
                rows.append(about | self.score(parts[2], found))
        return pd.DataFrame(rows)

    def p_value(self, differences: np.ndarray) -> float:
        """Whether differences between two contenders, split by split, are more than chance."""
        tests = {tuple(test.index) for _, _, test in self.parts}
        ratios = [len(test) / (len(train) + len(check)) for train, check, test in self.parts]
        return metrics.paired_p_value(differences, float(np.mean(ratios)) if len(tests) > 1 else 0)


def _summaries(runs: pd.DataFrame, bench: Bench) -> dict[str, pd.DataFrame]:
    """A table per study, with each metric's mean and standard deviation over the splits."""
    trials = runs.drop(columns="split").groupby(KEYS, sort=False, dropna=False)
    table = trials.agg(["mean", "std"])
    table.columns = [name if kind == "mean" else f"{name}_spread" for name, kind in table.columns]
    scored = dict(iter(runs[runs["study"] == "scores"].groupby("model")["accuracy"]))
    changes = [rows["accuracy"].to_numpy() - scored[key[-1]].to_numpy() for key, rows in trials]
    table["accuracy_change"] = [change.mean() for change in changes]
    table["p_value"] = [bench.p_value(change) for change in changes]
    return {
        study: rows.drop(columns=KEYS[: 1 if rows["setting"].ne("").any() else 3]).reset_index(
            drop=True
        )
        for study, rows in table.reset_index().groupby("study", sort=False)
    }


def _closer_look(
    data: Data, tests: Any, found: Any, bench: Bench, per: pd.Series | None
) -> dict[str, pd.DataFrame]:
    """Our model's test predictions, pooled over the splits."""
    pooled, probabilities = pd.concat(tests), np.concatenate(found)
    truth, ids = pooled.to_numpy(), data.ids[pooled.index]
    tables = {
        "confusion": metrics.confusion_table(truth, probabilities, bench.classes),
        "calibration": metrics.calibration(truth, probabilities),
        "test_predictions": pd.DataFrame(
            {
                "split": np.repeat(np.arange(len(tests)) + 1, list(map(len, tests))),
                "id": ids,
                "given": bench.classes[truth],
                "predicted": bench.classes[probabilities.argmax(axis=1)],
                "confidence": probabilities.max(axis=1),
            }
        ),
    }
    if per is not None:
        values = pd.Series(range(len(ids))).groupby(per.reindex(ids).to_numpy(), dropna=False)
        groups = []
        for value, rows in values:
            found_here, count = bench.score(truth[rows], probabilities[rows]), ids[rows].nunique()
            low, high = metrics.wilson_interval(found_here["accuracy"], count)
            groups.append(
                {"value": value, "rows": count, "accuracy_low": low, "accuracy_high": high}
                | found_here
            )
        tables["per_value"] = pd.DataFrame(groups)
    return tables
