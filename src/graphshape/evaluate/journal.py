"""Finished fits, kept so that a study repeats none and resumes after an interruption."""

import hashlib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from graphshape import __version__
from graphshape.evaluate.contenders import Contender, Data, Estimator, Task
from graphshape.runtime.errors import InputError
from graphshape.runtime.parallel import map_jobs
from graphshape.runtime.progress import step, within
from graphshape.structure.centrality import side_by_side

WEIGHT_OF_FIT = 4  # a whole fit holds several times the memory of one of its members


@dataclass(frozen=True)
class Fit:
    contender: Contender
    task: Task
    test: np.ndarray
    title: str


class Journal:
    """Probabilities for test rows, in memory and, given a folder, as one `.npy` file each."""

    def __init__(self, folder: Path | None) -> None:
        self.folder, self._seen = folder, dict[str, np.ndarray]()

    def outcomes(self, fits: list[Fit], n_jobs: int | None) -> list[np.ndarray]:
        """Of fits on the same data. Those that are not yet known run side by side."""
        data, keys = fits[0].task.data, [_key(fit.contender, fit.task, fit.test) for fit in fits]
        for key in keys if self.folder is not None else ():
            if key not in self._seen and (found := _load(self._path(key))) is not None:
                self._seen[key] = found
        missing = {key: fit for key, fit in zip(keys, fits, strict=True) if key not in self._seen}
        names = list(missing)

        def finished(number: int, found: np.ndarray) -> None:
            self._seen[names[number]] = found
            if self.folder is not None:
                _save(self._path(names[number]), found)

        jobs = [replace(fit, task=replace(fit.task, data=None)) for fit in missing.values()]
        map_jobs(_outcome, jobs, n_jobs, WEIGHT_OF_FIT * data.n_nodes, (data,), finished)
        return [self._seen[key] for key in keys]

    def _path(self, key: str) -> Path:
        return Path(self.folder or "") / f"{key}.npy"


def _outcome(data: Data, fit: Fit) -> np.ndarray:
    step(fit.title)
    with within():
        return fit.contender(replace(fit.task, data=data))[fit.test]


def _key(contender: Any, task: Task, test: np.ndarray) -> str:
    """A digest of all that an outcome depends on."""
    union, offsets = side_by_side(task.data)
    model = contender.model if isinstance(contender, Estimator) else None
    kind = contender if model is None else type(model)
    what = kind.__module__, kind.__qualname__, None if model is None else model.get_params()
    arrays = [offsets, test, task.train.index, task.train, task.validation.index, task.validation]
    numbers = b"|".join(np.asarray(array, dtype=np.int64).tobytes() for array in arrays)
    settings = joblib.hash(
        (__version__, what, task.n_classes, task.seed, task.device, task.may_pool)
    )
    return hashlib.sha256((union.fingerprint + settings).encode() + numbers).hexdigest()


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
