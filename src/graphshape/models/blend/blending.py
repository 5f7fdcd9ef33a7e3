"""Trying candidates fold by fold, dropping the hopeless, and weighting the rest."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from graphshape.graph import GraphSet
from graphshape.models.blend.members import UNKNOWN, Candidate, Lesson, Member, Network, Shares
from graphshape.models.blend.weights import Weights, losses, opinion
from graphshape.models.blocks import in_blocks
from graphshape.models.folds import Fold, Targets
from graphshape.parallel import map_jobs
from graphshape.progress import step, within

FEWEST_TO_JUDGE = 50  # rows, before any candidate is dropped
NEGLIGIBLE, WORTH_ITS_COST = 0.03, 0.15  # shares of the weight
CLEAR_GAP = 2.0  # standard errors


@dataclass(frozen=True)
class Part:
    """A member, or the folds' members of one kind, with its factor in each of the two blends."""

    name: str
    members: list[Member]
    factors: np.ndarray

    def opinion(self, scene: Any, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        is_dear = isinstance(scene.data, GraphSet) and isinstance(self.members[0], Network)
        blocks = scene.data.blocks(rows) if is_dear else [rows]
        return np.concatenate(in_blocks(Part._opinion, (self, scene, known), blocks, scene.n_jobs))

    def _opinion(self, scene: Any, known: np.ndarray, rows: np.ndarray) -> np.ndarray:
        each = [member.probabilities(scene, rows, known) for member in self.members]
        return opinion(np.mean(each, axis=0))


@dataclass(frozen=True)
class Blend:
    """Two blends of the same parts: first where labels are known, then where none is.

    `density` is the share of rows that had a label in training.
    """

    parts: list[Part]
    biases: np.ndarray
    density: float

    def mixture(self, known: np.ndarray) -> np.ndarray:
        """How much each blend counts: the fewer labels are known, the more the second."""
        share = min(1.0, float(np.mean(known != UNKNOWN)) / self.density)
        return np.array([share, 1 - share])

    def opinions(self, scene: Any, rows: np.ndarray, known: np.ndarray) -> dict[str, np.ndarray]:
        """By name, of the parts that count with these labels known."""
        found = {}
        for part in self.parts:
            if self.mixture(known) @ part.factors:
                step(f"Predicting with {part.name}")
                with within():
                    found[part.name] = part.opinion(scene, rows, known)
        return found

    def scores(self, scene: Any, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        return self.weigh(self.opinions(scene, rows, known), len(rows), known)

    def weigh(self, opinions: dict[str, np.ndarray], n_rows: int, known: np.ndarray) -> np.ndarray:
        mixture = self.mixture(known)
        scores = np.tile(mixture @ self.biases, (n_rows, 1))
        for part in self.parts:
            scores += mixture @ part.factors * opinions.get(part.name, 0)
        return scores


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


class _Trial:
    """A candidate's members and opinions so far, one of each per fold."""

    def __init__(self, candidate: Candidate) -> None:
        self.candidate = candidate
        self.teachers: list[_Trial] = []
        self.members: list[Member] = []
        self.opinions: list[np.ndarray] = []

    def job(self, fold: Fold | None, seed: int, title: str) -> "_Job":
        teachers = tuple(teacher.members[-1] for teacher in self.teachers)
        return _Job(self.candidate, teachers, fold, seed, f"Training {self.candidate.name}{title}")


@dataclass(frozen=True)
class _Job:
    """Training one member: on a fold, or else on all labels."""

    candidate: Candidate
    teachers: tuple[Member, ...]
    fold: Fold | None
    seed: int
    title: str


def _learn(scene: Any, targets: Targets, job: _Job) -> tuple[Member, np.ndarray | None]:
    """The member, and its opinion of the fold's judges."""
    fold, nobody = job.fold, np.empty(0, dtype=np.int64)
    if fold is not None and job.candidate.stops_early:
        rows, checked = fold.train, fold.validation
    elif fold is not None and len(fold.held_out):
        rows, checked = np.append(fold.train, fold.validation), nobody
    else:
        rows, checked = taught_rows(targets), nobody
    shown = np.full((2, len(targets.codes)), UNKNOWN)
    shown[0, rows], shown[1, checked] = targets.codes[rows], targets.codes[checked]
    lesson = Lesson(shown[0], shown[1], len(targets.classes), job.seed, job.teachers)
    step(job.title)
    with within():
        fit = job.candidate.fit if len(np.unique(lesson.truth)) > 1 else Shares.fit
        member = fit(scene, lesson)
        if fold is None:
            return member, None
        return member, opinion(member.probabilities(scene, _judges(fold), lesson.known))


def _train(
    scene: Any, targets: Targets, trials: list[_Trial], fold: Fold | None, seed: int, title: str
) -> None:
    """Side by side, the dearest first; but teachers before their students."""
    for has_teachers in (False, True):
        wave = [trial for trial in trials if bool(trial.teachers) == has_teachers]
        wave.sort(key=lambda trial: (not trial.candidate.stops_early, not trial.candidate.is_dear))
        jobs = [trial.job(fold, seed, title) for trial in wave]
        found = map_jobs(_learn, jobs, scene.n_jobs, scene.data.n_nodes, (scene, targets))
        for trial, (member, judgement) in zip(wave, found, strict=True):
            if judgement is None:
                trial.members.clear()
            else:
                trial.opinions.append(judgement)
            trial.members.append(member)


def fit_blend(
    scene: Any, candidates: list[Candidate], targets: Targets, random: np.random.RandomState
) -> tuple[Blend, Judged, pd.DataFrame]:
    """The blend, the evidence for its weights, and a row of figures for each candidate."""
    folds, tried = targets.folds, [_Trial(candidate) for candidate in candidates]
    for trial in tried:
        trial.teachers = [t for t in tried if t.candidate.name in trial.candidate.teachers]
    running, rows = tried, np.concatenate([_judges(fold) for fold in folds])
    truth, seeds = targets.codes[rows], random.randint(2**31, size=len(folds) + 1)
    for number, fold in enumerate(folds, 1):
        _train(
            scene, targets, running, fold, int(seeds[number]), f", fold {number} of {len(folds)}"
        )
        if number < len(folds):
            running = _hopeful(running, truth)
    opinions, both = _weighted(running, truth)

    factors = dict(zip(running, np.transpose([weights.factors for weights in both]), strict=True))
    used = [trial for trial in running if factors[trial].any()]
    if len(folds) > 1:
        again = [t for t in _with_teachers(used, running) if not t.candidate.stops_early]
        _train(scene, targets, again, None, int(seeds[0]), " on all labels")
    parts = [Part(trial.candidate.name, trial.members, factors[trial]) for trial in used]
    density = len(taught_rows(targets)) / len(targets.codes)
    blend = Blend(parts, np.array([weights.bias for weights in both]), density)
    hands = np.repeat(np.arange(len(folds)), [len(_judges(fold)) for fold in folds])
    honest = _cross_weighted(opinions, truth, hands if len(folds) > 1 else np.arange(len(rows)) % 5)
    judged = Judged([t.candidate.name for t in running], rows, truth, opinions, honest)
    return blend, judged, _figures(tried, running, both, truth)


def taught_rows(targets: Targets) -> np.ndarray:
    """The labelled rows, without those that the user gave only to validate."""
    first = targets.folds[0]
    return np.flatnonzero(targets.codes >= 0) if len(first.held_out) else first.train


def _judges(fold: Fold) -> np.ndarray:
    return fold.held_out if len(fold.held_out) else fold.validation


def _weighted(trials: list[_Trial], truth: np.ndarray) -> tuple[np.ndarray, list[Weights]]:
    """The opinions so far, their weights, and their weights where no label is known."""
    opinions = np.array([np.concatenate(trial.opinions) for trial in trials])
    truth = truth[: opinions.shape[1]]
    is_free = np.array([not trial.candidate.reads_labels for trial in trials])
    first = Weights.fit(opinions, truth, np.ones_like(is_free))
    return opinions, [first, first if is_free.all() else Weights.fit(opinions, truth, is_free)]


def _hopeful(trials: list[_Trial], truth: np.ndarray) -> list[_Trial]:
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


def _with_teachers(chosen: list[_Trial], trials: list[_Trial]) -> list[_Trial]:
    return [t for t in trials if t in chosen or any(t in other.teachers for other in chosen)]


def _cross_weighted(opinions: np.ndarray, truth: np.ndarray, hands: np.ndarray) -> np.ndarray:
    found, everyone = opinions.mean(axis=0, dtype=np.float64), np.ones(len(opinions), dtype=bool)
    for hand in np.unique(hands):
        if (others := hands != hand).any():
            weights = Weights.fit(opinions[:, others], truth[others], everyone)
            found[~others] = weights.scores(opinions[:, ~others])
    return softmax(found, axis=1)


def _figures(
    tried: list[_Trial], kept: list[_Trial], both: list[Weights], truth: np.ndarray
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
