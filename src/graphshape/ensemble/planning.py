"""Choosing folds whose held-out rows resemble the rows to be scored."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from graphshape.ensemble.rings import classes_in_whole_rings, ring_groups
from graphshape.features import FeatureStore
from graphshape.features.registry import families_for
from graphshape.graph.ids import as_index, check_classes
from graphshape.learners import TrainingSet
from graphshape.learners.logistic import Logistic
from graphshape.runtime.errors import listed
from graphshape.runtime.progress import note
from graphshape.tasks.folds import UNKNOWN


def holdout_groups(
    store: FeatureStore, labels: pd.Series, shape: bool = True, stand_ins: ArrayLike = ()
) -> tuple[np.ndarray | None, bool]:
    """Return the groups of rows to hold out together, and whether the labels are of whole rings.

    `labels` are by position, and those at the `stand_ins` were not given but drawn. The groups are
    `None` where rows may be held out at random.
    """
    task, rows = store.task, labels.index.to_numpy()
    if not task.rows_are_nodes:
        if (groups := task.groups(rows)) is not None:
            note(f"Labelled {task.key} that share transfers are held out together.")
        return groups, False
    classes, known = check_classes(labels), np.full(len(task.ids), UNKNOWN)
    known[rows] = classes.get_indexer(as_index(labels))

    def scores() -> np.ndarray:
        train, families = pd.Series(known[rows], rows), families_for(task.key, shape=shape)
        training, model = (
            TrainingSet(train, train[:0], len(known), len(classes), families=families),
            Logistic(),
        )
        return model.fit(store, training).predict_proba(store, np.arange(len(known)), known)

    given = known.copy()
    given[np.asarray(stand_ins, int)] = UNKNOWN
    if not (whole := classes_in_whole_rings(task.graph, given, scores)):
        return task.groups(rows), False
    note(
        f"The nodes labelled {listed(classes[whole])} form whole rings, with none like them left "
        "nearby. So each ring is held out whole, and being near a known case is no evidence."
    )
    return ring_groups(task.graph, known, whole), True
