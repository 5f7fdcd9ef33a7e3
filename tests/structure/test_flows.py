import pandas as pd
import pytest

from graphshape import Graph
from graphshape.structure import flow_statistics

ROWS = pd.DataFrame(
    {
        "from": list("aabaa"),
        "to": list("bbaca"),
        "amount": [1, -3, 8, 0, 2],
        "time": [10, 12, 13, 18, None],
    }
)


def test_flows_by_hand():
    assert flow_statistics(Graph.from_edges(ROWS)).loc["a"].to_dict() == pytest.approx(
        {
            "degree": 2,
            "in_degree": 1,
            "in_transfers": 2,
            "in_amount": 10,
            "in_mean_amount": 5,
            "in_min_amount": 2,
            "in_max_amount": 8,
            "in_negative_share": 0,
            "out_degree": 2,
            "out_transfers": 4,
            "out_amount": 6,
            "out_mean_amount": 1.5,
            "out_min_amount": 0,
            "out_max_amount": 3,
            "out_negative_share": 0.25,
            "balance": 0.25,
            "reciprocity": 0.5,
            "self_transfers": 1,
            "time_span": 8,
            "mean_gap": 8 / 3,
        }
    )


def test_the_calendar_plays_no_part():
    later = ROWS.assign(time=ROWS["time"] + 1e6)
    assert flow_statistics(Graph.from_edges(later)).equals(flow_statistics(Graph.from_edges(ROWS)))
