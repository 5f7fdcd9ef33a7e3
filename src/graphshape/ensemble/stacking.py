"""Fitting a blend: cross-validate the learners, drop the hopeless, weight the rest, and refit."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from time import time

import numpy as np
import pandas as pd
from scipy.special import softmax

from graphshape.ensemble.cross_fit import FoldJob, FoldResult, fit_in_time, training_set
from graphshape.ensemble.model import Ensemble, Member
from graphshape.ensemble.weights import Weights, log_losses
from graphshape.features import FeatureFamily, FeatureStore
from graphshape.learners.base import LOGIT_FLOOR, Learner, centred_logits
from graphshape.learners.class_prior import ClassPrior
from graphshape.runtime.parallel import jobs_at_once
from graphshape.tasks.folds import FoldPlan, fold_without

FEWEST_TO_DROP = 50  # holdout rows, before any learner is dropped
# Few rows drop learners by chance. Unless rows are nodes, they also make a learner cheap to keep.
PATIENCE_IF_CHEAP = 4
NEGLIGIBLE, WORTH_ITS_COST = 0.03, 0.15  # shares of the weight
CLEAR_GAP = 2.0  # standard errors


@dataclass(frozen=True)
class Holdout:
    """What the learners predicted for rows whose labels they had not seen.

    Attributes:
        names: the keys of the learners that were not dropped.
        rows, truth: the rows' positions, and their class numbers.
        opinions: (learners, rows, classes) centred logits.
        probabilities: the blend's (rows, classes), each fold's by weights fitted on the others.
    """

    names: list[str]
    rows: np.ndarray
    truth: np.ndarray
    opinions: np.ndarray
    probabilities: np.ndarray


@dataclass(frozen=True)
class _Split:
    """One fold's rows. Without `validation`, a learner that stops early splits `train` itself."""

    name: str
    train: np.ndarray
    validation: np.ndarray | None
    holdout: np.ndarray
    seed: int


@dataclass(eq=False)
class _Record:
    """A learner, with its fit and its holdout logits for each fold so far."""

    learner: Learner
    fits: list[Learner] = field(default_factory=list)
    logits: list[np.ndarray] = field(default_factory=list)


def fit_blend(
    store: FeatureStore,
    learners: list[Learner],
    families: Sequence[FeatureFamily],
    plan: FoldPlan,
    random: np.random.RandomState,
) -> tuple[Ensemble, Holdout, pd.DataFrame]:
    """Return the blend, the evidence for its weights, and a row of figures for each learner."""
    final_seed, *seeds = random.randint(2**31, size=len(plan.folds) + 1).tolist()
    splits = _splits(plan, seeds)
    records = [_Record(learner) for learner in learners]
    kept = _cross_validate(store, records, families, plan, splits)
    splits, records = splits[: len(kept[0].logits)], [r for r in records if r.logits]
    rows = np.concatenate([fold.holdout for fold in splits])
    truth = plan.codes[rows]
    counts = None if plan.weights is None else plan.weights[rows]
    logits, weights = _fit_weights(kept, truth, counts)
    factors = dict(zip(kept, np.transpose([each.factors for each in weights]), strict=True))
    used = [record for record in kept if factors[record].any()]

    if len(plan.folds[0].held_out):
        final = _Split("on all labels", plan.trainable, rows[:0], rows[:0], final_seed)
        to_refit = [r for r in _with_teachers(used, kept) if not r.learner.stops_early]
        to_refit = to_refit if time() < plan.deadline else []
        for (record, _), result in _fit_splits(store, to_refit, families, plan, [final]).items():
            record.fits = [result.model]

    members = [Member(record.learner.key, record.fits, factors[record]) for record in used]
    biases, density = (
        np.array([each.bias for each in weights]),
        len(plan.trainable) / len(plan.codes),
    )
    fold_ids = np.repeat(np.arange(len(splits)), [len(fold.holdout) for fold in splits])
    fold_ids = fold_ids if len(splits) > 1 else np.arange(len(rows)) % 5
    probabilities = _cross_weighted(logits, truth, fold_ids, counts)
    holdout = Holdout([record.learner.key for record in kept], rows, truth, logits, probabilities)
    return (
        Ensemble(members, biases, density, LOGIT_FLOOR),
        holdout,
        _figures(records, kept, weights, truth),
    )


def _splits(plan: FoldPlan, seeds: list[int]) -> list[_Split]:
    """Without held-out rows, the user's validation rows weigh the learners, and must not tune."""
    if not len((first := plan.folds[0]).held_out):
        return [_Split("fold 1 of 1", first.train, None, first.validation, seeds[0])]
    return [
        _Split(f"fold {number} of {len(seeds)}", fold.train, fold.validation, fold.held_out, seed)
        for number, (fold, seed) in enumerate(zip(plan.folds, seeds, strict=True), 1)
    ]


def _cross_validate(
    store: FeatureStore,
    records: list[_Record],
    families: Sequence[FeatureFamily],
    plan: FoldPlan,
    splits: list[_Split],
) -> list[_Record]:
    """Fill the records fold by fold, and return those that were never dropped.

    At the deadline, the first fold keeps the learners that it has fitted. A later one counts only
    if it is whole.
    """
    done, truth = 0, plan.codes[np.concatenate([fold.holdout for fold in splits])]
    fewest = FEWEST_TO_DROP * (1 if store.task.rows_are_nodes else PATIENCE_IF_CHEAP)
    while done < len(splits) and not (done and time() > plan.deadline):
        # Most are dropped after the first fold. Later ones may run together: the result is equal.
        count = jobs_at_once(len(splits) - done, None, store.task.graph.n_nodes) if done else 1
        results = _fit_splits(store, records, families, plan, batch := splits[done : done + count])
        for fold in batch:
            fitted = [record for record in records if (record, fold.name) in results]
            if done and len(fitted) < len(records):
                return records
            records = fitted
            for record in records:
                record.fits.append(results[record, fold.name].model)
                record.logits.append(centred_logits(results[record, fold.name].probabilities))
            done += 1
            if done < len(splits) and sum(map(len, records[0].logits)) >= fewest:
                records = _promising(records, truth, plan.effort)
    return records


