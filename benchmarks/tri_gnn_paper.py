"""The experiments of the TRI-GNN paper, with its literal form and our default side by side.

Usage: tri_gnn_paper.py [accuracy charged ablation thresholds attacks appendix times]
"""

import sys
from dataclasses import replace

import data
import numpy as np
import pandas as pd
from common import print_header, print_row, spread, timed
from matplotlib.figure import Figure
from node_peers import PEERS
from scoring import bench_of, save_figure, scores

from graphshape import TRIGNN, topology
from graphshape.evaluate import studies
from graphshape.evaluate.attacks import add_fake_edges
from graphshape.evaluate.baselines import attributes_alone
from graphshape.evaluate.contenders import Model

NAMES = [*data.GRIDS, *data.CITATIONS]
PAPER_HOPS = dict(zip(NAMES, (5, 5, 3, 5, 2, 1, 1), strict=True))
FILTRATIONS = ("degree", "attribute")
FEWER_RUNS = {"case_ACTIVSg2000": 5, "cora": 5, "citeseer": 5, "pubmed": 3}
# 5% of all pairs of its 19,717 attribute diagrams make 19 million entries, read in every step.
TOO_SLOW = ("pubmed", "literal", "attribute")


def load(name):
    return data.citations(name) if name in data.CITATIONS else data.grid(name)


def ours(name, form, filtration="degree"):
    if form == "literal":
        return Model(TRIGNN.literal(filtration=filtration, hops=PAPER_HOPS[name]))
    return Model(TRIGNN(filtration))


def variants():
    return [(form, filtration) for form in ("literal", "default") for filtration in FILTRATIONS]


def accuracy(problems=None):
    """Table 1."""
    problems = problems or {name: load(name) for name in NAMES}
    print_header("Model", *problems)
    for variant in variants():
        cells = [
            "not run"
            if (name, *variant) == TOO_SLOW
            else spread(scores(problem, ours(name, *variant), _runs(name, variant[0])))
            for name, problem in problems.items()
        ]
        print_row(", ".join(variant), *cells)
    for peer, contender in PEERS.items():
        runs = [FEWER_RUNS[name] if name in data.CITATIONS else None for name in problems]
        pairs = zip(problems.values(), runs, strict=True)
        print_row(peer, *(spread(scores(problem, contender, count)) for problem, count in pairs))
    print_row("forest, no graph", *(spread(scores(p, attributes_alone)) for p in problems.values()))


def _runs(name, form):
    return FEWER_RUNS[name] if (name, form) == ("pubmed", "literal") else None


def charged():
    """Table 1 on the paper's subgraphs and weights."""
    accuracy({name: data.grid(name, charged_only=True) for name in data.GRIDS})


def ablation():
    """Tables 2 and 5."""
    parts = ["without TIMR", "without STAN", "with STN"]
    tables = {"degree": [*data.GRIDS[1:3], "cora", "citeseer"], "attribute": NAMES}
    for filtration, names in tables.items():
        print_header(f"Data, {filtration}", "Form", "Whole", *parts)
        for name, form in ((name, form) for name in names for form in ("literal", "default")):
            if (name, form, filtration) == TOO_SLOW:
                continue
            problem, runs = load(name), FEWER_RUNS.get(name)
            trials = studies.ablation(problem.data, ours(name, form, filtration))
            contenders = {trial.estimator: trial.contender for trial in trials}
            whole, cells = scores(problem, contenders["whole model"], runs), []
            for part in parts:
                found = scores(problem, contenders[part], runs)
                is_clear = bench_of(problem, runs).p_value(found - whole) < 0.05
                cells.append(spread(found) + "\\*" * is_clear)
            print_row(name, form, spread(whole), *cells)


def _draw(axes, values, label, found):
    percent = 100 * np.array(found)
    axes.errorbar(values, percent.mean(1), percent.std(1), fmt="o-", label=label, capsize=2, ms=4)
    axes.grid(alpha=0.25)
    print_row(axes.get_title(), label, *map(spread, found))


