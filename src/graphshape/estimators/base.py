"""What all estimators share: fitting an ensemble, checking new data, and saving."""

from dataclasses import KW_ONLY, dataclass, replace
from time import time
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from graphshape.ensemble.calibration import Calibration, OneClass, OtherPeriod
from graphshape.ensemble.model import Ensemble
from graphshape.ensemble.planning import holdout_groups
from graphshape.ensemble.positives import suspects_among, with_sample
from graphshape.ensemble.precision import PrecisionCurve
from graphshape.estimators.arguments import (
    about_rows,
    class_numbers,
    given_prevalence,
    log_class_weights,
)
from graphshape.estimators.schema import Schema
from graphshape.explain import Explanation
from graphshape.explain.explainer import Explainer
from graphshape.explain.reference import Reference
from graphshape.features import FeatureFamily, FeatureStore
from graphshape.features.registry import families_for
from graphshape.graph.ids import Labels, has_one_class, locate_labels, position_of
from graphshape.io.output import publish
from graphshape.io.table import FilePath
from graphshape.persist.files import model_files
from graphshape.runtime.effort import QUICK_FOLDS, check_effort
from graphshape.runtime.errors import InputError, check_count, listed
from graphshape.runtime.parallel import bounded
from graphshape.runtime.progress import note
from graphshape.runtime.state import State, from_plain, to_plain
from graphshape.runtime.torch_state import all_bounded, checked_device
from graphshape.tasks.folds import UNKNOWN, FoldPlan, note_rare_classes, plan_folds

MOST_UNFAMILIAR = 0.5


@dataclass(eq=False, repr=False)
class RunSettings:
    """The last parameters of every estimator."""

    _: KW_ONLY
    class_weight: Any = None
    prevalence: Any = None
    folds: int = 5
    effort: str = "normal"
    time_limit: float | None = None
    random_state: Any = None
    n_jobs: int | None = None
    device: str = "cpu"


class HeldOut(NamedTuple):
    """The held-out rows' positions, and their (rows, classes) predictions.

    `as_final` has them twice under the final weights: where labels are known, and where none is.
    """

    rows: np.ndarray
    probabilities: np.ndarray
    as_final: np.ndarray


