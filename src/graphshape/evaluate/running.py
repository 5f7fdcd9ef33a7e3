"""Running studies on splits, and the tables that result."""

import copy
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphshape.estimators import TRIGNN, GraphClassifier, NodeClassifier, TransferClassifier
from graphshape.estimators.base import Estimator
from graphshape.evaluate import metrics
from graphshape.evaluate.attacks import as_version_of
from graphshape.evaluate.bench import KEYS, Bench
from graphshape.evaluate.contenders import Backtest, Model, store_known_by
from graphshape.evaluate.splits import Split, make_splits
from graphshape.evaluate.studies import (
    ablation,
    check_variable,
    network_of,
    robustness,
    scores,
    sweep,
    under_attack,
)
from graphshape.features import FeatureStore
from graphshape.graph import Graph
from graphshape.graph.history import are_dates
from graphshape.graph.ids import Labels, labels_by_id
from graphshape.runtime.errors import InputError, check_choice, check_count
from graphshape.runtime.progress import note
from graphshape.runtime.torch_state import all_bounded, checked_device
from graphshape.tasks.folds import note_rare_classes

STUDIES = ("ablation", "sweep", "robustness")
BLENDS = {blend.task: blend for blend in (NodeClassifier, GraphClassifier, TransferClassifier)}
HISTOGRAM_BINS = 30


@dataclass(frozen=True)
class Evaluation:
    """The results of `evaluate`: `tables` by name, as the manual describes them.

    Attributes:
        rarest: the class that is ranked for.
        truth, probabilities: the test rows' class numbers by position, split after split, and the
            model's predictions for them.
        first_model: a function that returns the model as it was fitted on the first split.
        first_store: the data as that model saw it.
        test_of_differences: returns the p-value of two models' differences, split by split.
    """

    tables: dict[str, pd.DataFrame]
    rarest: Any
    n_splits: int
    classes: pd.Index
    truth: pd.Series
    probabilities: np.ndarray
    first_model: Callable[[], Any]
    first_store: FeatureStore
    test_of_differences: Callable[[np.ndarray], float]

    @property
    def rival(self) -> pd.Series:
        """The row of scores of the best simpler method."""
        others = self.tables["scores"].iloc[1:]
        others = others[~others["model"].str.startswith(("TRI-GNN", "SA-GCN"))]
        return others.loc[others[self.headline].fillna(0).idxmax()]

    @property
    def p_value(self) -> float:
        """The chance of the headline's difference from the rival's, if the two were equal."""
        runs = self.tables["runs"].query("study == 'scores'").groupby("model")[self.headline]
        ours, theirs = (
            runs.get_group(row["model"]).to_numpy()
            for row in (self.tables["scores"].iloc[0], self.rival)
        )
        return self.test_of_differences((ours - theirs)[~np.isnan(ours - theirs)])

    @property
    def headline(self) -> str:
        """The metric to judge by: accuracy, or average precision if one class is nearly all."""
        is_rare = metrics.is_lopsided(np.bincount(self.truth))
        can_rank = self.tables["scores"]["average_precision"].notna().all()
        return "average_precision" if is_rare and can_rank else "accuracy"


