"""`scan`: a ledger's groups and accounts, ranked by surprise."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.linear_model import LogisticRegression
from sklearn.utils import check_random_state

from graphshape.features import FeatureStore
from graphshape.graph import Graph, GraphSet
from graphshape.graph.conversion import as_graph
from graphshape.graph.history import has_dates
from graphshape.runtime.errors import check_count
from graphshape.runtime.native import linear_solver
from graphshape.runtime.parallel import bounded
from graphshape.scanning.outliers import encoded_columns, views_of
from graphshape.scanning.rings import UNDIRECTED, members_table, rings_table
from graphshape.structure.cutting import of_transfers
from graphshape.structure.flow_groups import LISTED, FlowGroups, flow_groups

ODD_SHARE = 0.002  # the prior odds that an account is odd in any one way
NAMED_SHARE, MOST_NAMED = 0.01, 1000  # of the accounts, those whose oddness is given as a reason
FEWEST_MEMBERS, MOST_SAMPLED, UNSEEN = 20, 20_000, 0.3  # the last: members in no group, per member
CLEARLY_LIKE, LIKE_RINGS = 5.0, "its flows, timing and motifs are like those of the rings' members"


@dataclass(frozen=True)
class Scan:
    """What `scan` found.

    Attributes:
        rings: `graph`, `score`, `typology`, `accounts`, `transfers`, `amount`, `start` and `end`,
            best first. A ledger like this one would hold up to 10 ** -score such groups by chance.
        accounts: `id`, `score`, `graph` and `reasons` of every account, best first. `graph` is its
            best ring. The score orders accounts, and is no probability.
        members: `graph`, `id`, `role`, `received` and `sent` of each ring's accounts.
        groups: the rings' transfers, as `GraphClassifier` takes them.
    """

    rings: pd.DataFrame
    accounts: pd.DataFrame
    members: pd.DataFrame
    groups: GraphSet

    def verdict(self) -> list[str]:
        """Return what was found, and what the scores mean, as sentences."""
        alarms, accounts = self.alarms, self.members["graph"].isin(self.alarms["graph"])
        if self.rings.empty:
            return ["No account has two partners, so there is no group to rank."]
        found = (
            f"No group stands out from chance. The {len(self.rings):,} least ordinary are listed."
        )
        if len(alarms):
            kinds = ", ".join(
                f"{n:,} {name}" for name, n in alarms["typology"].value_counts().items()
            )
            found = (
                f"Alarms: {len(alarms):,} of the {len(self.rings):,} listed groups ({kinds}), with "
                f"{self.members['id'][accounts].nunique():,} accounts."
            )
        return [
            found,
            "An alarm has a score above 0: chance would put less than one group so odd in a ledger "
            "like this. At 2 it would in one ledger of 100 at most, and at -1 it would put up to "
            "ten. Odd does not mean criminal.",
        ]

    @property
    def alarms(self) -> pd.DataFrame:
        """The rings of which chance would give less than one."""
        return self.rings[self.rings["score"] > 0]


def scan(
    graph: Any, top: int = LISTED, *, random_state: Any = 0, n_jobs: int | None = None
) -> Scan:
    """Rank groups of transfers, and all accounts, by how far they stand out. Labels are not read.

    Args:
        top: how many groups to list, unless more are alarms.
        random_state: for the accounts' outlier scores. The rings do not depend on it.

    >>> from graphshape.datasets import bank_ledger
    >>> ledger = bank_ledger(500)
    >>> result = scan(Graph.from_edges(ledger.transfers))
    >>> ledger.truth[result.accounts["id"].head(10)].unique().tolist()
    ['sar']
    """
    check_count("--top", top, 1)
    graph, seed = as_graph(graph), check_random_state(random_state).randint(2**31)
    with bounded(n_jobs):
        found = flow_groups(graph, top)
        groups = of_transfers(graph, found.transfers).graphs
        rings, members = rings_table(groups, found.scores, has_dates(graph)), members_table(groups)
        return Scan(rings, _accounts(graph, found, rings, members, seed), members, groups)


def _accounts(
    graph: Graph, found: FlowGroups, rings: pd.DataFrame, members: pd.DataFrame, seed: int
) -> pd.DataFrame:
    store, reasons = FeatureStore(graph), dict[int, list[str]]()
    best = members.drop_duplicates("id").merge(rings, on="graph")
    rows = graph.ids.get_indexer(best["id"])
    for row, member in zip(rows.tolist(), best.itertuples(), strict=True):
        reasons[row] = [_in_ring(member)]
    odds, alarmed = found.odds, rows[best["score"] > 0]
    if found.has_times and FEWEST_MEMBERS <= len(alarmed) <= graph.n_nodes / 2:
        ratios = _likeness(store, alarmed, np.random.default_rng(seed))
        odds = (odds + UNSEEN * len(alarmed) / graph.n_nodes) * ratios
        for row in np.setdiff1d(np.flatnonzero(ratios > CLEARLY_LIKE), alarmed).tolist():
            reasons.setdefault(row, []).append(LIKE_RINGS)
    for view in views_of(store, seed):
        # The share of accounts that are at least as odd is a p-value, and this its Bayes factor.
        shares = rankdata(-view.values, "max") / graph.n_nodes
        odds = odds + ODD_SHARE * 0.5 / np.sqrt(shares)
        is_named = shares <= min(NAMED_SHARE, MOST_NAMED / graph.n_nodes)
        for row in np.flatnonzero(is_named).tolist():
            reasons.setdefault(row, []).append(view.reason(row))
    table = pd.DataFrame({"id": graph.ids, "score": np.log10(odds + 1e-300)}).assign(
        graph=pd.Series(best["graph"].to_numpy(), rows, "Int64"),
        reasons=pd.Series({row: "; ".join(texts) for row, texts in reasons.items()}, dtype="str"),
    )
    return table.fillna({"reasons": ""}).sort_values(
        "score", ascending=False, kind="stable", ignore_index=True
    )


def _likeness(store: FeatureStore, members: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Return how much likelier each account's columns are among members than others."""
    tables = [encoded_columns(store, key).values for key in ("flows", "timing", "motifs")]
    sides = members, np.setdiff1d(np.arange(len(tables[0])), members)
    inside, outside = (random.permutation(rows)[:MOST_SAMPLED] for rows in sides)
    rows = np.append(inside, outside)
    inputs, model = (
        np.hstack([t[rows] for t in tables]),
        LogisticRegression(alpha=30.0, max_iter=200),
    )
    with linear_solver():
        model.fit(inputs, np.arange(len(rows)) < len(inside))
    slopes = np.split(model.coef_[0].astype(np.float32), np.cumsum([t.shape[1] for t in tables]))
    logits = sum(map(np.matmul, tables, slopes[:-1], strict=True)) + model.intercept_[0]
    return np.exp(logits.clip(-30, 30)) * len(outside) / len(inside)


def _in_ring(member: Any) -> str:
    group = f"{'ring' if member.score > 0 else 'weak group'} {member.graph}"
    if member.role == UNDIRECTED:
        return f"in {group}, of {member.accounts} accounts"
    return f"{member.role} in {group} ({member.typology}, {member.accounts} accounts)"
