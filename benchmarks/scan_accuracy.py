"""`scan` on ledgers whose rings are known, beside simple rankings. No label is read.

Usage: scan_accuracy.py [NAME ...]. A ring is matched if a listed group's accounts have a Jaccard
index of 0.5 with it. An alarm is false if under half of its accounts are in any ring. "Chains" are
the components of one-off transfers that lie close in time, by their summed amounts.
"""

import sys
from dataclasses import dataclass

import bank_accuracy
import data
import numpy as np
import pandas as pd
from common import DATA, print_header, print_row, spread
from sklearn.ensemble import IsolationForest
from sklearn.metrics import average_precision_score

import graphshape as gs
from graphshape.datasets import bank_ledger, read_amlworld
from graphshape.features import FeatureStore
from graphshape.features.timing import fit_windows, timeline_for
from graphshape.structure import flow_statistics
from graphshape.structure.chains import chains_at, links_in_time
from graphshape.structure.timeline import time_span
from graphshape.structure.typology import typology_of

CHAIN_LEVELS = [0.02, 0.05, 0.1, 0.2]  # the baseline gets the best of these


@dataclass(frozen=True)
class Known:
    """`rings` has a row per member, with `ring`, `typology` and `account`."""

    graph: gs.Graph
    truth: pd.Series
    rings: pd.DataFrame | None = None
    top: int = 100


def spelled(typology):
    return typology.lower().replace("_", "-").replace("random", "chain")


def planted(name, top):
    accounts, transfers = bank_accuracy.planted(name)
    rings = accounts[accounts["ring"] >= 0].reset_index(names="account")
    return Known(bank_accuracy.graph_of(accounts, transfers), accounts["ring"] >= 0, rings, top)


def amlgentex():
    case, rings = bank_accuracy.amlgentex(0), pd.read_csv(DATA / "amlgentex_3k" / "rings.csv.gz")
    truth = pd.concat([case.labels, case.truth]) > 0
    return Known(case.graph, truth, rings.rename(columns={"accountID": "account"}))


def amlsim():
    problem = data.amlsim()
    return Known(problem.data, problem.labels == 1)


def amlworld():
    """Every account here launders, and only some in a pattern. Amounts are in mixed currencies."""
    table = pd.read_csv(DATA / "amlworld_hi_small_core" / "transfers.csv.gz", dtype=str)
    edges = {
        "source": table["From Bank"].str.lstrip("0") + ":" + table["Account"],
        "target": table["To Bank"].str.lstrip("0") + ":" + table["Account.1"],
        "amount": table["Amount Paid"].astype(float),
        "time": pd.to_datetime(table["Timestamp"]),
    }
    graph, attempts = gs.Graph.from_edges(pd.DataFrame(edges)), patterns()
    ring = attempts.ids[attempts.owners]
    rings = pd.DataFrame({"ring": ring, "account": attempts.node_ids.str.lstrip("0")})
    rings["typology"] = attempts.labels[ring].to_numpy()
    truth = graph.ids.to_series().isin(rings["account"])
    return Known(graph, truth, rings[attempts.sizes[attempts.owners] >= 4], 400)


def patterns():
    return read_amlworld(DATA / "amlworld" / "HI-Small_Patterns.txt")


def generated(seed, prevalence):
    ledger = bank_ledger(5000, prevalence=prevalence, seed=seed)
    graph = gs.Graph.from_edges(ledger.transfers, ledger.accounts)
    return Known(graph, ledger.truth == "sar", ledger.rings)


CASES = {
    "many": lambda: [planted("many", 150)],
    "few": lambda: [planted("few", 100)],
    "amlgentex": lambda: [amlgentex()],
    "amlsim": lambda: [amlsim()],
    "amlworld": lambda: [amlworld()],
    "generated": lambda: [generated(seed, 0.05) for seed in range(200, 205)],
    "no-rings": lambda: [generated(seed, 0) for seed in range(200, 210)],
}


def matches(known, groups):
    """By ring, the position of the group among the top that matches it."""
    found = {}
    for ring, accounts in known.rings.groupby("ring")["account"].agg(set).items():
        overlaps = [len(accounts & group) / len(accounts | group) for group in groups[: known.top]]
        if max(overlaps, default=0) >= 0.5:
            found[ring] = np.argmax(overlaps)
    return found


def matched_by_chains(known):
    store = FeatureStore(known.graph)
    windows = fit_windows(store)
    timeline = timeline_for(store, windows)
    links = links_in_time(
        timeline, windows.lengths[-1], windows.lengths[0] / 4, time_span(known.graph)
    )
    counts = []
    for chains in chains_at(links, len(timeline.rows), CHAIN_LEVELS):
        table = pd.DataFrame({"chain": chains, "size": timeline.size})
        totals = table.groupby("chain")["size"].agg(["sum", "size"]).query("size > 2")
        ends = np.column_stack([timeline.source, timeline.target])
        best = totals["sum"].nlargest(known.top).index
        groups = [set(known.graph.ids[ends[chains == chain].ravel()]) for chain in best]
        counts.append(len(matches(known, groups)))
    return max(counts)


def run(known):
    graph, truth = known.graph, known.truth.reindex(known.graph.ids)
    results = [gs.scan(graph, 400, random_state=seed) for seed in range(3)]
    result, row = results[0], {}
    groups = result.members.groupby("graph")["id"].agg(set).tolist()
    row["alarms"] = len(result.alarms)
    row["false"] = sum(truth[list(group)].mean() < 0.5 for group in groups[: row["alarms"]])
    if known.rings is not None and len(known.rings):
        found, kinds = matches(known, groups), known.rings.groupby("ring")["typology"].first()
        named = [result.rings["typology"][k] == spelled(kinds[ring]) for ring, k in found.items()]
        row |= {"rings": len(kinds), "matched": len(found), "named": sum(named)}
        row["chains"] = matched_by_chains(known)
    if truth.any():
        flows = np.arcsinh(flow_statistics(graph).fillna(0))
        ends = np.append(graph.transfers.source, graph.transfers.target)
        rankings = {
            "scan": [each.accounts.set_index("id")["score"][graph.ids] for each in results],
            "forest": [
                -IsolationForest(random_state=s).fit(flows).score_samples(flows) for s in range(3)
            ],
            "count": [np.bincount(ends, minlength=graph.n_nodes)],
        }
        row |= {k: [average_precision_score(truth, s) for s in v] for k, v in rankings.items()}
    return row


def main(names):
    counts = "rings", "matched", "chains", "named", "alarms", "false"
    headings = "Rings", "Matched", "By chains", "Typology right", "Alarms", "False alarms"
    print_header("Ledger", *headings, "Accounts, AP", "Isolation forest", "Count of transfers")
    for name in names:
        rows = pd.DataFrame(map(run, CASES[name]()))
        totals = [f"{rows[key].mean():.3g}" if key in rows else "" for key in counts]
        scores = [spread(rows[k].sum()) if k in rows else "" for k in ("scan", "forest", "count")]
        print_row(name, *totals, *scores)
    attempts = patterns()
    attempts = attempts[attempts.sizes >= 4]
    named = [
        typology_of(graph.edges[["source", "target"]].to_numpy().tolist()) for graph in attempts
    ]
    right = np.mean(attempts.labels[attempts.ids].map(spelled) == named)
    print(f"\nTypology of amlworld's {len(named)} patterns of four accounts or more: {right:.1%}")


if __name__ == "__main__":
    main(sys.argv[1:] or list(CASES))
