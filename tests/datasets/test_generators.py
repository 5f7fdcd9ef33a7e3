import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

from graphshape import GraphSet
from graphshape.datasets import cash_flows, payment_network, read_amlworld
from graphshape.structure import flow_statistics


def test_seeds_repeat():
    assert cash_flows(4, 1).transfers.equals(cash_flows(4, 1).transfers)
    assert not cash_flows(4, 1).transfers.equals(cash_flows(4, 2).transfers)
    assert payment_network(50, 1).payments.equals(payment_network(50, 1).payments)


def test_no_single_statistic_separates_the_kinds_but_together_they_do():
    flows = cash_flows(400)
    graphs = GraphSet.from_edges(flows.transfers)
    assert 100 <= graphs.sizes.min() < 110 < 2700 < graphs.sizes.max() <= 3000
    by_graph = flow_statistics(graphs.union).groupby(np.repeat(np.arange(400), graphs.sizes))
    table = pd.concat([by_graph.size(), by_graph.agg(["mean", "std", "max"])], axis=1).to_numpy()
    stump = DecisionTreeClassifier(max_depth=3, random_state=0)
    alone = [
        cross_val_score(stump, column[:, None], flows.kinds, cv=3).mean() for column in table.T
    ]
    forest = RandomForestClassifier(50, random_state=0)
    assert alone[0] < 0.33
    assert max(alone) < 0.55 < 0.65 < cross_val_score(forest, table, flows.kinds, cv=3).mean()


def test_amlworld_has_its_published_counts(data):
    graphs = read_amlworld(data / "amlworld" / "HI-Small_Patterns.txt")
    assert (len(graphs), len(graphs.edges), graphs.node_ids.nunique()) == (370, 3209, 3170)
    assert graphs.labels.value_counts()[["CYCLE", "STACK"]].tolist() == [54, 43]
