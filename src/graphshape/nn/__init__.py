"""The torch modules of both methods, and the one training loop."""

from graphshape.features.fields import FieldEncoder
from graphshape.nn.conv import STANConv, TRIConv
from graphshape.nn.pooling import TRIPooling
from graphshape.nn.propagation import STAN, GeneralisedLaplacian, TruncatedSeries
from graphshape.nn.sagcn import FieldBatch, FieldNetwork, adversarial_loss
from graphshape.nn.sparse import SparseMatrix
from graphshape.nn.tri import BranchPooling, TRILayer, TRINetwork

__all__ = [
    "STAN",
    "BranchPooling",
    "FieldBatch",
    "FieldEncoder",
    "FieldNetwork",
    "GeneralisedLaplacian",
    "STANConv",
    "SparseMatrix",
    "TRIConv",
    "TRILayer",
    "TRINetwork",
    "TRIPooling",
    "TruncatedSeries",
    "adversarial_loss",
]
