import numpy as np
import pytest
from truth import random_diagrams

from graphshape import topology


@pytest.mark.parametrize("seed", range(5))
def test_betti_curves_count_living_classes(seed):
    diagrams, thresholds = random_diagrams(seed, 12), [0, 1, 1, 2.5, 4, 99]
    expected = [[((d[:, 0] <= t) & (t < d[:, 1])).sum() for t in thresholds] for d in diagrams]
    assert topology.betti_curves(diagrams, thresholds).tolist() == expected


def test_summaries_by_hand():
    table = topology.persistence_summaries([[(0, 1), (0, 1), (3, 5), (2, np.inf)], []])
    assert table.iloc[0].to_dict() == pytest.approx(
        {
            "count": 3,
            "total_persistence": 4,
            "max_persistence": 2,
            "mean_persistence": 4 / 3,
            "mean_birth": 1,
            "entropy": 1.5 * np.log(2),
            "essential": 1,
            "essential_birth": 2,
        }
    )
    assert (table.iloc[1] == 0).all()


def test_only_empty_diagrams():
    assert topology.betti_curves([[], []], [0]).tolist() == [[0], [0]]
    assert (topology.persistence_summaries([[]]) == 0).all(axis=None)
