"""Trying candidates fold by fold, dropping the hopeless, and weighting the rest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from graphshape.models.blend.blend import Blend, Part
from graphshape.models.blend.members import Candidate
from graphshape.models.blend.trials import Results, Trial, train_members
from graphshape.models.blend.weights import Weights, losses
from graphshape.models.folds import Targets
from graphshape.runtime.parallel import jobs_at_once

FEWEST_TO_JUDGE = 50  # rows, before any candidate is dropped
NEGLIGIBLE, WORTH_ITS_COST = 0.03, 0.15  # shares of the weight
CLEAR_GAP = 2.0  # standard errors


@dataclass(frozen=True)
class Judged:
    """The `opinions` that members gave of `rows` without seeing their labels.

    `probabilities` are the blend's, each fold's under weights chosen on the other folds.
    """

    names: list[str]
    rows: np.ndarray
    truth: np.ndarray
    opinions: np.ndarray
    probabilities: np.ndarray


def fit_blend(
    scene: Any, candidates: list[Candidate], targets: Targets, random: np.random.RandomState
) -> tuple[Blend, Judged, pd.DataFrame]:
    """The blend, the evidence for its weights, and a row of figures for each candidate."""
    folds, tried = targets.folds, [Trial(candidate) for candidate in candidates]
    for trial in tried:
        trial.teachers = [t for t in tried if t.candidate.name in trial.candidate.teachers]
    running, rows = tried, np.concatenate([fold.judges for fold in folds])
    truth, seeds = targets.codes[rows], random.randint(2**31, size=len(folds) + 1)
    ahead: Results = {}
    for number in range(len(folds)):
        if (running[0], number) not in ahead:
            # Most are dropped after the first fold. Later ones may run ahead: the result is equal.
            count = jobs_at_once(len(folds) - number, scene.n_jobs, scene.data.n_nodes)
            numbers = range(number, number + (count if number else 1))
            ahead = train_members(scene, targets, running, {k: int(seeds[k + 1]) for k in numbers})
        for trial in running:
            member, judgement = ahead.pop((trial, number))
            trial.members.append(member)
            trial.opinions.append(judgement)
        if number + 1 < len(folds):
            running = _hopeful(running, truth)
    opinions, both = _weighted(running, truth)

    factors = dict(zip(running, np.transpose([weights.factors for weights in both]), strict=True))
    used = [trial for trial in running if factors[trial].any()]
    if len(folds) > 1:
        again = [t for t in _with_teachers(used, running) if not t.candidate.stops_early]
        final = train_members(scene, targets, again, {None: int(seeds[0])})
        for trial in again:
            trial.members = [final[trial, None][0]]
    parts = [Part(trial.candidate.name, trial.members, factors[trial]) for trial in used]
    density = len(targets.taught) / len(targets.codes)
    blend = Blend(parts, np.array([weights.bias for weights in both]), density)
    hands = np.repeat(np.arange(len(folds)), [len(fold.judges) for fold in folds])
    honest = _cross_weighted(opinions, truth, hands if len(folds) > 1 else np.arange(len(rows)) % 5)
    judged = Judged([t.candidate.name for t in running], rows, truth, opinions, honest)
    return blend, judged, _figures(tried, running, both, truth)


def _weighted(trials: list[Trial], truth: np.ndarray) -> tuple[np.ndarray, list[Weights]]:
    """The opinions so far, their weights, and their weights where no label is known."""
    opinions = np.array([np.concatenate(trial.opinions) for trial in trials])
    truth = truth[: opinions.shape[1]]
    is_free = np.array([not trial.candidate.reads_labels for trial in trials])
    first = Weights.fit(opinions, truth, np.ones_like(is_free))
    return opinions, [first, first if is_free.all() else Weights.fit(opinions, truth, is_free)]


def _hopeful(trials: list[Trial], truth: np.ndarray) -> list[Trial]:
    """Without those that earn next to no weight and lose clearly, or cost more than they earn."""
    truth = truth[: sum(map(len, trials[0].opinions))]
    if len(truth) < FEWEST_TO_JUDGE:
        return trials
    opinions, both = _weighted(trials, truth)
    shares = np.max([weights.shares for weights in both], axis=0)
    blended = losses(both[0].scores(opinions), truth)
    kept = []
    for trial, share, own, boldness in zip(trials, shares, opinions, both[0].boldness, strict=True):
        gaps = losses(boldness * own, truth) - blended
        is_behind = gaps.mean() > CLEAR_GAP * gaps.std() / len(gaps) ** 0.5
        if trial.candidate.is_dear:
            is_hopeless = share < WORTH_ITS_COST
        else:
            is_hopeless = share < NEGLIGIBLE and is_behind
        if not is_hopeless or share == shares.max():
            kept.append(trial)
    is_free = any(not trial.candidate.reads_labels for trial in kept)
    return _with_teachers(kept, trials) if is_free else trials


def _with_teachers(chosen: list[Trial], trials: list[Trial]) -> list[Trial]:
    return [t for t in trials if t in chosen or any(t in other.teachers for other in chosen)]


def _cross_weighted(opinions: np.ndarray, truth: np.ndarray, hands: np.ndarray) -> np.ndarray:
    found, everyone = opinions.mean(axis=0, dtype=np.float64), np.ones(len(opinions), dtype=bool)
    for hand in np.unique(hands):
        if (others := hands != hand).any():
            weights = Weights.fit(opinions[:, others], truth[others], everyone)
            found[~others] = weights.scores(opinions[:, ~others])
    return softmax(found, axis=1)


def _figures(
    tried: list[Trial], kept: list[Trial], both: list[Weights], truth: np.ndarray
) -> pd.DataFrame:
    rows = {}
    for trial in tried:
        own = np.concatenate(trial.opinions)
        alone = Weights.fit(own[None], truth[: len(own)], np.ones(1, dtype=bool))
        shares = [weights.shares[kept.index(trial)] if trial in kept else 0.0 for weights in both]
        rows[trial.candidate.name] = {
            "accuracy": np.mean(own.argmax(axis=1) == truth[: len(own)]),
            "log_loss": losses(alone.boldness * own, truth[: len(own)]).mean(),
            "folds": len(trial.opinions),
            "weight": shares[0],
            "weight_without_labels": shares[1],
        }
    return pd.DataFrame.from_dict(rows, orient="index")
