"""The estimator that labels single transfers."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from graphshape.ensemble.precision import period_offsets
from graphshape.ensemble.stacking import Holdout
from graphshape.estimators.arguments import values_by_position
from graphshape.estimators.base import HeldOut, RunSettings
from graphshape.estimators.classifiers import Blend
from graphshape.explain import Explanation
from graphshape.features import FeatureFamily, FeatureStore
from graphshape.graph import Graph, TransferTable
from graphshape.graph.history import has_dates, moment_in_words
from graphshape.graph.ids import Labels, check_classes, locate_labels
from graphshape.io.options import ReadOptions
from graphshape.io.transfers import read_transfers, transfers_from
from graphshape.runtime.errors import InputError
from graphshape.runtime.progress import note, within
from graphshape.runtime.torch_state import all_bounded
from graphshape.structure.sweep import Memory
from graphshape.tasks import TransferClassification
from graphshape.tasks.folds import UNKNOWN, FoldPlan

MOST_ORDINARY = 300_000  # labels of the commonest class that are fitted and validated on
COMPLETE, MOST_RANKED = 0.8, 50  # the share of rows up to the last label that have one; classes


@dataclass
class _Stream:
    """A ledger's sweeps, the time of its last transfer, and its accounts' attributes."""

    memory: Memory
    last: float
    attributes: Any


@dataclass(eq=False, repr=False)
class TransferClassifier(RunSettings, Blend):
    """Labels transfers from the transfers and labels before them, with a blend of trees.

    Its methods take a `TransferTable`, or any table that `read_transfers` reads. After `fit`, a
    table is read as the fitted one was. Parameters and attributes are as for `NodeClassifier`, but
    there is no `opinions_`, and the unlabelled rows move probabilities only with `prevalence`.

    >>> from graphshape.datasets import bank_ledger
    >>> ledger = bank_ledger(300).transfers.assign(large=lambda rows: rows["amount"] > 1000)
    >>> model = TransferClassifier(folds=2, random_state=0).fit(ledger[:2000], "large")
    >>> new = ledger[2000:2100]
    >>> bool(((model.update(new.drop(columns="large"))[:, 1] > 0.5) == new["large"]).mean() > 0.95)
    True
    """

    task = "transfers"

    def fit(
        self,
        transfers: Any,
        labels: Labels | str | None = None,
        validation: Labels | None = None,
        *,
        groups: Any = None,
        times: Any = None,
        sample_weight: Any = None,
    ) -> Self:
        """Learn from labels by id, or from a table's column of them; by default those read.

        Nothing after the last labelled transfer reaches the fit. Validation goes forward in time,
        unless `validation` or `groups` are given. Arguments are by id, as for `NodeClassifier`.
        """
        if times is not None:
            raise InputError("Transfers are split by their own times. Leave out --time-by.")
        if self.text_model is not None:
            raise InputError("--text-model serves nodes and graphs only.")
        if not isinstance(transfers, TransferTable | FeatureStore | Graph):
            transfers = read_transfers(transfers, labels if isinstance(labels, str) else None)
        store = self._store(transfers)
        task = store.task
        assert isinstance(task, TransferClassification)
        labels = task.data.labels if labels is None or isinstance(labels, str) else labels
        located = locate_labels({} if labels is None else labels, task.ids)
        if located.empty:
            check_classes(located)
        if task.row_times is None:
            note("The transfers have no times, so each is described by the whole graph.")
        held = locate_labels({} if validation is None else validation, task.ids)
        rows = _up_to(task, np.append(located.index, held.index).astype(np.int64))
        weights = _by_id(sample_weight, task.ids, task.ids[rows])
        sample, share = _thinned(located, rows) if held.empty and weights is None else (located, 1)
        if share < 1:
            weights = pd.Series(1 / share, task.ids[sample.index[sample == sample.mode()[0]]])
        places = np.empty(len(task.ids), np.int32)
        places[rows] = np.arange(len(rows))
        self._fit(
            self._store(TransferTable(task.graph, task.ids).take(rows)),
            sample.set_axis(places[sample.index].astype(np.int64)).sort_index(),
            validation,
            {
                "groups": _by_id(groups, task.ids, task.ids[rows]),
                "times": None,
                "sample_weight": weights,
            },
        )
        if share < 1:
            self._undo_thinning(located.set_axis(task.ids[located.index]), share)
        is_complete = len(located) >= COMPLETE * len(rows) and self.calibration_.only is None
        if is_complete and task.row_times is not None and len(self.judged_.rows) >= 20 * self.folds:
            self._fit_offsets()
        del located, places
        return self._widen(store, rows)

    def predict_proba(
        self, transfers: Any, known: Labels | None = None, *, allow_drift: bool = False
    ) -> np.ndarray:
        """(transfers, classes) probabilities, in the order of the rows, each from its past there.

        `known` are labels by id, which inform later transfers. By default they are those of the
        fit on the fitted table, and else those that were read with the table.
        """
        return self._predict_proba(self._checked(transfers, allow_drift), known)

    def predict(self, transfers: Any, known: Labels | None = None, **options: bool) -> np.ndarray:
        """(transfers,) labels. Options are as for `predict_proba`."""
        likeliest = self.predict_proba(transfers, known, **options).argmax(axis=1)
        return self.classes_[likeliest]

    def score(self, transfers: Any, labels: Labels) -> float:
        """Accuracy on the given labels, by id."""
        store = self._checked(transfers, allow_drift=False)
        truth = locate_labels(labels, store.task.ids)
        return float(np.mean(self.predict(store)[truth.index] == truth.to_numpy()))

    def explain(
        self,
        transfers: Any,
        id: Any,
        known: Labels | None = None,
        *,
        towards: Any = None,
        allow_drift: bool = False,
    ) -> Explanation:
        """What speaks for a transfer's predicted class, or for the class `towards`."""
        store = self._checked(transfers, allow_drift)
        return self._explain(store, id, self.known_codes(store, known), towards)

    def follow(
        self, ledger: Any, known: Labels | None = None, *, allow_drift: bool = False
    ) -> Self:
        """Take this ledger, in place of the fitted one, as the past that `update` goes on from."""
        store = self._checked(ledger, allow_drift)
        if not self.schema_.has_times:
            raise InputError(
                "The model was fitted without times, so no transfer is later than another."
            )
        stream = _Stream(Memory(), -np.inf, store.task.graph.features)
        self._advance(stream, store.task.data, self.known_codes(store, known))
        self._stream, self._ledger = stream, None
        return self

    def update(self, transfers: Any) -> np.ndarray:
        """Return the probabilities of new transfers, and add them and any labels to the past.

        They equal those of `predict_proba` on the whole ledger. A transfer that is older than the
        latest so far is an error, and the past then stays as it was.
        """
        check_is_fitted(self, "schema_")
        if getattr(self, "_ledger", None) is not None:
            self.follow(self._ledger)
        if getattr(self, "_stream", None) is None:
            raise InputError("A loaded model holds no ledger. Pass the past to `follow` first.")
        with within():
            table, stream = self._store(transfers).task.data, self._stream
            graph = table.graph
            if graph.features is None and isinstance(stream.attributes, pd.DataFrame):
                names = graph.ids.astype(stream.attributes.index.dtype)
                graph = Graph(
                    graph.transfers, stream.attributes.reindex(names).set_axis(graph.ids), graph.ids
                )
            self.schema_.check(graph, allow_drift=True)  # a few amounts can be of any size
            if (first := table.graph.transfers.time.min()) < stream.last:
                first, last = (moment_in_words(t, has_dates(graph)) for t in (first, stream.last))
                raise InputError(
                    f"A transfer of {first} is older than the latest so far, of {last}. Pass "
                    "transfers in order of time, or the whole ledger to `follow`."
                )
            codes = self._with_known(np.full(len(table), UNKNOWN), table.ids, table.labels)
            return self._advance(stream, TransferTable(graph, table.ids), codes)

    def known_codes(
        self, store: FeatureStore, known: Labels | None = None, same_ids: bool = False
    ) -> np.ndarray:
        if known is None and not same_ids and store.task.fingerprint != self.fingerprint_:
            known = store.task.data.labels
        return self._known_by_id(store, known, same_ids)

    def _advance(self, stream: _Stream, table: TransferTable, codes: np.ndarray) -> np.ndarray:
        with all_bounded(self.n_jobs):
            raw = self._infer(FeatureStore(TransferClassification(table, stream.memory)), codes)
        assert table.graph.transfers.time is not None
        stream.last = table.graph.transfers.time.max()
        return self.calibration_(raw)

    def _fit_ensemble(
        self,
        store: FeatureStore,
        plan: FoldPlan,
        families: list[FeatureFamily],
        random: np.random.RandomState,
        reads_labels: bool,
    ) -> HeldOut:
        """The weights do not follow the share of rows with a label, which later rows would move."""
        held_out = super()._fit_ensemble(store, plan, families, random, reads_labels)
        members = [replace(m, factors=m.factors[[0, 0]]) for m in self.ensemble_.members]
        self.ensemble_ = replace(
            self.ensemble_,
            members=members,
            biases=self.ensemble_.biases[[0, 0]],
            label_density=1e-30,
        )
        self.members_["weight_without_labels"] = self.members_["weight"]
        return held_out._replace(as_final=held_out.as_final[[0, 0]])

    def _predict_fitted(self, store: FeatureStore, known: np.ndarray) -> None:
        """Leave that to `_widen`, which predicts the later rows too."""
        self.probabilities_ = np.full((len(known), len(self.classes_)), np.nan, np.float32)

    def _fit_offsets(self) -> None:
        """Later rows drift, so their precision is told by how each period's promise came true."""
        order = np.argsort(self.judged_.rows)
        chances, truth = self.judged_.probabilities[order], self.judged_.truth[order]
        offsets = {
            code: period_offsets(chances[:, code], truth == code, max(self.folds, 4))
            for code in np.unique(truth)[:MOST_RANKED].tolist()
        }
        self.calibration_ = replace(self.calibration_, offsets=offsets)

    def _undo_thinning(self, labels: pd.Series, share: float) -> None:
        """Know all labels again, and give the held-out rows the classes' true shares."""
        commonest = np.bincount(self.labels_).argmax()
        self.labels_ = pd.Series(self._codes(labels).astype(np.int16), labels.index)
        counts = np.where(np.arange(len(self.classes_)) == commonest, 1 / share, 1)
        self.calibration_ = replace(
            self.calibration_, counts=(self.calibration_.counts * counts).astype(int)
        )
        holdout = self.judged_
        kept = (holdout.truth == commonest) | (
            np.random.default_rng(0).random(len(holdout.rows)) < share
        )
        parts = (
            holdout.rows[kept],
            holdout.truth[kept],
            holdout.opinions[:, kept],
            holdout.probabilities[kept],
        )
        self.judged_, self.held_out_ = Holdout(holdout.names, *parts), parts[0]
        self.held_out_groups_ = len(parts[0])

    def _widen(self, store: FeatureStore, rows: np.ndarray) -> Self:
        """Carry the results of a fit on these rows over to the whole table."""
        held_out, self.fingerprint_ = self.out_of_fold_[self.held_out_], store.task.fingerprint
        places = rows[self.held_out_].astype(np.int64)
        self.held_out_ = np.sort(places)
        del self.out_of_fold_, self.probabilities_
        self.judged_ = replace(self.judged_, rows=rows[self.judged_.rows])
        self.reference_ = replace(
            self.reference_, fingerprint=self.fingerprint_, labelled=rows[self.reference_.labelled]
        )
        with all_bounded(self.n_jobs):
            raw = self._infer(store, codes := self.known_codes(store))
            self._fit_calibration(store, raw, codes)
        self.probabilities_ = self.calibration_(raw)
        self.out_of_fold_ = self.probabilities_.copy()
        self.out_of_fold_[codes != UNKNOWN] = np.nan
        self.out_of_fold_[places] = held_out
        self._ledger = store.task.data
        return self

    def _fit_calibration(self, store: FeatureStore, raw: np.ndarray, codes: np.ndarray) -> None:
        """Unasked, the unlabelled rows move no probability, as most of them are later."""
        if self.prevalence is not None and not np.isnan(raw[0, 0]):
            super()._fit_calibration(store, raw, codes)

    def _as_data(self, data: Any) -> TransferTable:
        if isinstance(data, TransferTable | Graph):
            return data if isinstance(data, TransferTable) else TransferTable(data)
        asked = self.schema_.reading(ReadOptions(), self.reading_)
        return transfers_from(data, None, asked)


def _up_to(task: TransferClassification, rows: np.ndarray) -> np.ndarray:
    """Return the positions of all transfers up to the last of these, in order of time."""
    order, times = task.order, task.row_times
    return order if times is None else order[times[order] <= times[rows].max()]


def _thinned(labels: pd.Series, rows: np.ndarray) -> tuple[pd.Series, float]:
    """Return labels by position with few enough of the commonest class, and its share kept."""
    counts = labels.value_counts()
    if len(counts) < 2 or counts.iloc[0] <= (most := max(MOST_ORDINARY, 2 * counts.iloc[1])):
        return labels, 1
    draws, share = np.empty(rows.max() + 1, np.float32), most / counts.iloc[0]
    draws[rows] = np.random.default_rng(0).random(len(rows), np.float32)
    return labels[(labels != counts.index[0]) | (draws[labels.index] < share)], share


def _by_id(values: Any, ids: pd.Index, kept: pd.Index) -> pd.Series | None:
    if values is None:
        return None
    by_id = values_by_position(values, ids, "groups and sample_weight")
    by_id = by_id.set_axis(ids[by_id.index])
    return by_id[by_id.index.isin(kept)]
