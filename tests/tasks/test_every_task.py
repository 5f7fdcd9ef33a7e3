import numpy as np
import pandas as pd
import pytest
from samples import sample

from graphshape.tasks import TASKS, task_of
from graphshape.tasks.folds import plan_folds

every_task = pytest.mark.parametrize("key", TASKS)


@every_task
def test_rows_agree_with_their_nodes(key):
    task, _ = sample(key)
    graph, members = task.graph, task.members.toarray()
    assert type(task_of(task.data)) is type(task) and task.key == key
    assert members.shape == (len(task.ids), graph.n_nodes) and members.any(axis=1).all()
    assert task.rows_are_nodes == np.array_equal(members, np.eye(graph.n_nodes))
    values = np.random.default_rng(0).random((graph.n_nodes, 2))
    assert np.allclose(task.pool(values), [values[row].mean(axis=0) for row in members])
    degrees = (graph.symmetrised.toarray() > 0).sum(axis=1)
    assert degrees[task.centres()].tolist() == np.where(members, degrees, -1).max(axis=1).tolist()
    assert members[np.arange(len(members)), task.centres()].all()
    rows = graph.transfers
    times = [rows.time[row[rows.source] | row[rows.target]] for row in members]
    times = rows.time[:, None] if task.is_sequential else times
    assert task.times().to_numpy().tolist() == [[each.min(), each.max()] for each in times]
    assert len(task.sizes()) == len(task.ids)


@every_task
def test_poolings_lead_from_nodes_to_rows(key):
    task, _ = sample(key)
    assert bool(task.poolings) != task.is_sequential
    for name in task.poolings:
        values = np.ones(task.graph.n_nodes)
        for step in task.pooling_steps(name):
            values = step @ values
        assert values.shape == task.ids.shape and values.any()


@every_task
def test_blocks_cover_the_rows_and_a_subset_keeps_their_order(key):
    task, rows = sample(key)[0], np.array([7, 2, 30])
    assert np.concatenate(task.blocks(rows)).tolist() == rows.tolist()
    if (subset := task.subset(rows)) is not None:
        assert subset.ids.equals(task.ids[rows])
        assert np.array_equal(subset.sizes(), task.sizes().iloc[rows])


@every_task
def test_a_group_stays_in_one_fold(key):
    task, classes = sample(key)
    groups = np.arange(len(classes)) // 4
    plan = plan_folds(len(task.ids), pd.Series(classes), None, 3, np.random.RandomState(0), groups)
    assert sorted(np.concatenate([fold.held_out for fold in plan.folds])) == list(
        range(len(groups))
    )
    for fold in plan.folds:
        assert not set(groups[fold.held_out]) & {*groups[fold.train], *groups[fold.validation]}