class Estimator(ClassifierMixin, BaseEstimator):
    """A subclass says which data it takes, in `_as_data`, and what it fits, in `_fit_ensemble`.

    Wherever a method takes data, it also takes a `FeatureStore` of it.
    """

    task: ClassVar[str]
    class_weight: Any
    prevalence: Any
    folds: int
    effort: str
    time_limit: float | None
    random_state: Any
    n_jobs: int | None
    device: str
    ensemble_: Ensemble
    probabilities_: np.ndarray
    out_of_fold_: np.ndarray

    def _as_data(self, data: Any) -> Any:
        raise NotImplementedError

    def _families(self, is_one_class: bool) -> list[FeatureFamily]:
        """Return the families of columns for the learners that read a table."""
        return families_for(self.task)

    def _fit_ensemble(
        self,
        store: FeatureStore,
        plan: FoldPlan,
        families: list[FeatureFamily],
        random: np.random.RandomState,
        reads_labels: bool,
    ) -> HeldOut:
        """Set `ensemble_` and `probabilities_`, and return the held-out rows and their predictions.

        Without `reads_labels`, no learner may use the labels near a row.
        """
        raise NotImplementedError

    @property
    def choices_(self) -> list[dict[str, Any]]:
        """The settings that each fold's network chose."""
        fits = (fit for member in self.ensemble_.members for fit in member.fits)
        return [choices for fit in fits if (choices := fit.choices())]

    @property
    def positive_class_(self) -> Any:
        """The one class that all labels had, or `None` if there were several."""
        only = self.calibration_.only
        return None if only is None else self.classes_.tolist()[only.code]

    def is_given(self, codes: np.ndarray) -> np.ndarray:
        """Return a mask of the class numbers that are labels: neither unknown nor drawn."""
        only = self.calibration_.only
        return codes != UNKNOWN if only is None else codes == only.code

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

    def embed(
        self,
        data: Any,
        known: Labels | None = None,
        *,
        same_ids: bool = False,
        allow_drift: bool = False,
    ) -> pd.DataFrame:
        """Return a learned vector for each row, by id, for any data with like columns.

        A network gives its last hidden layer, and any other member of a blend its logits. Where a
        member has a fit per fold, the first is used. Arguments are as for `predict_proba`.
        """
        store = self._checked(data, allow_drift)
        with all_bounded(self.n_jobs):
            codes = self._informative(store, self.known_codes(store, known, same_ids))
            parts = {m.key: m.fits[0].embed(store, codes) for m in self.ensemble_.members}
        names = [f"{key} {k}" for key, part in parts.items() for k in range(part.shape[1])]
        return pd.DataFrame(np.hstack([*parts.values()], dtype=np.float32), store.task.ids, names)

    def save(self, folder: FilePath) -> None:
        """Write the fitted model in plain formats, for `graphshape.load`."""
        publish(folder, model_files(self.state()))

    def state(self) -> State:
        """Return the fitted model as plain state, without its results on the fitted data."""
        check_is_fitted(self, "schema_")
        return self.recipe() | {
            "ensemble": to_plain(self.ensemble_),
            "figures": getattr(self, "members_", None),
            "calibration": to_plain(self.calibration_),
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
        self.calibration_: Calibration = from_plain(Calibration, state["calibration"])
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

    def _known_by_id(self, store: FeatureStore, known: Labels | None, same_ids: bool) -> np.ndarray:
        """Return the class numbers of `known`, over the fit's if ids mean what they did there."""
        codes, ids = np.full(len(store.task.ids), UNKNOWN), store.task.ids
        if same_ids or store.task.fingerprint == self.fingerprint_:
            codes[:] = self.labels_.reindex(ids, fill_value=UNKNOWN)
            if (codes == UNKNOWN).all():
                example = self.labels_.index[:1].tolist()
                note(f"None of the ids that were labelled, such as {example}, occurs here.")
        return self._with_known(codes, ids, known)

    def _with_known(self, codes: np.ndarray, ids: pd.Index, known: Labels | None) -> np.ndarray:
        given = locate_labels({} if known is None else known, ids)
        codes[given.index] = self._codes(given)
        return codes

    def explainer(self, store: FeatureStore, known: np.ndarray) -> Explainer:
        store = store.on(checked_device(self.device))
        parts = self.ensemble_, self.calibration_, self.reference_, self.classes_
        given = np.where(self.is_given(known), known, UNKNOWN)
        return Explainer(*parts, store, given, self._informative(store, known))

    def _fit(
        self,
        store: FeatureStore,
        labels: pd.Series,
        validation: Labels | None,
        about: dict[str, Any],
    ) -> Self:
        """Fit on labels by position. `about` has `groups`, `times` and `sample_weight`."""
        task, random = store.task, check_random_state(self.random_state)
        check_effort(self.effort, self.time_limit)
        check_count("folds", self.folds, 1)
        n_folds = min(self.folds, QUICK_FOLDS) if self.effort == "quick" else self.folds
        deadline = time() + (self.time_limit or np.inf)
        held = None if validation is None else locate_labels(validation, task.ids)
        labels, groups, times, weights = about_rows(task.ids, labels, held is not None, **about)
        is_one_class, drawn = (
            held is None and has_one_class(labels, len(task.ids)),
            labels.index[:0],
        )
        if is_one_class:
            labels, times, drawn = with_sample(labels, times, len(task.ids), random)
        if task.row_times is not None and held is None and groups is None:
            times = pd.Series(task.row_times[labels.index], labels.index)
            times = times if times.min() < times.median() else None
        past, are_rings, families = store, False, self._families(is_one_class)
        if times is not None and not (kept := task.transfers_before(times)).all():
            past = FeatureStore(task.with_transfers(kept), store.device)
        with all_bounded(self.n_jobs):
            if held is None:
                note_rare_classes(labels, n_folds)
                shape = getattr(self, "shape", True)
                inferred, are_rings = holdout_groups(past, labels, shape, drawn)
                groups = inferred if groups is None else groups
            if is_one_class:
                suspects = suspects_among(past, labels, drawn, groups, families, random)
                labels = labels.drop(suspects)
            plan = plan_folds(len(task.ids), labels, held, n_folds, random, groups, times)
            self.classes_, codes = plan.classes, pd.Series(plan.codes)
            self.labels_ = codes[plan.trainable].set_axis(task.ids[plan.trainable])
            self.fingerprint_, self.schema_ = task.fingerprint, Schema.of(task.graph)
            log_weights = log_class_weights(self.class_weight, plan.classes, self.labels_)
            given_prevalence(self.prevalence, plan.classes, 0)
            plan = replace(plan, weights=weights, effort=self.effort, deadline=deadline)
            rows, held_out, as_final = self._fit_ensemble(
                past, plan, families, random, not are_rings
            )
            known = self.known_codes(store)
            raw = self.probabilities_ if past is store else self._infer(store, known)
            given = np.append(plan.trainable, [] if held is None else held.index).astype(np.int64)
            self.reference_ = Reference.fit(store, codes[given])
            self.calibration_ = Calibration.of(as_final, plan.codes[rows], log_weights)
            if is_one_class:
                only = OneClass.of(plan.codes, rows[~np.isin(rows, drawn)], groups)
                self.calibration_ = replace(self.calibration_, only=only)
            self._fit_calibration(store, raw, plan.codes)
        if time() > deadline:
            note("The time limit was reached, so this is the best model that there was by then.")
        self.probabilities_, self.held_out_ = self.calibration_(raw), np.sort(rows)
        self.held_out_groups_ = len(rows if groups is None else np.unique(groups[rows]))
        self.out_of_fold_ = self.probabilities_.copy()
        self.out_of_fold_[plan.trainable] = np.nan
        self.out_of_fold_[rows] = replace(self.calibration_, classes=[])(held_out)
        self.reading_ = dict(task.graph.extras.get("reading", {}))
        return self

    def calibrate(
        self,
        data: Any,
        known: Labels | None = None,
        *,
        same_ids: bool = False,
        allow_drift: bool = False,
    ) -> np.ndarray:
        """Make the probabilities describe the unlabelled rows of other data, and return all rows'.

        A map from the fit stays, unless `prevalence` is set or a ledger has another length.
        Arguments are as for `predict_proba`.
        """
        store = self._checked(data, allow_drift)
        codes = self.known_codes(store, known, same_ids)
        with all_bounded(self.n_jobs):
            raw = self._infer(store, used := self._informative(store, codes))
            period, share = self._other_period(store, raw), self.ensemble_.mixture(used)[0]
            self.calibration_ = replace(
                self.calibration_, uses_labels=bool(share >= 0.5), other_period=period
            )
            is_new = not self.calibration_.classes and store.task.fingerprint != self.fingerprint_
            if is_new or period or self.prevalence is not None:
                self._fit_calibration(store, raw, codes)
        return self.calibration_(raw)

    def _other_period(self, store: FeatureStore, raw: np.ndarray) -> OtherPeriod | None:
        """Return predictions by which to count false alarms anew, if the held-out cannot tell."""
        return None

    def _fit_calibration(self, store: FeatureStore, raw: np.ndarray, codes: np.ndarray) -> None:
        """Fit the calibration to the unlabelled rows, given all rows' probabilities and labels."""
        unlabelled = np.flatnonzero(~self.is_given(codes))
        if self.prevalence == "labels" or not len(unlabelled):
            return
        given = self._given_prevalence(raw[unlabelled])
        calibration = self.calibration_.fitted_to(raw[unlabelled], given)
        if calibration.classes and given is None and calibration.other_period is None:
            # Where the rows differ in more than their classes' shares, no map can be known.
            sample = unlabelled[:: 1 + len(unlabelled) // 2000]
            if self.reference_.unfamiliar(store, sample).mean() > MOST_UNFAMILIAR:
                return
            note(
                f"The labels hold more of {listed(self.classes_[calibration.classes])} than the "
                "unlabelled rows seem to. Probabilities are adjusted to describe those."
            )
        self.calibration_ = calibration

    def precision(self, probabilities: np.ndarray, wanted: Any) -> PrecisionCurve | None:
        """Return the precision of ranking unlabelled rows with these probabilities for a class."""
        code, given = (
            int(self._codes(pd.Series([wanted]))[0]),
            self._given_prevalence(probabilities),
        )
        with bounded(self.n_jobs):
            return self.calibration_.curve(
                probabilities, code, given[1] if given and given[0] == code else None
            )

    def recall(self, probabilities: np.ndarray, depths: Any) -> pd.DataFrame | None:
        """After labels of one class: how many such cases to expect in the top of a ranking.

        `probabilities` are of the unlabelled rows. For each depth it returns `expected_recall`,
        and a 90% interval in `recall_low` and `recall_high`. With several classes it is `None`.
        """
        return self.calibration_.only and self.calibration_.recall(probabilities, depths)

    def _given_prevalence(self, probabilities: np.ndarray) -> tuple[int, float] | None:
        only = self.calibration_.only
        rarest = probabilities.sum(axis=0).argmin() if only is None else only.code
        return given_prevalence(self.prevalence, self.classes_, rarest)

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
            return self.calibration_(self._infer(store, self._informative(store, codes)))

    def _informative(self, store: FeatureStore, known: np.ndarray) -> np.ndarray:
        """Return the known labels, or none if on this data they say nothing of their neighbours."""
        return known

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
        return class_numbers(labels, self.classes_, "Leave those labels out, or fit anew.")
