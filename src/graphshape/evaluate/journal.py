"""Finished fits, kept so that a study repeats none and resumes after an interruption."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphshape.ensemble.cross_fit import FoldJob, FoldResult, cross_fit
from graphshape.evaluate.contenders import Contender
from graphshape.features import FeatureStore
from graphshape.runtime.errors import InputError
from graphshape.runtime.version import __version__

WEIGHT_OF_FIT = 4  # a whole fit holds several times the memory of one of its learners


class Journal:
    """Probabilities for test rows, in memory and, given a folder, as one `.npy` file each."""

    def __init__(self, folder: Path | None) -> None:
        self.folder, self._probabilities = folder, dict[str, np.ndarray]()
        self._models: dict[str, Contender] = {}

    def run(self, store: FeatureStore, jobs: list[FoldJob[Contender]]) -> list[np.ndarray]:
        """Return each job's probabilities, running only the jobs that are not yet known."""
        keys = [_key(store, job) for job in jobs]
        for key in keys if self.folder is not None else ():
            if key not in self._probabilities and (saved := _load(self._path(key))) is not None:
                self._probabilities[key] = saved
        self._fit(
            store,
            {k: job for k, job in zip(keys, jobs, strict=True) if k not in self._probabilities},
        )
        return [self._probabilities[key] for key in keys]

    def model(self, store: FeatureStore, job: FoldJob[Contender]) -> Contender:
        """Return the fitted model of a job that `returns_model`, fitting it unless this run did."""
        if (key := _key(store, job)) not in self._models:
            self._fit(store, {key: job})
        return self._models[key]

    def _fit(self, store: FeatureStore, jobs: dict[str, FoldJob[Contender]]) -> None:
        keys = list(jobs)

        def finished(number: int, result: FoldResult[Contender]) -> None:
            self._probabilities[key := keys[number]] = result.probabilities
            if jobs[key].returns_model:
                self._models[key] = result.model
            if self.folder is not None:
                _save(self._path(key), result.probabilities)

        cross_fit(store, list(jobs.values()), WEIGHT_OF_FIT * store.task.graph.n_nodes, finished)

    def _path(self, key: str) -> Path:
        return Path(self.folder or "") / f"{key}.npy"


def _key(store: FeatureStore, job: FoldJob[Contender]) -> str:
    """Return a digest of all that a job's result depends on."""
    training, (train, validation) = job.training, (job.training.train, job.training.validation)
    arrays: tuple[Any, ...] = job.held_out, train.index, train, validation.index, validation
    if training.groups is not None:
        arrays += (pd.factorize(training.groups)[0],)
    numbers = b"|".join(np.asarray(array, dtype=np.int64).tobytes() for array in arrays)
    settings = training.n_classes, training.seed, training.may_pool, store.device
    names = __version__, store.task.fingerprint, job.model.key, settings
    return hashlib.sha256(repr(names).encode() + numbers).hexdigest()


def _load(path: Path) -> np.ndarray | None:
    try:
        return np.load(path)
    except OSError, ValueError, EOFError:  # absent, or cut short by the interruption
        return None


def _save(path: Path, probabilities: np.ndarray) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, probabilities)
    except OSError as error:
        raise InputError(f"{path.parent}: Progress cannot be saved ({error.strerror}).") from None
