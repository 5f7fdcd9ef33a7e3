"""LightGBM on a table: boosted, or as a forest, which is steadier on few labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from graphshape.models.blend.leaves import Leaves
from graphshape.models.blend.members import Lesson, Member, Shares
from graphshape.runtime.native import lightgbm_with
from graphshape.runtime.parallel import map_chunks, stop_if_asked, thread_count

MOST_ROWS = 100_000
MOST_TREES = 1200
BLOCK = 4096  # rows that are predicted together
CELLS_PER_THREAD = 500_000  # below this, threads gain little, and stall when another program runs


@dataclass(frozen=True)
class Trees:
    """Reads the scene's table `source`. `text` is LightGBM's own format."""

    source: str
    text: str

    @classmethod
    def fit(cls, source: str, is_forest: bool, scene: Any, lesson: Lesson) -> Member:
        rows = lesson.at_most(MOST_ROWS).rows
        table = scene.table(source, rows, lesson.known).whole()
        classes = lesson.n_classes if lesson.n_classes > 2 else 1
        rounds, settings = (_forest if is_forest else _boosting)(len(rows), table.shape[1], classes)
        settings |= {
            **{"objective": "multiclass" if classes > 1 else "binary", "num_class": classes},
            **{"min_data_in_bin": 1, "max_bin": 63, "feature_pre_filter": False},
            **{"seed": lesson.seed, "deterministic": True, "force_col_wise": True, "verbose": -1},
        }
        wanted = min(thread_count(scene.n_jobs), 1 + table.size // CELLS_PER_THREAD)
        with lightgbm_with(wanted) as (lightgbm, threads):
            settings["num_threads"] = threads
            examples = lightgbm.Dataset(table, lesson.known[rows], params=settings)
            callbacks = [lambda _: stop_if_asked()]
            trained = lightgbm.train(
                settings, examples, rounds, keep_training_booster=True, callbacks=callbacks
            )
            member = cls(source, trained.model_to_string())
        # A handful of rows may allow no split, or give some tree an empty bag, and so a NaN leaf.
        is_sound = len(member._leaves.used) and np.isfinite(member._leaves.values).all()
        return member if is_sound else Shares.fit(scene, lesson)

    @cached_property
    def _leaves(self) -> Leaves:
        return Leaves.read(self.text)

    def probabilities(self, scene: Any, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
        table, leaves = scene.table(self.source, rows, known), self._leaves

        def scores(start: int, stop: int) -> np.ndarray:
            return leaves.scores(table.part(slice(start, stop), leaves.used))

        parts = map_chunks(scores, len(rows), scene.n_jobs, BLOCK, smallest=BLOCK)
        found = np.concatenate(parts)
        return softmax(found if found.shape[1] > 1 else np.hstack([0 * found, found]), axis=1)

    def contributions(self, table: np.ndarray) -> np.ndarray:
        """(rows, classes, columns) Shapley values of the scores."""
        with lightgbm_with(1) as (lightgbm, threads):
            booster = lightgbm.Booster(model_str=self.text)
            found = np.asarray(booster.predict(table, pred_contrib=True, num_threads=threads))
        found = found.reshape(len(table), -1, table.shape[1] + 1)[..., :-1]
        if "\naverage_output" in self.text:  # a forest's are summed over its trees
            found /= booster.current_iteration()
        return found if found.shape[1] > 1 else np.concatenate([0 * found, found], axis=1)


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
