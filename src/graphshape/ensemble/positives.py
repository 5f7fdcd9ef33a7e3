"""Learning from labels of one class, where the other rows are unknown and mostly ordinary.

A sample of the unlabelled rows stands in for the ordinary ones. Those that a first model finds as
suspect as many known cases are taken out of it.
"""

from typing import Any

import numpy as np
import pandas as pd

from graphshape.ensemble.cross_fit import FoldJob, cross_fit, training_set
from graphshape.features import FeatureFamily, FeatureStore
from graphshape.learners import LEARNERS
from graphshape.runtime.errors import quoted
from graphshape.runtime.progress import note
from graphshape.tasks.folds import UNKNOWN, plan_folds

UNLABELLED = "unlabelled"
PER_POSITIVE, FEWEST_SAMPLED, MOST_SAMPLED = 8, 2000, 50_000
FIRST_MODELS = ("logistic regression", "randomised trees"), ("trees",)  # for nodes; and else
SUSPECT_QUANTILE, MOST_SUSPECT = 0.2, 0.25  # of the known cases' scores; of the sample


def other_class(positive: Any) -> Any:
    """Return a name of the same type for the rows that stand in for the ordinary ones."""
    if isinstance(positive, str):
        return UNLABELLED if positive != UNLABELLED else "other"
    return type(positive)(not positive)


def with_sample(
    labels: pd.Series, times: pd.Series | None, n_rows: int, random: np.random.RandomState
) -> tuple[pd.Series, pd.Series | None, pd.Index]:
    """Return labels and times by position, with up to half of the other rows added; and those."""
    (positive,), others = labels.unique().tolist(), np.delete(np.arange(n_rows), labels.index)
    note(f"Every label is {quoted(positive)}, so the rest are taken to be mostly ordinary.")
    wanted = np.clip(PER_POSITIVE * len(labels), FEWEST_SAMPLED, MOST_SAMPLED)
    rows = np.sort(random.choice(others, min(wanted, (len(others) + 1) // 2), replace=False))
    if times is not None:
        times = pd.concat([times, pd.Series(random.choice(times, len(rows)), rows)])
    return pd.concat([labels, pd.Series(other_class(positive), rows)]), times, pd.Index(rows)


def suspects_among(
    store: FeatureStore,
    labels: pd.Series,
    sample: pd.Index,
    groups: np.ndarray | None,
    families: list[FeatureFamily],
    random: np.random.RandomState,
) -> np.ndarray:
    """Return the positions in the `sample` whose held-out scores are like the known cases'."""
    plan = plan_folds(len(store.task.ids), labels, None, 3, random, groups)
    whole = training_set(plan, plan.trainable, plan.trainable[:0], families=families)
    models = [LEARNERS[key] for key in FIRST_MODELS[not store.task.rows_are_nodes]]
    models = [model for model in models if model.applies(store, whole)]
    trainings = [
        (training_set(plan, np.append(f.train, f.validation), f.train[:0], families=families), f)
        for f in plan.folds
    ]
    jobs = [
        FoldJob(model, training, fold.held_out, "Setting aside suspect rows", returns_model=False)
        for model in models
        for training, fold in trainings
        if training.train.nunique() > 1
    ]
    scores, ordinary = np.zeros(len(plan.codes)), plan.codes[sample[0]]
    for job, result in zip(jobs, cross_fit(store, jobs, store.task.graph.n_nodes), strict=True):
        scores[job.held_out] += result.probabilities[:, 1 - ordinary]
    least = max(
        np.quantile(scores[plan.codes == 1 - ordinary], SUSPECT_QUANTILE),
        np.quantile(scores[sample], 1 - MOST_SUSPECT),
    )
    return sample[scores[sample] > least].to_numpy()


def with_stand_ins(known: np.ndarray, positive: int, share: float) -> np.ndarray:
    """Return known cases with a `share` of all rows as ordinary, as the model had in training."""
    if (known == 1 - positive).any() or (known == UNKNOWN).all():
        return known
    is_drawn = np.random.default_rng(0).random(len(known)) < share
    return np.where(is_drawn & (known == UNKNOWN), 1 - positive, known)
