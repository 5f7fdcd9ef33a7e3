"""LightGBM on a table: boosted, or as a random forest, which is steadier on few labels."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import softmax

from graphshape.features import FeatureStore
from graphshape.features.attributes import attribute_encoder, encoded_attributes
from graphshape.features.columns import Column, encoded_names
from graphshape.features.encoding import Encoder
from graphshape.features.registry import FittedFamily
from graphshape.features.table import FeatureTable
from graphshape.features.timing import fit_windows
from graphshape.learners.attribution import Attribution, rows_of
from graphshape.learners.base import Learner, TrainingSet
from graphshape.learners.class_prior import ClassPrior
from graphshape.learners.leaves import Leaves
from graphshape.learners.nearby_labels import NearbyLabels
from graphshape.runtime.native import lightgbm_with
from graphshape.runtime.parallel import map_chunks, stop_if_asked, thread_count

MOST_ROWS, MOST_TREES = 100_000, 1200
MOST_CLASSES = 120  # LightGBM grows a tree per class in every round
MOST_LABELS_FOR_FOREST, MOST_CLASSES_AS_COLUMNS = 3000, 32
BLOCK = 4096  # rows that are predicted together
CELLS_PER_THREAD = 500_000  # below this, threads gain little, and stall when another program runs


class Inputs(NamedTuple):
    """Some rows of a table, with extra columns for them. Nothing is copied until it is read."""

    values: Any
    names: list[Column]
    rows: np.ndarray
    extra: np.ndarray | None = None
    partners: np.ndarray | None = None  # rows whose columns come between the two

    def read(self, span: slice = slice(None)) -> Any:
        block = self.values[self.rows[span]]
        if sparse.issparse(block):
            return sparse.csr_matrix(block)  # LightGBM takes no sparse arrays
        if self.partners is not None:
            block = np.hstack([block, self.values[self.partners[span]]])
        return block if self.extra is None else np.hstack([block, self.extra[span]])


@dataclass(eq=False, repr=False)
class _LightGBM(Learner):
    """Subclasses say which table is read. `text` is the model in LightGBM's own format."""

    key: str
    is_forest: bool = False
    text: str = field(init=False)

    def _fit_inputs(self, store: FeatureStore, training: TrainingSet) -> None:
        raise NotImplementedError

    def _inputs(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> Inputs:
        raise NotImplementedError

    def _changes(self, settings: dict[str, Any]) -> dict[str, Any]:
        return {}

    def is_default(self, store: FeatureStore, training: TrainingSet) -> bool:
        return training.n_classes <= MOST_CLASSES

    def fit(self, store: FeatureStore, training: TrainingSet) -> Learner:
        self._fit_inputs(store, training)
        sample, weights = training.stratified(MOST_ROWS)
        table = self._inputs(store, sample.index.to_numpy(), training.known).read()
        return self._boost(store, training, table, sample.to_numpy(), weights)

    def _boost(
        self,
        store: FeatureStore,
        training: TrainingSet,
        table: Any,
        codes: np.ndarray,
        weights: np.ndarray | None,
    ) -> Learner:
        classes = training.n_classes if training.n_classes > 2 else 1
        settings_for = _forest if self.is_forest else _boosting
        rounds, settings = settings_for(table.shape[0], table.shape[1], classes)
        settings |= self._changes(settings) | {
            **{"objective": "multiclass" if classes > 1 else "binary", "num_class": classes},
            **{"min_data_in_bin": 1, "max_bin": 63, "feature_pre_filter": False},
            **{"seed": training.seed, "deterministic": True, "force_col_wise": True, "verbose": -1},
        }
        wanted = min(thread_count(None), 1 + table.size // CELLS_PER_THREAD)
        with lightgbm_with(wanted) as (lightgbm, threads):
            settings["num_threads"] = threads
            examples = lightgbm.Dataset(table, codes, weight=weights, params=settings)
            callbacks = [lambda _: stop_if_asked()]
            self.text = lightgbm.train(
                settings, examples, rounds, keep_training_booster=True, callbacks=callbacks
            ).model_to_string()
        # A handful of rows may allow no split, or give some tree an empty bag, and so a NaN leaf.
        is_sound = len(self._leaves.used) and np.isfinite(self._leaves.values).all()
        return self if is_sound else ClassPrior().fit(store, training)

    @cached_property
    def _leaves(self) -> Leaves:
        return Leaves.read(self.text)

    def predict_proba(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        return softmax(self._logits(self._inputs(store, rows, known)), axis=1)

    def _logits(self, inputs: Inputs) -> np.ndarray:
        leaves = self._leaves

        def score(start: int, stop: int) -> np.ndarray:
            block, used = inputs.read(slice(start, stop)), leaves.used
            is_sparse = sparse.issparse(block)
            return leaves.scores(block[:, used].toarray() if is_sparse else block.take(used, 1))

        chunks = map_chunks(score, len(inputs.rows), None, BLOCK, smallest=BLOCK)
        return _two_classes_at_least(np.concatenate(chunks))

    def attribute(
        self, store: FeatureStore, known: np.ndarray, cases: list[Attribution], weight: float
    ) -> None:
        self._add_shapley(self._inputs(store, rows_of(cases), known), cases, weight)

    def _add_shapley(self, inputs: Inputs, cases: list[Attribution], weight: float) -> None:
        table = inputs.read().toarray() if sparse.issparse(inputs.values) else inputs.read()
        with lightgbm_with(1) as (lightgbm, threads):
            booster = lightgbm.Booster(model_str=self.text)
            shapley = np.asarray(booster.predict(table, pred_contrib=True, num_threads=threads))
        shapley = shapley.reshape(len(table), -1, table.shape[1] + 1)[..., :-1]
        if self.is_forest:  # LightGBM averages a forest's scores, but sums these
            shapley /= booster.current_iteration()
        for case, values in zip(cases, _two_classes_at_least(shapley), strict=True):
            case.add_columns(inputs.names, weight * case.direction @ values)


@dataclass(eq=False, repr=False)
class Trees(_LightGBM):
    """Trees on the table of the chosen families' columns."""

    table: FeatureTable = field(init=False)

    def applies(self, store: FeatureStore, training: TrainingSet) -> bool:
        return bool(FeatureTable.fit(store, training.families).transform(store).names)

    def is_default(self, store: FeatureStore, training: TrainingSet) -> bool:
        is_too_slow = self.is_forest and len(training.train) > MOST_LABELS_FOR_FOREST
        return super().is_default(store, training) and not is_too_slow

    def fitted_families(self) -> list[FittedFamily]:
        return self.table.families

    def _fit_inputs(self, store: FeatureStore, training: TrainingSet) -> None:
        self.table = FeatureTable.fit(store, training.families)

    def _inputs(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> Inputs:
        columns = self.table.transform(store)
        return Inputs(columns.values, columns.names, rows)


@dataclass(eq=False, repr=False)
class RandomisedTrees(Trees):
    """Small boosted trees with random thresholds, on a node's own columns.

    A ring's members share many values exactly, and a best threshold would single out that ring.
    """

    tasks = ("nodes",)
    key: str = "randomised trees"

    def is_default(self, store: FeatureStore, training: TrainingSet) -> bool:
        return super().is_default(store, training) and bool(fit_windows(store).lengths)

    def _changes(self, settings: dict[str, Any]) -> dict[str, Any]:
        leaves, least = settings["num_leaves"] * 2 // 3, 2 * settings["min_data_in_leaf"]
        return {"extra_trees": True, "num_leaves": leaves, "min_data_in_leaf": least}

    def _inputs(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> Inputs:
        columns = self.table.unpooled(store)
        return Inputs(columns.values, columns.names, rows)


@dataclass(eq=False, repr=False)
class TreesWithLabels(Trees):
    """Trees on that table, and on the classes' shares among nearby labelled nodes."""

    tasks, reads_labels = ("nodes",), True
    key: str = "trees with nearby labels"
    nearby: NearbyLabels = field(init=False)

    def applies(self, store: FeatureStore, training: TrainingSet) -> bool:
        return store.task.graph.symmetrised.nnz > 0 and super().applies(store, training)

    def is_default(self, store: FeatureStore, training: TrainingSet) -> bool:
        return training.n_classes <= MOST_CLASSES_AS_COLUMNS

    def _fit_inputs(self, store: FeatureStore, training: TrainingSet) -> None:
        super()._fit_inputs(store, training)
        self.nearby = NearbyLabels(training.n_classes, bool(fit_windows(store).lengths))

    def _inputs(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> Inputs:
        columns, labels = self.table.transform(store), self.nearby.transform(store, rows, known)
        return Inputs(columns.values, columns.names + self.nearby.names(store), rows, labels)


@dataclass(eq=False, repr=False)
class AttributeForest(_LightGBM):
    """A random forest on the nodes' attributes, without the graph."""

    tasks = ("nodes",)
    key: str = "forest on attributes"
    is_forest: bool = True
    encoder: Encoder | None = field(init=False)

    def applies(self, store: FeatureStore, training: TrainingSet) -> bool:
        return attribute_encoder(store) is not None

    def _fit_inputs(self, store: FeatureStore, training: TrainingSet) -> None:
        self.encoder = attribute_encoder(store)

    def _inputs(self, store: FeatureStore, rows: np.ndarray, known: np.ndarray) -> Inputs:
        names = encoded_names("attribute", self.encoder)
        return Inputs(encoded_attributes(store, self.encoder), names, rows)


def _two_classes_at_least(scores: np.ndarray) -> np.ndarray:
    """Of two classes, LightGBM scores only the second. The classes are along axis 1."""
    return scores if scores.shape[1] > 1 else np.concatenate([0 * scores, scores], axis=1)


def _boosting(n_rows: int, n_columns: int, classes: int) -> tuple[int, dict[str, Any]]:
    rounds = int(np.clip(MOST_TREES // classes, 10, 150 if n_rows < 2000 else 300))
    return rounds, {
        "learning_rate": min(0.3, 10 / rounds),
        "num_leaves": int(np.clip(n_rows // 100, 8, 48)),
        "min_data_in_leaf": int(np.clip(n_rows // 50, 2, 15)),
        "feature_fraction": float(np.clip(3 / n_columns**0.5, 0.1, 1)),
        **{"bagging_fraction": 0.8, "bagging_freq": 1, "lambda_l2": 1.0},
    }


def _forest(n_rows: int, n_columns: int, classes: int) -> tuple[int, dict[str, Any]]:
    return int(np.clip(MOST_TREES // 2 // classes, 10, 120)), {
        "boosting": "rf",
        "num_leaves": int(np.clip(n_rows // 8, 8, 64)),
        "min_data_in_leaf": int(np.clip(n_rows // 100, 1, 5)),
        "feature_fraction": float(np.clip(6 / n_columns**0.5, 0.1, 1)),
        "feature_fraction_bynode": 0.5,
        **{"bagging_fraction": 0.7, "bagging_freq": 1, "min_sum_hessian_in_leaf": 0.0},
    }
