"""Whether to trust a result: splits, metrics, baselines, ablations, sweeps and attacks."""

from graphshape.evaluate.running import Evaluation, evaluate
from graphshape.evaluate.splits import Split, make_splits

__all__ = ["Evaluation", "Split", "evaluate", "make_splits"]
