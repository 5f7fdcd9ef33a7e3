"""Which members are worth a try, by what the data has and how large it is."""

from functools import partial
from typing import Any

import numpy as np

from graphshape.models.blend.assignment import Assignment
from graphshape.models.blend.graph_scene import MOST_ROUNDS, GraphScene
from graphshape.models.blend.members import Candidate, Lesson, Member, Network, Shares
from graphshape.models.blend.node_scene import NodeScene
from graphshape.models.blend.propagation import Propagation
from graphshape.models.blend.selftraining import Prototypes, Student
from graphshape.models.blend.spreading import Spreading
from graphshape.models.blend.trees import Trees
from graphshape.models.sagcn import SAGCN
from graphshape.models.trignn import TRIGNN

MOST_LABELS_FOR_FORESTS = 3000
MOST_CLASSES_AS_COLUMNS = 32
MOST_CLASSES_FOR_TREES = 120  # they grow a tree per class in every round
FIELDS_READ, MOST_FIELDS_FOR_ADVERSARY = 1_500_000, 15_000


def node_candidates(scene: NodeScene, n_labels: int, n_classes: int) -> list[Candidate]:
    profile, has_edges = scene.profile, scene.data.symmetrised.nnz > 0
    has_attributes, is_wide = profile.attribute_encoder is not None, profile.topics is not None
    found = []
    if scene.columns.columns and n_classes <= MOST_CLASSES_FOR_TREES:
        found += _trees(n_labels)
        if has_attributes:
            found.append(Candidate("forest on attributes", partial(Trees.fit, "attributes", True)))
        if has_edges and n_classes <= MOST_CLASSES_AS_COLUMNS:
            found.append(Candidate("trees with nearby labels", _trees_with_labels, True))
    if has_attributes:
        found.append(Candidate("network on attributes", partial(Propagation.fit, None)))
    if is_wide and has_edges:
        views = {"edges": "", "with likeness": " with likeness", "sifted": " on sifted edges"}
        found += [
            Candidate(f"propagation{suffix}", partial(Propagation.fit, view), is_dear=True)
            for view, suffix in views.items()
        ]
        teachers = tuple(c.name for c in found if c.name in ("propagation", "forest on attributes"))
        found.append(Candidate("self-training", Student.fit, is_dear=True, teachers=teachers))
        found.append(Candidate("prototypes", Prototypes.fit))
    if has_edges:
        found.append(Candidate("label spreading", partial(Spreading.fit, "edges"), True))
        found.append(Candidate("spectral position", partial(Spreading.fit, None), True))
        if profile.shape is not None:
            found.append(Candidate("TRI-GNN", _tri_gnn, stops_early=True, is_dear=True))
    if all(candidate.reads_labels for candidate in found):
        found.append(Candidate("class shares", Shares.fit))
    return found


def graph_candidates(scene: GraphScene, n_labels: int, adversarial: Any) -> list[Candidate]:
    found = _trees(n_labels) if scene.columns.columns else []
    found += [
        Candidate(f"Weisfeiler-Lehman, {rounds} rounds", partial(Assignment.fit, rounds))
        for rounds in (2, MOST_ROUNDS)
    ]
    fields = np.minimum(scene.data.sizes, SAGCN().width).mean() * n_labels
    if adversarial == "auto":
        adversarial = bool(fields <= MOST_FIELDS_FOR_ADVERSARY)
    epochs = int(np.clip(FIELDS_READ // max(fields, 1), 5, 25))
    fit = partial(_sa_gcn, adversarial, epochs)
    name = "SA-GCN+" if adversarial else "SA-GCN"
    return [*found, Candidate(name, fit, stops_early=True, is_dear=True)]


def _trees(n_labels: int) -> list[Candidate]:
    kinds = {"trees": False} | ({"forest": True} if n_labels <= MOST_LABELS_FOR_FORESTS else {})
    return [Candidate(name, partial(Trees.fit, "columns", kind)) for name, kind in kinds.items()]


def _trees_with_labels(scene: NodeScene, lesson: Lesson) -> Member:
    return Trees.fit(f"labels of {lesson.n_classes}", False, scene, lesson)


def _tri_gnn(scene: NodeScene, lesson: Lesson) -> Network:
    return Network.fit(TRIGNN(), scene, lesson)


def _sa_gcn(adversarial: bool, epochs: int, scene: GraphScene, lesson: Lesson) -> Network:
    return Network.fit(SAGCN(adversarial=adversarial, epochs=epochs, patience=5), scene, lesson)
