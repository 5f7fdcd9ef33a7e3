"""Opening a saved model."""

from typing import Any

from graphshape.estimators.base import Estimator
from graphshape.estimators.classifiers import GraphClassifier, NodeClassifier
from graphshape.estimators.networks import SAGCN, TRIGNN
from graphshape.estimators.transfers import TransferClassifier
from graphshape.io.table import FilePath
from graphshape.persist.files import read_model
from graphshape.runtime.state import State

ESTIMATORS: dict[str, type[Estimator]] = {
    kind.__name__: kind
    for kind in (NodeClassifier, GraphClassifier, TransferClassifier, TRIGNN, SAGCN)
}


def load(folder: FilePath) -> Any:
    """The estimator saved in a folder, or in its `model/`, ready to predict on the CPU.

    No code from the files is run.
    """
    return read_model(folder, lambda state: _unfitted(state).restore(state))


def _unfitted(recipe: State) -> Estimator:
    parameters = dict(recipe["parameters"])
    if learners := parameters.get("learners"):
        parameters["learners"] = [_unfitted(c) if isinstance(c, dict) else c for c in learners]
    return ESTIMATORS[recipe["estimator"]](**parameters)