def evaluate(
    data: Graph | Iterable[Graph] | FeatureStore,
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
        model: unfitted, and by default the blend. It may be any of our estimators, a scikit-learn
            classifier or pipeline, or your own with `fit(data, labels)` and `predict_proba(data)`.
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
    store = (data if isinstance(data, FeatureStore) else FeatureStore(data)).on(
        checked_device(device)
    )
    task = store.task
    known = labels_by_id(task.data.labels if labels is None else labels, task.ids)
    if known is None:
        raise InputError("There are no labels to evaluate on.")
    if task.is_sequential and (studies or attacked is not None):
        raise InputError("Studies and attacks are for nodes and graphs. Leave them out.")
    chosen = Model(BLENDS[task.key]() if model is None else model)
    for name in {"ablation", "sweep"} & set(studies):
        check_variable(chosen, name)
    splits = make_splits(known, data=store, seed=seed) if splits is None else splits
    if splits and splits[0].times is not None and task.graph.transfers.time is None:
        note("The edges have no times, so only the labels are split by time.")
    bench, first = Bench(task.ids, known, splits, journal, top, seed), next(scores(store, chosen))
    note_rare_classes(known, chosen.estimator.get_params().get("folds", 1))
    tampered = (
        [] if attacked is None else [FeatureStore(as_version_of(task.data, attacked), store.device)]
    )
    experiments = chain(
        scores(store, chosen),
        ablation(store, chosen) if "ablation" in studies else (),
        sweep(store, chosen) if "sweep" in studies else (),
        robustness(store, chosen, seed) if "robustness" in studies else (),
        *(under_attack(version, chosen, "supplied attack", 1) for version in tampered),
    )
    with all_bounded(n_jobs):
        runs, probabilities = bench.run(experiments), np.concatenate(bench.predictions([first]))
        runs["against"] = runs["against"].replace("", first.model)
        tables = _summaries(runs, bench) | _test_tables(task.ids, probabilities, bench, per)
        if all(times is not None for times in bench.times):
            tables["periods"] = _periods(runs, bench)
        if "sweep" in studies and isinstance(network := network_of(chosen).estimator, TRIGNN):
            counts, edges = np.histogram(network.sample_distances(store), HISTOGRAM_BINS)
            tables["distances"] = pd.DataFrame(
                {"from": edges[:-1], "to": edges[1:], "pairs": counts}
            )
    job = bench.job(first, 0)

    def first_model() -> Any:
        with all_bounded(n_jobs):
            fitted: Any = bench.journal.model(FeatureStore(task, checked_device(device)), job)
        fitted = fitted.contender if isinstance(fitted, Backtest) else fitted
        if not isinstance(estimator := copy.copy(fitted.estimator), Estimator):
            return estimator
        estimator.classes_ = bench.classes.to_numpy(object)[estimator.classes_]
        return estimator.set_params(n_jobs=n_jobs)

    seen = store if bench.times[0] is None else store_known_by(store, bench.times[0])
    pooled = bench.classes, pd.concat(bench.tests), probabilities, first_model, seen, bench.p_value
    return Evaluation(tables | {"runs": runs}, bench.classes[bench.rarest], len(splits), *pooled)


def _summaries(runs: pd.DataFrame, bench: Bench) -> dict[str, pd.DataFrame]:
    """Return a table per study, with each metric's mean and standard deviation over the splits."""
    groups = runs.drop(columns="split").groupby(KEYS, sort=False, dropna=False)
    table = groups.agg(["mean", "std"])
    table.columns = [name if kind == "mean" else f"{name}_spread" for name, kind in table.columns]
    scored = dict(iter(runs[runs["study"] == "scores"].groupby("model")["accuracy"]))
    changes = [rows["accuracy"].to_numpy() - scored[key[-1]].to_numpy() for key, rows in groups]
    table["accuracy_change"] = [change.mean() for change in changes]
    table["p_value"] = [bench.p_value(change) for change in changes]
    return {
        study: rows.drop(columns=KEYS[: 1 if rows["setting"].ne("").any() else 3]).reset_index(
            drop=True
        )
        for study, rows in table.reset_index().groupby("study", sort=False)
    }


def _periods(runs: pd.DataFrame, bench: Bench) -> pd.DataFrame:
    """Return each model's scores in each period of a back-test, with its first and last time."""
    periods = []
    for number, (times, test) in enumerate(zip(bench.times, bench.tests, strict=True), 1):
        assert times is not None
        start, end = times[test.index].agg(["min", "max"])
        periods.append({"split": number, "start": start, "end": end, "rows": len(test)})
    table = pd.DataFrame(periods)
    if are_dates(table["end"]):
        table[["start", "end"]] = table[["start", "end"]].apply(pd.to_datetime, unit="s")
    scored = runs[runs["study"] == "scores"].drop(columns=["study", "setting", "value", "against"])
    return table.merge(scored, on="split")


def _test_tables(
    all_ids: pd.Index, probabilities: np.ndarray, bench: Bench, per: pd.Series | None
) -> dict[str, pd.DataFrame]:
    """Return the tables of the model's test predictions, pooled over the splits."""
    tests, pooled = bench.tests, pd.concat(bench.tests)
    truth, ids = pooled.to_numpy(), all_ids[pooled.index]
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
            figures, count = bench.score(truth[rows], probabilities[rows]), ids[rows].nunique()
            low, high = metrics.wilson_interval(figures["accuracy"], count)
            groups.append(
                {"value": value, "rows": count, "accuracy_low": low, "accuracy_high": high}
                | figures
            )
        tables["per_value"] = pd.DataFrame(groups)
    return tables
