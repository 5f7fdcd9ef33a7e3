"""Seconds for every command and public function, on small, hub-heavy and dense data. One run each.

Usage: every_job.py [NAME ...]. Nothing here is scored, and a tenth of the labels are given.
"""

import sys
import tempfile
from pathlib import Path

import data
import pandas as pd
from common import print_header, print_row, run_command, timed

import graphshape as gs
from graphshape import features, structure, topology

SIZE = 128  # of neighbourhoods; whole ones hold most of a hub-heavy graph
ONE_GRAPH = {
    "brazil": lambda: data.airports("brazil"),
    "github": data.github,
    "tolokers": lambda: data.heterophilous("tolokers"),
}
SETS = ["MUTAG", "COLLAB", "REDDIT-BINARY"]


def node_functions(graph):
    def diagrams(dimension):
        return topology.ego_diagrams(graph, 2, "degree", dimension, max_size=SIZE)

    found = diagrams(0).capped(SIZE)
    return {
        "`neighbourhoods`": lambda: topology.neighbourhoods(graph, max_size=SIZE),
        "`ego_diagrams`, dimension 0": lambda: diagrams(0),
        "`ego_diagrams`, dimension 1": lambda: diagrams(1),
        "`nearest`": lambda: topology.nearest(found, 10),
        "`within`": lambda: topology.within(found, 1),
        "`pairwise`, 2,000 diagrams": lambda: topology.pairwise(found[:2000]),
        "`timr`": lambda: topology.timr(graph, found, add=0.001),
        "`betti_curves`, `persistence_summaries`": lambda: (
            topology.betti_curves(found, range(SIZE)),
            topology.persistence_summaries(found),
        ),
        "`neighbour_distances`": lambda: features.neighbour_distances(graph),
        "`to_networkx`, `from_networkx`": lambda: gs.Graph.from_networkx(graph.to_networkx()),
    }


def shared_functions(found):
    return {
        "`pagerank`": lambda: structure.pagerank(found),
        "`flow_statistics`": lambda: structure.flow_statistics(getattr(found, "union", found)),
        "`laplacian_eigenmaps`": lambda: structure.laplacian_eigenmaps(found),
    }


def commands(problem, folder):
    edges, labels, run = folder / "edges.csv", folder / "labels.csv", folder / "run"
    problem.data.edges.drop(columns="weight").to_csv(edges, index=False)
    known = problem.labels.sample(max(60, len(problem.labels) // 10), random_state=0)
    known.rename("label").to_csv(labels, index_label="id")
    first, is_one = problem.data.ids[0], isinstance(problem.data, gs.Graph)
    job = ["nodes", edges, "--nodes"] if is_one else ["graphs", edges, "--labels"]
    job += [labels, "--label", "label", "--undirected"]
    found = {
        "classify": [*job, "--out", run],
        "predict": [run, edges, "--out", folder / "scores.csv"],
        "explain": [run, edges, "--for", first],
        "evaluate": [*job, "--test-share", 0.2, "--repeats", 1, "--out", folder / "study"],
        "embed": [
            edges,
            "--out",
            folder / "columns.csv",
            *([] if is_one else ["--graph", "graph"]),
        ],
    }
    if is_one:
        found["similar"] = [edges, "--to", first]
        found["rewire"] = [edges, "--per-node", 10, "--out", folder / "rewired.csv"]
        found["cut"] = [edges, "--by", "communities", "--out", folder / "cut.csv"]
    return found


def seconds(name):
    problem = ONE_GRAPH[name]() if name in ONE_GRAPH else data.graphs(name)
    functions = shared_functions(problem.data) | (
        node_functions(problem.data)
        if name in ONE_GRAPH
        else {"`align`": lambda: structure.align(problem.data)}
    )
    if name in ("brazil", "MUTAG"):  # loads the kernels
        for work in functions.values():
            work()
    found = {title: timed(work)[0] for title, work in functions.items()}
    with tempfile.TemporaryDirectory() as folder:
        for command, arguments in commands(problem, Path(folder)).items():
            found[f"`graphshape {command}`"] = run_command(command, *arguments)[0]
    print(name, {title: round(own, 2) for title, own in found.items()}, file=sys.stderr)
    return found


if __name__ == "__main__":
    table = pd.DataFrame({name: seconds(name) for name in sys.argv[1:] or [*ONE_GRAPH, *SETS]})
    print_header("Job", *table)
    for title, row in table.iterrows():
        print_row(title, *("" if pd.isna(own) else f"{round(own, 3):.3g}" for own in row))
