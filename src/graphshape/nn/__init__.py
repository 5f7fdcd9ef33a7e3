"""The torch modules of both methods, and the one training loop."""

from graphshape.nn.propagation import STAN, GeneralisedLaplacian, TruncatedSeries
from graphshape.nn.sagcn import FieldBatch, FieldNetwork, adversarial_loss
from graphshape.nn.sparse import SparseMatrix
from graphshape.nn.tri import BranchPooling, TRILayer, TRINetwork

__all__ = [
    "STAN",
    "BranchPooling",
    "FieldBatch",
    "FieldNetwork",
    "GeneralisedLaplacian",
    "SparseMatrix",
    "TRILayer",
    "TRINetwork",
    "TruncatedSeries",
    "adversarial_loss",
]
