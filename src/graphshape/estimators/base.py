"""What all estimators share: fitting an ensemble, checking new data, and saving."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from graphshape.ensemble.model import Ensemble
from graphshape.estimators.schema import Schema
from graphshape.explain import Explanation
from graphshape.explain.explainer import Explainer
from graphshape.explain.reference import Reference
from graphshape.features import FeatureStore
from graphshape.graph.ids import Labels, as_index, locate_labels, position_of
from graphshape.io.output import publish
from graphshape.io.table import FilePath
from graphshape.persist.files import model_files
from graphshape.runtime.errors import InputError, listed
from graphshape.runtime.parallel import bounded
from graphshape.runtime.state import State, from_plain, to_plain
from graphshape.runtime.torch_state import all_bounded, checked_device
from graphshape.tasks.folds import UNKNOWN, FoldPlan, note_rare_classes, plan_folds


@dataclass(eq=False, repr=False)
class RunSettings:
    """The last parameters of every estimator."""

    _: KW_ONLY
    folds: int = 5
    random_state: Any = None
    n_jobs: int | None = None
    device: str = "cpu"


class Estimator(ClassifierMixin, BaseEstimator):
    """A subclass says which data it takes, in `_as_data`, and what it fits, in `_fit_ensemble`.

    Wherever a method takes data, it also takes a `FeatureStore` of it.
    """

    task: ClassVar[str]
    folds: int
    random_state: Any
    n_jobs: int | None
    device: str
    ensemble_: Ensemble
    probabilities_: np.ndarray
    out_of_fold_: np.ndarray

    def _as_data(self, data: Any) -> Any:
        raise NotImplementedError

    def _fit_ensemble(
        self, store: FeatureStore, plan: FoldPlan, random: np.random.RandomState
    ) -> None:
        """Set `ensemble_`, `probabilities_` and `out_of_fold_`."""
        raise NotImplementedError

    @property
    def choices_(self) -> list[dict[str, Any]]:
        """The settings that each fold's network chose."""
        fits = (fit for member in self.ensemble_.members for fit in member.fits)
        return [choices for fit in fits if (choices := fit.choices())]

    def unfamiliar(self, data: Any) -> np.ndarray:
        """Per node or graph, whether it is unlike any labelled one. No estimate covers those."""
        store = self._checked(data, allow_drift=True)
        with bounded(self.n_jobs):
            return self.reference_.unfamiliar(store)

    def drift(self, data: Any) -> pd.DataFrame:
        """The columns whose values have moved since `fit`, those that moved most first."""
        store = self._checked(data, allow_drift=True)
        with bounded(self.n_jobs):
            return self.reference_.drift(store)

    def save(self, folder: FilePath) -> None:
        """Write the fitted model in plain formats, for `graphshape.load`."""
        publish(folder, model_files(self.state()))

    def state(self) -> State:
        """Return the fitted model as plain state, without its results on the fitted data."""
        check_is_fitted(self, "schema_")
        return self.recipe() | {
            "ensemble": to_plain(self.ensemble_),
            "figures": getattr(self, "members_", None),
            "reference": to_plain(self.reference_),
            "reading": self.reading_,
            "classes": self.classes_,
            "labels": self.labels_,
            "fingerprint": self.fingerprint_,
            "schema": to_plain(self.schema_),
        }

    def recipe(self) -> State:
        """Return the estimator's name and parameters, for the CPU and all cores."""
        parameters = self.get_params(deep=False) | {"device": "cpu", "n_jobs": None}
        if isinstance(self.random_state, np.random.RandomState):
            parameters["random_state"] = None
        return {"estimator": type(self).__name__, "parameters": parameters}

    def restore(self, state: State) -> Self:
        """Take the fitted attributes from what `state` returned."""
        self.ensemble_ = from_plain(Ensemble, state["ensemble"])
        self.reference_: Reference = from_plain(Reference, state["reference"])
        self.schema_: Schema = from_plain(Schema, state["schema"])
        self.classes_: np.ndarray = state["classes"]
        self.labels_, self.reading_ = state["labels"], state["reading"]
        self.fingerprint_ = state["fingerprint"]
        if state["figures"] is not None:
            self.members_ = state["figures"]
        return self

    def known_codes(
        self, store: FeatureStore, known: Labels | None = None, same_ids: bool = False
    ) -> np.ndarray:
        """Return each row's class number where a prediction may use it, and else `UNKNOWN`."""
        return np.full(len(store.task.ids), UNKNOWN)

    def explainer(self, store: FeatureStore, known: np.ndarray) -> Explainer:
        store = store.on(checked_device(self.device))
        return Explainer(self.ensemble_, self.reference_, self.classes_, store, known)

    def _fit(self, store: FeatureStore, labels: pd.Series, validation: Labels | None) -> Self:
        """Fit on labels by position, with `validation` by id."""
        task, random = store.task, check_random_state(self.random_state)
        held = None if validation is None else locate_labels(validation, task.ids)
        plan = plan_folds(task, labels, held, self.folds, random)
        if held is None:
            note_rare_classes(labels, self.folds)
        codes, trainable = pd.Series(plan.codes), plan.trainable
        with all_bounded(self.n_jobs):
            self._fit_ensemble(store, plan, random)
            given = trainable if held is None else np.append(trainable, held.index).astype(np.int64)
            self.reference_ = Reference.fit(store, codes[given])
        self.classes_, self.labels_ = plan.classes, codes[trainable].set_axis(task.ids[trainable])
        self.fingerprint_, self.schema_ = task.fingerprint, Schema.of(task.graph)
        self.reading_ = dict(task.graph.extras.get("reading", {}))
        return self

    def _store(self, data: Any) -> FeatureStore:
        store = data if isinstance(data, FeatureStore) else FeatureStore(self._as_data(data))
        if store.task.key != self.task:
            raise InputError(f"{type(self).__name__} labels {self.task}, not {store.task.key}.")
        return store.on(checked_device(self.device))

    def _checked(self, data: Any, allow_drift: bool) -> FeatureStore:
        check_is_fitted(self, "schema_")
        store = self._store(data)
        self.schema_.check(store.task.graph, allow_drift)
        return store

    def _predict_proba(
        self, store: FeatureStore, known: Labels | None = None, same_ids: bool = False
    ) -> np.ndarray:
        is_fitted_data = (
            hasattr(self, "probabilities_") and store.task.fingerprint == self.fingerprint_
        )
        if is_fitted_data and known is None:
            return self.probabilities_.copy()
        codes = self.known_codes(store, known, same_ids)
        with all_bounded(self.n_jobs):
            return self._infer(store, codes)

    def _infer(self, store: FeatureStore, known: np.ndarray) -> np.ndarray:
        return softmax(self.ensemble_.logits(store, np.arange(len(known)), known), axis=1)

    def _explain(
        self, store: FeatureStore, id: Any, known: np.ndarray, towards: Any
    ) -> Explanation:
        rows = np.array([position_of(id, store.task.ids)])
        code = None if towards is None else self._codes(pd.Series([towards]))[0]
        with all_bounded(self.n_jobs):
            return self.explainer(store, known).explain(rows, code)[0]

    def _codes(self, labels: pd.Series) -> np.ndarray:
        codes = as_index(self.classes_).get_indexer(as_index(labels))
        if (codes < 0).any():
            raise InputError(
                f"The model knows the classes {listed(self.classes_)}, and not "
                f"{listed(labels[codes < 0].unique())}. Leave those labels out, or fit anew."
            )
        return codes
