"""The registry of learners."""

from graphshape.features.adjacency import Rewiring
from graphshape.learners.base import Learner
from graphshape.learners.class_prior import ClassPrior
from graphshape.learners.collective import CollectiveLogistic
from graphshape.learners.earlier_labels import TreesWithEarlierLabels
from graphshape.learners.label_spreading import LabelSpreading
from graphshape.learners.logistic import Logistic
from graphshape.learners.neighbours_predictions import NeighboursPredictions
from graphshape.learners.propagation import AttributeNetwork, Propagation
from graphshape.learners.prototypes import Prototypes
from graphshape.learners.sa_gcn import SAGCNLearner
from graphshape.learners.self_training import SelfTraining
from graphshape.learners.spectral_position import SpectralPosition
from graphshape.learners.transfer_trees import TransferTrees
from graphshape.learners.trees import AttributeForest, RandomisedTrees, Trees, TreesWithLabels
from graphshape.learners.tri_gnn import TRIGNNLearner, TRIGNNWithLabels
from graphshape.learners.wl_kernel import WLKernelSVM
from graphshape.runtime.errors import InputError, quoted

LEARNERS: dict[str, Learner] = {
    learner.key: learner
    for learner in (
        Trees("trees"),
        Trees("forest", is_forest=True),
        RandomisedTrees(),
        TransferTrees(),
        Logistic(),
        AttributeForest(),
        TreesWithLabels(),
        TreesWithEarlierLabels(),
        CollectiveLogistic(),
        AttributeNetwork(),
        Propagation("propagation"),
        Propagation("propagation with likeness", Rewiring()),
        Propagation("propagation on sifted edges", Rewiring(sifting=5)),
        SelfTraining(),
        NeighboursPredictions(),
        Prototypes(),
        LabelSpreading(),
        SpectralPosition(),
        TRIGNNLearner(),
        TRIGNNWithLabels(),
        WLKernelSVM("Weisfeiler-Lehman, 2 rounds", rounds=2),
        WLKernelSVM("Weisfeiler-Lehman, 5 rounds", rounds=5),
        SAGCNLearner("SA-GCN"),
        SAGCNLearner("SA-GCN+"),
        ClassPrior(),
    )
}


def registered_learner(key: str) -> Learner:
    if key not in LEARNERS:
        raise InputError(
            f"The model needs the learner {quoted(key)}, and a saved model holds no code. Enter "
            "it in graphshape.learners.LEARNERS before saving and before loading."
        )
    return LEARNERS[key]
