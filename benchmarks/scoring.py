"""Scoring contenders with the machinery of `graphshape evaluate`.

Finished fits are kept in `build/journal`, so a stopped benchmark resumes. Delete that folder after
changing a model.
"""

from pathlib import Path

from graphshape.evaluate.running import Bench
from graphshape.evaluate.studies import Trial

ROOT = Path(__file__).parents[1]
JOURNAL, FIGURES = ROOT / "build" / "journal", ROOT / "docs" / "figures"


def bench_of(problem, runs=None):
    return Bench(problem.data.ids, problem.labels, problem.splits[:runs], JOURNAL, n_jobs=1)


def scores(problem, contender, runs=None, metric="accuracy"):
    """The metric on the test part of each of the first `runs` splits."""
    table = bench_of(problem, runs).run([Trial("", "", contender, problem.data)])
    return table[metric].to_numpy()


def save_figure(figure, name):
    FIGURES.mkdir(exist_ok=True)
    figure.savefig(FIGURES / f"{name}.png", dpi=90)
