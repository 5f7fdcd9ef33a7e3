"""The one loop over folds. It serves the blend, the networks alone, and `evaluate`."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import batched
from time import time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from graphshape.features import FeatureFamily, FeatureStore
from graphshape.learners.base import Predictor, TrainingSet
from graphshape.runtime.parallel import jobs_at_once, map_jobs
from graphshape.runtime.progress import step, within
from graphshape.tasks.folds import UNKNOWN, FoldPlan


@dataclass(frozen=True)
class FoldJob[Model: Predictor]:
    """A model to fit on a training set, and the positions of the rows that it then predicts."""

    model: Model
    training: TrainingSet
    held_out: np.ndarray
    title: str
    returns_model: bool = True


class FoldResult[Model: Predictor](NamedTuple):
    """The fitted model, or the unfitted one if the job returns none; and (held_out, classes)."""

    model: Model
    probabilities: np.ndarray


def cross_fit[Model: Predictor](
    store: FeatureStore,
    jobs: Sequence[FoldJob[Model]],
    nodes_per_job: int,
    finished: Callable[[int, FoldResult[Model]], None] = lambda number, result: None,
) -> list[FoldResult[Model]]:
    """Run the jobs side by side, on threads or on the cluster, and return their results in order.

    `nodes_per_job` measures a job's memory, which limits how many run at once. `finished` hears
    of each result as it arrives.
    """
    return map_jobs(_fit_and_predict, jobs, None, nodes_per_job, (store,), finished)


def fit_in_time[Model: Predictor](
    store: FeatureStore, jobs: Sequence[FoldJob[Model]], nodes_per_job: int
) -> list[FoldResult[Model]]:
    """As `cross_fit`, for the leading jobs that start before their deadline; the first always."""
    deadline, results = jobs[0].training.deadline if jobs else np.inf, list[FoldResult[Model]]()
    size = len(jobs) if deadline == np.inf else jobs_at_once(len(jobs), None, nodes_per_job)
    for wave in batched(jobs, max(size, 1), strict=False):
        if not results or time() < deadline:
            results += cross_fit(store, wave, nodes_per_job)
    return results


def _fit_and_predict(store: FeatureStore, job: FoldJob[Any]) -> FoldResult[Any]:
    step(job.title)
    probabilities = np.empty((0, job.training.n_classes))
    with within():
        fitted = copy.copy(job.model).fit(store, job.training)
        if len(job.held_out):
            probabilities = fitted.predict_proba(store, job.held_out, job.training.known)
    return FoldResult(fitted if job.returns_model else job.model, probabilities)


def training_set(
    plan: FoldPlan,
    train: np.ndarray,
    validation: np.ndarray,
    seed: int = 0,
    families: Sequence[FeatureFamily] = (),
) -> TrainingSet:
    """Return a training set with the plan's labels of these rows, and of no others."""
    labels = (pd.Series(plan.codes[rows], rows).sort_index() for rows in (train, validation))
    sizes, labelled = (len(plan.codes), len(plan.classes)), np.flatnonzero(plan.codes != UNKNOWN)
    limits: dict[str, Any] = {"effort": plan.effort, "deadline": plan.deadline}
    return TrainingSet(
        next(labels), next(labels), *sizes, seed, labelled, families, weights=plan.weights, **limits
    )
