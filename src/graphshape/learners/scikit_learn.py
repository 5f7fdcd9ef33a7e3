"""Any scikit-learn classifier or pipeline as a learner."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from graphshape.features import FeatureStore
from graphshape.features.columns import Column
from graphshape.features.registry import FittedFamily
from graphshape.features.table import FeatureTable
from graphshape.learners.attribution import Attribution
from graphshape.learners.base import Learner, TrainingSet, centred_logits
from graphshape.runtime.errors import InputError, quoted
from graphshape.runtime.native import exclusively
from graphshape.runtime.state import State

ROWS_AT_ONCE = 2**15


def name_of(estimator: Any) -> str:
    """Return the name of the estimator's class; for a pipeline, that of its last step."""
    return name_of(estimator[-1]) if hasattr(estimator, "steps") else type(estimator).__name__


def seeded_clone(estimator: Any, seed: int) -> Any:
    """Return a clone in which every `random_state` that is `None`, nested ones too, is the seed."""
    settings = (copy := clone(estimator)).get_params()
    unset = [name for name in settings if name.endswith("random_state") and settings[name] is None]
    return copy.set_params(**dict.fromkeys(unset, seed))


def probabilities_of(model: Any, inputs: Any, n_classes: int) -> np.ndarray:
    """Return (rows, classes) from `predict_proba`, else `decision_function`, else `predict`."""
    if hasattr(model, "predict_proba"):
        shares = model.predict_proba(inputs)
    elif hasattr(model, "decision_function"):
        scores = model.decision_function(inputs)
        shares = softmax(scores if scores.ndim > 1 else np.outer(scores, [0, 1]), axis=1)
    else:
        return np.eye(n_classes)[model.predict(inputs)]
    return np.asarray(shares) @ np.eye(n_classes)[model.classes_]


@dataclass(eq=False, repr=False)
class ScikitLearner(Learner):
    """The estimator gets the trees' table as a DataFrame, scaled and with 0 for gaps."""

    key: str
    estimator: Any
    table: FeatureTable = field(init=False)
    n_classes: int = field(init=False)
    means: np.ndarray = field(init=False)

    def applies(self, store: FeatureStore, training: TrainingSet) -> bool:
        return bool(FeatureTable.fit(store, training.families).transform(store).names)

    def fit(self, store: FeatureStore, training: TrainingSet) -> Self:
        self.table, self.n_classes = FeatureTable.fit(store, training.families), training.n_classes
        self.estimator = seeded_clone(self.estimator, training.seed)
        columns = self.table.transform(store)
        inputs = _frame(columns.values[training.rows], columns.names)
        self.means = inputs.mean().to_numpy()
        with exclusively():
            self.estimator.fit(inputs, training.codes, **self._weights(training))
        return self

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        columns, blocks = (
            self.table.transform(store),
            np.array_split(rows, 1 + len(rows) // ROWS_AT_ONCE),
        )
        return np.vstack([self._predict(columns.values[block], columns.names) for block in blocks])

    def attribute(
        self, store: FeatureStore, known: np.ndarray, cases: list[Attribution], weight: float
    ) -> None:
        """Attribute by occlusion: how far the logits fall when a column is set to its mean."""
        columns, count = self.table.transform(store), len(self.means)
        for case in cases:
            versions = np.where(np.eye(count + 1, count), self.means, columns.values[case.row])
            probabilities = self._predict(versions, columns.names)
            # The blend's floor would hide every effect on a sure prediction, so it only rescales.
            margins = centred_logits(probabilities, floor=1e-12) @ case.direction
            floored = centred_logits(probabilities[-1:])[0] @ case.direction
            scale = floored / margins[-1] if margins[-1] else 1.0
            case.add_columns(columns.names, weight * scale * (margins[-1] - margins[:-1]))

    def fitted_families(self) -> list[FittedFamily]:
        return self.table.families

    def state(self) -> State:
        raise InputError(
            f"The learner {quoted(self.key)} cannot be saved without pickle, which runs code when "
            "it loads. Fit without it, or keep the model with joblib.dump and trust that file."
        )

    def _weights(self, training: TrainingSet) -> dict[str, Any]:
        """Return the argument of `fit` that carries the rows' weights, if they have any."""
        last, name = self.estimator, "sample_weight"
        if hasattr(last, "steps"):
            last, name = last[-1], f"{last.steps[-1][0]}__{name}"
        if training.weights is not None and not has_fit_parameter(last, "sample_weight"):
            raise InputError(
                f"The learner {quoted(self.key)} takes no sample_weight. Leave one out."
            )
        return {} if training.weights is None else {name: training.row_weights}

    def _predict(self, values: np.ndarray, names: list[Column]) -> np.ndarray:
        with exclusively():
            return probabilities_of(self.estimator, _frame(values, names), self.n_classes)


def _frame(values: np.ndarray, names: list[Column]) -> pd.DataFrame:
    """Name columns as in `flow_in_amount_mean_senders`. LightGBM allows no punctuation."""
    labels = pd.Series([" ".join(filter(None, vars(column).values())) for column in names])
    labels = labels.str.replace(r"\W+", "_", regex=True)
    repeats = labels.groupby(labels).cumcount()
    return pd.DataFrame(
        np.nan_to_num(values), columns=labels.mask(repeats > 0, labels + "__" + repeats.astype(str))
    )