def _fit_splits(
    store: FeatureStore,
    records: list[_Record],
    families: Sequence[FeatureFamily],
    plan: FoldPlan,
    splits: list[_Split],
) -> dict[tuple[_Record, str], FoldResult[Learner]]:
    """Fit each learner on each split, those with teachers last, as far as the deadline allows."""
    results: dict[tuple[_Record, str], FoldResult[Learner]] = {}

    def job(learner: Learner, fold: _Split) -> FoldJob[Learner]:
        train, validation = fold.train, fold.validation
        if not learner.stops_early:
            train, validation = (
                train if validation is None else np.append(train, validation),
                train[:0],
            )
        elif validation is None:
            inner = fold_without(train, train[:0], plan.codes, np.random.RandomState(fold.seed))
            train, validation = inner.train, inner.validation
        teachers = [
            results[r, fold.name].model for r in records if r.learner.key in learner.teachers
        ]
        training = replace(
            training_set(plan, train, validation, fold.seed, families), teachers=teachers
        )
        model = learner if training.train.nunique() > 1 else ClassPrior()
        return FoldJob(model, training, fold.holdout, f"Training {learner.key}, {fold.name}")

    # Threads finish together if the slowest start first, but a deadline needs something in hand.
    order = sorted(records, key=lambda r: (not r.learner.stops_early, not r.learner.expensive))
    if plan.deadline < np.inf:
        order = sorted(
            records,
            key=lambda r: (bool(r.learner.teachers), r.learner.stops_early, r.learner.expensive),
        )
        first = min(order, key=lambda r: r.learner.reads_labels, default=None)
        order.sort(key=lambda r: r is not first)
    for has_teachers in (False, True):
        wave = [(r, f) for r in order if bool(r.learner.teachers) == has_teachers for f in splits]
        if has_teachers and time() > plan.deadline:
            break
        fitted = fit_in_time(store, [job(r.learner, f) for r, f in wave], store.task.graph.n_nodes)
        results |= zip([(record, fold.name) for record, fold in wave], fitted, strict=False)
    return results


def _fit_weights(
    records: list[_Record], truth: np.ndarray, counts: np.ndarray | None = None
) -> tuple[np.ndarray, list[Weights]]:
    """Return the logits so far, with their weights where labels are known and where none is."""
    logits = np.array([np.concatenate(record.logits) for record in records])
    truth, needs_none = (
        truth[: logits.shape[1]],
        np.array([not r.learner.reads_labels for r in records]),
    )
    with_labels = Weights.fit(logits, truth, None, counts)
    return logits, [
        with_labels,
        with_labels if needs_none.all() else Weights.fit(logits, truth, needs_none, counts),
    ]


def _promising(records: list[_Record], truth: np.ndarray, effort: str) -> list[_Record]:
    """Drop the learners that earn next to no weight and lose clearly, or do not earn their cost."""
    truth = truth[: sum(map(len, records[0].logits))]
    logits, weights = _fit_weights(records, truth)
    shares = np.max([each.shares for each in weights], axis=0)
    blended, kept = log_losses(weights[0].combine(logits), truth), []
    for place, record in enumerate(records):
        gaps = log_losses(weights[0].inverse_temperatures[place] * logits[place], truth) - blended
        is_behind = gaps.mean() > CLEAR_GAP * gaps.std() / len(gaps) ** 0.5
        if record.learner.expensive and effort != "best":
            is_hopeless = shares[place] < WORTH_ITS_COST
        else:
            is_hopeless = shares[place] < NEGLIGIBLE and is_behind
        if not is_hopeless or shares[place] == shares.max():
            kept.append(record)
    all_read_labels = all(record.learner.reads_labels for record in kept)
    return records if all_read_labels else _with_teachers(kept, records)


def _with_teachers(chosen: list[_Record], records: list[_Record]) -> list[_Record]:
    teachers = {key for record in chosen for key in record.learner.teachers}
    return [record for record in records if record in chosen or record.learner.key in teachers]


def _cross_weighted(
    logits: np.ndarray, truth: np.ndarray, fold_ids: np.ndarray, counts: np.ndarray | None
) -> np.ndarray:
    """Return the blend's probabilities, each fold's under weights fitted on the other folds."""
    blended = logits.mean(axis=0, dtype=np.float64)
    for fold in np.unique(fold_ids):
        if (others := fold_ids != fold).any():
            its_counts = None if counts is None else counts[others]
            weights = Weights.fit(logits[:, others], truth[others], None, its_counts)
            blended[~others] = weights.combine(logits[:, ~others])
    return softmax(blended, axis=1)


def _figures(
    records: list[_Record], kept: list[_Record], weights: list[Weights], truth: np.ndarray
) -> pd.DataFrame:
    rows = {}
    for record in records:
        logits = np.concatenate(record.logits)
        alone, seen = Weights.fit(logits[None], truth[: len(logits)]), truth[: len(logits)]
        shares = [each.shares[kept.index(record)] if record in kept else 0.0 for each in weights]
        rows[record.learner.key] = {
            "accuracy": np.mean(logits.argmax(axis=1) == seen),
            "log_loss": log_losses(alone.inverse_temperatures * logits, seen).mean(),
            "folds": len(record.logits),
            "weight": shares[0],
            "weight_without_labels": shares[1],
        }
    return pd.DataFrame.from_dict(rows, orient="index")
