import json

import numpy as np
import pandas as pd
import pytest
from samples import sample, with_tasks

from graphshape import Graph
from graphshape.features import FAMILIES, FeatureStore
from graphshape.features.registry import FittedFamily
from graphshape.graph.tables import as_numbers
from graphshape.persist.encoding import decode, encode

every_family = pytest.mark.parametrize(("key", "task"), with_tasks(FAMILIES, ["nodes", "graphs"]))


def task_for(key, task, seed=0):
    """The walks describe only graphs without amounts."""
    sampled = sample(task, seed)[0]
    return Graph(sampled.graph.adjacency > 0) if key == "walks" else sampled


def values_of(table):
    if not isinstance(table, pd.DataFrame):
        return table.values
    return as_numbers(table).to_numpy(float)


def as_json(fitted, arrays):
    return json.dumps(encode(fitted.to_plain(), arrays))


@every_family
def test_transform_is_pure_and_takes_blocks(key, task):
    fitted = FittedFamily.fit(FeatureStore(task_for(key, task)), FAMILIES[key])
    before, other = as_json(fitted, {}), task_for(key, task, seed=1)
    whole = values_of(fitted.transform(FeatureStore(other)))
    assert whole.shape[1] > 0 and np.nan_to_num(whole).std(axis=0).max() > 0
    block = fitted.family.transform(FeatureStore(other), fitted.state, slice(5, 12))
    np.testing.assert_array_equal(values_of(block), whole[5:12])
    assert as_json(fitted, {}) == before


@every_family
def test_the_state_is_plain_and_enough(key, task):
    fitted, arrays = FittedFamily.fit(FeatureStore(task_for(key, task)), FAMILIES[key]), {}
    loaded = FittedFamily.from_plain(decode(json.loads(as_json(fitted, arrays)), arrays))
    tables = (
        each.transform(FeatureStore(task_for(key, task, seed=1))) for each in (fitted, loaded)
    )
    np.testing.assert_array_equal(*map(values_of, tables))


@every_family
def test_every_column_has_its_own_words(key, task):
    store, family = FeatureStore(task_for(key, task)), FAMILIES[key]
    table = (fitted := FittedFamily.fit(store, family)).transform(store)
    if not isinstance(table, pd.DataFrame):  # the user's attributes keep their names
        assert len(set(table.names)) == table.values.shape[1]
        return
    texts = [family.describe(name, fitted.state).text for name in table]
    assert len(set(texts)) == len(texts)
    assert not any("_" in text or text in table for text in texts)


def test_a_walk_takes_its_steps_in_order():
    graph = Graph.from_edges(pd.DataFrame({"from": list("abdef"), "to": list("bcbdd")}))
    table = FittedFamily.fit(store := FeatureStore(graph), FAMILIES["walks"]).transform(store)
    # From a, forward and back reaches a and d; of those only a has no sender.
    assert table.loc["a", ["walk_fb_no-sender", "walk_bf_no-sender"]].tolist() == [0.5, 0]
    assert table.loc["e", "walk_fff_no-receiver"] == 1
