"""Training candidates' members, each on the labels that it may see."""

from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from graphshape.models.blend.members import UNKNOWN, Candidate, Lesson, Member, Shares
from graphshape.models.blend.weights import opinion
from graphshape.models.folds import Targets, fold_around
from graphshape.runtime.parallel import map_jobs
from graphshape.runtime.progress import step, within


@dataclass(eq=False)
class Trial:
    """A candidate's members and opinions so far, one of each per fold."""

    candidate: Candidate
    teachers: list[Trial] = field(default_factory=list)
    members: list[Member] = field(default_factory=list)
    opinions: list[np.ndarray] = field(default_factory=list)


# By trial and fold: the member, and its opinion of the fold's judges.
Results = dict[tuple[Trial, int | None], tuple[Member, np.ndarray]]


@dataclass(frozen=True)
class _Job:
    candidate: Candidate
    teachers: tuple[Member, ...]
    fold: int | None
    seed: int


def train_members(
    scene: Any, targets: Targets, trials: list[Trial], seeds: dict[int | None, int]
) -> Results:
    """A member per trial and fold in `seeds`, side by side. The fold `None` means all labels."""
    found: Results = {}
    dearest = sorted(trials, key=lambda t: (not t.candidate.stops_early, not t.candidate.is_dear))
    for has_teachers in (False, True):
        wave = list(product((t for t in dearest if bool(t.teachers) == has_teachers), seeds))
        jobs = [
            _Job(
                trial.candidate, tuple(found[t, fold][0] for t in trial.teachers), fold, seeds[fold]
            )
            for trial, fold in wave
        ]
        results = map_jobs(_learn, jobs, scene.n_jobs, scene.data.n_nodes, (scene, targets))
        found |= zip(wave, results, strict=True)
    return found


def _learn(scene: Any, targets: Targets, job: _Job) -> tuple[Member, np.ndarray]:
    rows, place = targets.taught, " on all labels"
    checked = judges = rows[:0]
    if job.fold is not None:
        fold, place = targets.folds[job.fold], f", fold {job.fold + 1} of {len(targets.folds)}"
        rows, checked, judges = fold.train, fold.validation, fold.judges
        if not job.candidate.stops_early:
            rows, checked = np.append(rows, checked) if len(fold.held_out) else rows, rows[:0]
        elif not len(fold.held_out):  # the user's validation rows judge, and so must not tune
            inner = fold_around(rows, rows[:0], targets.codes, np.random.RandomState(job.seed))
            rows, checked = inner.train, inner.validation
    shown = np.full((2, len(targets.codes)), UNKNOWN)
    shown[0, rows], shown[1, checked] = targets.codes[rows], targets.codes[checked]
    lesson = Lesson(shown[0], shown[1], len(targets.classes), job.seed, job.teachers)
    step(f"Training {job.candidate.name}{place}")
    with within():
        fit = job.candidate.fit if len(np.unique(lesson.truth)) > 1 else Shares.fit
        member = fit(scene, lesson)
        if job.fold is None:
            return member, np.empty(0)
        return member, opinion(member.probabilities(scene, judges, lesson.known))