def thresholds():
    """Figures 3 and 8. One threshold moves; the literal form keeps its other, the default none."""
    figure = Figure(figsize=(11, 6), layout="constrained")
    for name, row in zip(data.GRIDS[1:3], figure.subplots(2, 3), strict=True):
        problem, literal = load(name), ours(name, "literal")
        row[0].hist(literal.estimator.sample_distances(problem.data), 30)
        row[0].set(title=name[5:], xlabel="Wasserstein distance", ylabel="Sampled pairs")
        default = ours(name, "default").but(add=None, drop=None, mu=[0.3, 0.9])
        sweeps = {"add": studies.ADD_QUANTILES, "drop": studies.DROP_QUANTILES}
        for axes, (setting, quantiles) in zip(row[1:], sweeps.items(), strict=True):
            names = ["none" if value is None else str(value) for value in quantiles]
            axes.set(title=name[5:], xlabel=f"Quantile to {setting} at", ylabel="Accuracy")
            print_header("Data", setting, *names)
            for form, model in (("literal", literal), ("default, forced to rewire", default)):
                found = [scores(problem, model.but(**{setting: value})) for value in quantiles]
                _draw(axes, names, form, found)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=2)
    save_figure(figure, "thresholds")


def attacks():
    """Figures 4 and 7."""
    figure = Figure(figsize=(11, 4.4), layout="constrained")
    print_header("Data", "Model", *studies.LEVELS)
    runs = {"cora": 3, "case_ACTIVSg200": 10}
    for name, axes in zip(runs, figure.subplots(1, 2), strict=True):
        clean = load(name)
        graphs = [add_fake_edges(clean.data, s) if s else clean.data for s in studies.LEVELS]
        contenders = {", ".join(variant): ours(name, *variant) for variant in variants()}
        contenders |= {peer: PEERS[peer] for peer in ("GAT", "APPNP")}
        title = name.removeprefix("case_").replace("cora", "Cora")
        axes.set(title=title, xlabel="Fake edges per real edge", ylabel="Accuracy")
        for label, contender in (contenders | {"forest, no graph": attributes_alone}).items():
            found = [scores(clean.on(graph), contender, runs[name]) for graph in graphs]
            _draw(axes, studies.LEVELS, label, found)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    save_figure(figure, "attacks")


def _with_fewer_labels(problem, share):
    splits = []
    for seed, split in enumerate(problem.splits):
        known = problem.labels[split.train]
        kept = known.groupby(known).sample(frac=share, random_state=seed)
        splits.append(replace(split, train=kept.index))
    return replace(problem, splits=splits)


def appendix():
    """Tables 6 to 8, on Cora with the degree filtration."""
    cora = load("cora")
    cases = {
        f"{s:.0%} of the labels": (_with_fewer_labels(cora, s), {}, 10) for s in (0.9, 0.8, 0.5)
    }
    cases |= {f"{count} layers": (cora, {"layers": count}, 3) for count in (8, 16, 32)}
    cases["80/20"] = replace(cora, splits=data.drawn_splits(cora.labels, 0.65, 0.15)), {}, 5
    cases |= {f"holes of dimension {d}": (cora, {"dimension": d}, 5) for d in (1, 2)}
    print_header("Cora", "Runs", "Literal", "Default")
    for case, (problem, changes, runs) in ({"as in table 1": (cora, {}, 10)} | cases).items():
        models = (ours("cora", form).but(**changes) for form in ("literal", "default"))
        print_row(case, runs, *(spread(scores(problem, model, runs)) for model in models))


def times():
    """Table 4, with the attribute filtration. An epoch is the gap between fits of two lengths."""
    print_header("Data", "All diagrams", "Epoch, literal", "Epoch, default")
    for name in NAMES:
        problem, split = (found := load(name)), found.splits[0]
        graph, cells = problem.data, []
        known = pd.Series(problem.labels[split.train]), problem.labels[split.validation]
        seconds = timed(
            lambda g=graph, n=name: topology.ego_diagrams(g, PAPER_HOPS[n], "attribute"), 3
        )[0]
        for form in ("literal", "default"):
            model = ours(name, form, "attribute").estimator
            if form == "default":  # one network, with its series and no search
                model.set_params(structure=False, mu=0.9, add=None, drop=None, alpha=0)

            def fit(epochs, model=model, graph=graph, known=known):
                model.set_params(epochs=epochs, patience=epochs)
                return timed(lambda: model.fit(graph, *known))[0]

            if (name, form, "attribute") == TOO_SLOW:
                _, short, long = fit(1), fit(1), fit(6)
                cells.append((long - short) / 5)
            else:
                _, short, long = fit(5), fit(5), fit(105)
                cells.append((long - short) / 100)
        print_row(name, *(f"{1000 * value:,.1f} ms" for value in (seconds, *cells)))


if __name__ == "__main__":
    tables = [accuracy, charged, ablation, thresholds, attacks, appendix, times]
    for table in tables:
        if table.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            table()
