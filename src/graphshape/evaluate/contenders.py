"""Whatever `evaluate` scores, as a predictor for the loop over folds."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from graphshape.estimators.base import Estimator
from graphshape.estimators.classifiers import Blend
from graphshape.estimators.loading import ESTIMATORS
from graphshape.estimators.networks import NetworkEstimator
from graphshape.estimators.selection import as_learner, as_list
from graphshape.features import FeatureStore, GraphFeatures, NodeFeatures
from graphshape.features.registry import families_for
from graphshape.learners import LEARNERS, TrainingSet
from graphshape.learners.scikit_learn import ScikitLearner, name_of, probabilities_of, seeded_clone
from graphshape.runtime.errors import InputError
from graphshape.runtime.parallel import thread_count
from graphshape.runtime.state import digest

FEWEST_TO_WEIGH = 100  # with fewer validation labels, a blend's weights are mostly chance


@dataclass(eq=False)
class _Transductive:
    """Predicts all rows of the data as it is fitted."""

    probabilities: np.ndarray = field(init=False, repr=False)

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        return self.probabilities[rows]


@dataclass(eq=False)
class Baseline(_Transductive):
    """A function that returns (rows, classes) probabilities for all rows."""

    method: Callable[[FeatureStore, TrainingSet], np.ndarray]

    @property
    def key(self) -> str:
        """A digest of the method, under which its results are kept."""
        return digest(self.method)

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self:
        self.probabilities = self.method(store, training)
        return self


@dataclass(eq=False)
class Model(_Transductive):
    """An unfitted estimator, which `fit` replaces with a fitted clone.

    It is one of ours; a scikit-learn classifier, which gets the trees' table; a pipeline that
    starts with `NodeFeatures` or `GraphFeatures`; or has `fit(data, labels)` and
    `predict_proba(data)` as ours have.
    """

    estimator: Any

    def __post_init__(self) -> None:
        estimator = self.estimator
        if isinstance(estimator, type) or not all(
            hasattr(estimator, m) for m in ("fit", "get_params")
        ):
            raise InputError("model must be an unfitted estimator in the manner of scikit-learn.")
        kind = type(estimator)
        self.key = digest((kind.__module__, kind.__qualname__, estimator))

    @property
    def name(self) -> str:
        estimator = self.estimator
        if type(estimator) not in ESTIMATORS.values():
            return name_of(estimator)
        if isinstance(estimator, NetworkEstimator):
            return estimator.learner().key
        learners = as_list(estimator.learners or ())
        return as_learner(learners[0], LEARNERS).key if len(learners) == 1 else "blend"

    def but(self, **changes: Any) -> Model:
        """Return the same model with these parameters changed."""
        return Model(clone(self.estimator).set_params(**changes))

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self:
        model = seeded_clone(self.estimator, training.seed)
        settings: dict[str, Any] = {"random_state": training.seed, "device": store.device}
        settings["n_jobs"] = thread_count(None)
        if isinstance(model, Estimator) and model.prevalence is None:
            settings["prevalence"] = "labels"  # the test rows are a sample of the labelled ones
        model.set_params(**{k: v for k, v in settings.items() if k in model.get_params(deep=False)})
        self.estimator, arguments = model, list(inspect.signature(model.fit).parameters)
        labels = [training.train, training.validation]
        validates = "validation" in arguments
        is_grouped = isinstance(model, Estimator) and training.groups is not None
        if (
            is_grouped
            or store.task.is_sequential
            or (isinstance(model, Blend) and len(labels[1]) < FEWEST_TO_WEIGH)
        ):
            validates = not training.may_pool
        if training.may_pool and not validates:
            labels = [pd.concat(labels), labels[1][:0]]
        if arguments[0] == "X":
            self.probabilities = _by_table(model, store, replace(training, train=labels[0]))
            return self
        data: Any = store
        if type(model) not in ESTIMATORS.values():
            data = copy.copy(store.task.data)
            data.labels = None  # these include the test's
        train, validation = (part.set_axis(store.task.ids[part.index]).to_dict() for part in labels)
        options: dict[str, Any] = {"validation": validation} if validates else {}
        if is_grouped and not validates and training.groups is not None:
            groups = training.groups.reindex(labels[0].index)
            options["groups"] = (
                groups.set_axis(store.task.ids[groups.index]) if groups.nunique() > 1 else None
            )
        model.fit(data, train, **options)
        self.probabilities = training.all_classes(model.predict_proba(data), model.classes_)
        return self


def _by_table(model: Any, store: FeatureStore, training: TrainingSet) -> np.ndarray:
    task, first = store.task, model[0] if hasattr(model, "steps") else None
    if isinstance(first, NodeFeatures | GraphFeatures):
        if takes_ids := isinstance(first, NodeFeatures):
            first.set_params(graph=task.graph)
        rows = task.ids if takes_ids else task.data
        return probabilities_of(
            model.fit(rows[training.rows], training.codes), rows, training.n_classes
        )
    learner = ScikitLearner("", model).fit(
        store, replace(training, families=families_for(task.key))
    )
    return learner.predict_proba(store, np.arange(training.n_rows), training.known)


@dataclass(eq=False)
class Backtest(_Transductive):
    """A contender that sees only what was known by `times`, which are by position of the row."""

    contender: Baseline | Model
    times: pd.Series

    @property
    def key(self) -> str:
        return digest((self.contender.key, self.times.index.to_numpy(), self.times.to_numpy()))

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self:
        past = store_known_by(store, self.times)
        places = past.task.ids.get_indexer(store.task.ids)
        train, validation = (
            part.set_axis(places[part.index]) for part in (training.train, training.validation)
        )
        earlier = replace(training, train=train, validation=validation, n_rows=len(past.task.ids))
        self.contender = copy.copy(self.contender).fit(past, earlier)
        self.probabilities = np.where(
            places[:, None] >= 0, self.contender.probabilities[places], np.nan
        )
        return self


def store_known_by(store: FeatureStore, times: pd.Series) -> FeatureStore:
    """Return the data without the transfers after their rows' times, or after the last time."""

    def cut() -> FeatureStore:
        task, data = store.task, copy.copy(store.task.data)
        if task.graph.transfers.time is None:
            return store
        kept = task.transfers_before(times) & (task.graph.transfers.time <= times.max())
        data.labels = pd.Series(0, task.ids[times.index])  # so that these rows stay
        return FeatureStore(data.with_transfers(kept))

    key = digest((times.index.to_numpy(), times.to_numpy()))
    return store.get("past", key, cut, keep=2).on(store.device)


Contender = Baseline | Model | Backtest
