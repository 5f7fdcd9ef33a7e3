"""Our columns' names in plain words."""

import re

PHRASES = {
    "degree": "number of partners",
    "balance": "balance of received over sent, from -1 to 1",
    "reciprocity": "share of partners linked both ways",
    "repeats": "transfers per partner",
    "self_transfers": "transfers to itself",
    "pagerank": "PageRank, where 1 is average",
    "time_span": "time from first to last transfer",
    **{"mean_gap": "mean gap between transfers", "gap_spread": "spread of gaps between transfers"},
    **{"min_gap": "shortest gap between transfers", "max_gap": "longest gap between transfers"},
    "mean_wait": "mean wait from receiving to sending",
    "wait_spread": "spread of waits from receiving to sending",
    "min_wait": "shortest wait from receiving to sending",
    "max_wait": "longest wait from receiving to sending",
    **{f"{k}_cycles": f"number of cycles of {k} through it" for k in (3, 4, 5)},
    "longer_cycles": "number of longer cycles through it",
    "shortest_cycle": "length of the shortest cycle through it",
    "triangles": "number of triangles",
    "clustering": "share of its partners' pairs that are linked",
    "mean_overlap": "mean share of partners in common with a partner",
    "overlap_spread": "spread of the share of partners in common",
    "min_overlap": "least share of partners in common with a partner",
    "max_overlap": "greatest share of partners in common with a partner",
    **{"in_degree": "number of senders", "out_degree": "number of receivers"},
    **{"nodes": "number of nodes", "edges": "number of linked pairs", "amount": "total amount"},
    **{"transfers": "number of transfers", "parts": "number of separate parts"},
    "density": "share of pairs that are linked",
    "strong_parts": "number of parts within which flow can return",
    "largest_of_parts": "share of nodes in the largest part",
    "largest_of_strong_parts": "share of nodes in the largest part within which flow can return",
    "independent_cycles": "number of independent cycles",
    "largest_transfer_share": "the largest transfer's share of the total",
    "nodes_without_in_degree": "number of nodes that receive nothing",
    "nodes_without_out_degree": "number of nodes that send nothing",
    "nodes_with_in_degree_over_1": "number of nodes with several senders",
    "nodes_with_out_degree_over_1": "number of nodes with several receivers",
    **{"only_sends": "share that only send", "only_receives": "share that only receive"},
    "passes_on": "share that both receive and send",
}
BY_SIDE = {
    **{"transfers": "number of transfers {}", "amount": "total amount {}"},
    **{"mean_amount": "mean amount {}", "amount_spread": "variety of the amounts {}"},
    **{"min_amount": "smallest amount {}", "max_amount": "largest amount {}"},
    "negative_share": "share of negative amounts {}",
    "mean_repeats": "transfers {} per partner",
    "max_repeats": "most transfers {} with one partner",
}
OF_DIAGRAMS = {
    **{"count": "number of passing {}", "essential": "number of lasting {}"},
    **{"total_persistence": "total life of {}", "max_persistence": "longest life of {}"},
    **{"mean_persistence": "mean life of {}", "entropy": "variety in the lives of {}"},
    "mean_birth": "degree at which passing {} appear",
    "essential_birth": "degree at which lasting {} appear",
}
SIDES = {"in": "received", "out": "sent"}


def in_words(name: str) -> str:
    """
    >>> in_words("out_max_amount"), in_words("2_hop_rings_essential")
    ('largest amount sent', 'number of lasting rings within 2 hops')
    """
    side, _, rest = name.partition("_")
    if name in PHRASES:
        return PHRASES[name]
    if side in SIDES and rest in BY_SIDE:
        return BY_SIDE[rest].format(SIDES[side])
    if side in SIDES and rest.startswith("edges: "):
        return f"{rest.removeprefix('edges: ')} (scaled mean over transfers {SIDES[side]})"
    if found := re.fullmatch(r"(mean|greatest):(.*)", name):
        return f"{found[1]} {in_words(found[2])} among its nodes"
    if found := re.fullmatch(r"(\d+)_hop_(components|rings)_(.*)", name):
        things = found[2].replace("components", "groups")
        what = (
            OF_DIAGRAMS.get(found[3])
            or "number of {} among nodes of degree up to " + found[3].split("_")[-1]
        )
        return f"{what.format(things)} within {found[1]} hop{'s' * (found[1] != '1')}"
    if found := re.fullmatch(r"(rising|falling)_degree_(.*)", name):
        return f"{OF_DIAGRAMS[found[2]].format('groups')}, as nodes join by {found[1]} degree"
    if found := re.fullmatch(r"(\w+)_neighbour_degree", name):
        return f"{found[1].replace('spread', 'spread of the')} number of a partner's partners"
    return name.replace("_", " ")
