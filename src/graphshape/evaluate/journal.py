"""Finished fits, kept so that a study repeats none and resumes after an interruption."""

import hashlib
from pathlib import Path
from typing import Any

import joblib
import numpy as np

from graphshape import __version__
from graphshape.errors import InputError
from graphshape.evaluate.contenders import Contender, Estimator, Task
from graphshape.structure.centrality import side_by_side


class Journal:
    """Probabilities for test rows, in memory and, given a folder, as one `.npy` file each."""

    def __init__(self, folder: Path | None) -> None:
        self.folder, self._seen = folder, dict[str, np.ndarray]()

    def outcome(self, contender: Contender, task: Task, test: np.ndarray) -> np.ndarray:
        key = _key(contender, task, test)
        if key not in self._seen:
            path = None if self.folder is None else self.folder / f"{key}.npy"
            found = None if path is None else _load(path)
            if found is None:
                found = contender(task)[test]
                if path is not None:
                    _save(path, found)
            self._seen[key] = found
        return self._seen[key]


def _key(contender: Any, task: Task, test: np.ndarray) -> str:
    """A digest of all that an outcome depends on."""
    union, offsets = side_by_side(task.data)
    what = contender.model.get_params() if isinstance(contender, Estimator) else contender.__name__
    arrays = [offsets, test, task.train.index, task.train, task.validation.index, task.validation]
    numbers = b"|".join(np.asarray(array, dtype=np.int64).tobytes() for array in arrays)
    settings = joblib.hash(
        (__version__, what, task.n_classes, task.seed, task.device, task.may_pool)
    )
    return hashlib.sha256((union.fingerprint + settings).encode() + numbers).hexdigest()


def _load(path: Path) -> np.ndarray | None:
    try:
        return np.load(path)
    except (OSError, ValueError, EOFError):  # absent, or cut short by the interruption
        return None


def _save(path: Path, probabilities: np.ndarray) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, probabilities)
    except OSError as error:
        raise InputError(f"{path.parent}: Progress cannot be saved ({error.strerror}).") from None
