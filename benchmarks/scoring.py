"""Scoring contenders with the machinery of `graphshape evaluate`.

Finished fits are kept in `build/journal`, so a stopped benchmark resumes. Delete that folder after
changing a model.
"""

from functools import lru_cache
from pathlib import Path

from graphshape.evaluate.bench import Bench
from graphshape.evaluate.contenders import Baseline, Model
from graphshape.evaluate.studies import Experiment
from graphshape.features import FeatureStore
from graphshape.runtime.torch_state import all_bounded

ROOT = Path(__file__).parents[1]
JOURNAL, FIGURES = ROOT / "build" / "journal", ROOT / "docs" / "figures"
store_of = lru_cache(2)(FeatureStore)


def bench_of(problem, runs=None):
    return Bench(problem.data.ids, problem.labels, problem.splits[:runs], JOURNAL)


def scores(problem, method, runs=None, metric="accuracy"):
    """A `Model`'s or a function's metric on the test part of each of the first `runs` splits."""
    contender = method if isinstance(method, Model) else Baseline(method)
    with all_bounded(1):
        table = bench_of(problem, runs).run([Experiment("", "", contender, store_of(problem.data))])
    return table[metric].to_numpy()


def save_figure(figure, name):
    FIGURES.mkdir(exist_ok=True)
    figure.savefig(FIGURES / f"{name}.png", dpi=90)
