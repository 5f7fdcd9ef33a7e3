"""What is scored on a split: our models, and the simpler methods that they must beat."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier
from torch import Tensor, nn
from torch.nn import functional

from graphshape.features.encoding import TableEncoder, fit_encoder
from graphshape.graph import Graph, GraphSet
from graphshape.models import GraphClassifier, NodeClassifier
from graphshape.nn import GeneralisedLaplacian, SparseMatrix, TRINetwork, TruncatedSeries
from graphshape.nn.calibration import calibrate, probabilities
from graphshape.nn.state import torch_limits
from graphshape.nn.training import Schedule, device_named, torch_settings, train
from graphshape.runtime.parallel import thread_count
from graphshape.structure.centrality import side_by_side
from graphshape.structure.flows import flow_statistics

Data = Graph | GraphSet
FEWEST_TO_WEIGH = 100  # with fewer validation labels, a blend's weights are mostly chance
GCN_SCHEDULE = Schedule(
    epochs=300, patience=50, learning_rate=0.01, weight_decay=5e-4, check_every=5
)


@dataclass(frozen=True)
class Task:
    """All that a contender may know. The labels are numbers of classes, indexed by position."""

    data: Any
    train: pd.Series
    validation: pd.Series
    n_classes: int
    seed: int
    n_jobs: int | None = None
    device: str = "cpu"
    may_pool: bool = False

    def widened(self, found: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """Probabilities with a column of zeros for each class that a model never met."""
        whole = np.zeros((len(found), self.n_classes))
        whole[:, classes] = found
        return whole


# Gives (rows, classes) probabilities for every node or graph of a task.
Contender = Callable[[Task], np.ndarray]


@dataclass
class FirstFit:
    """Keeps the first model that is fitted with this seed, but only in this process."""

    seed: int
    model: Any = None

    def __reduce__(self) -> tuple[Any, ...]:
        return FirstFit, (self.seed,)


@dataclass(frozen=True)
class Estimator:
    """One of our models as a contender."""

    model: Any
    first: FirstFit | None = None

    def __call__(self, task: Task) -> np.ndarray:
        model = self._fit(task)
        return task.widened(model.probabilities_, model.classes_)

    def fitted(self, task: Task, classes: pd.Index) -> Any:
        """The model for a task, with `classes` in place of their numbers."""
        kept = self.first.model if self.first and self.first.seed == task.seed else None
        is_same = kept is not None and kept.remembers(task.data)
        model: Any = copy.copy(kept if is_same else self._fit(task))
        model.classes_ = classes.to_numpy(object)[model.classes_]
        return model

    def _fit(self, task: Task) -> Any:
        train, validation = (
            part.set_axis(task.data.ids[part.index]) for part in (task.train, task.validation)
        )
        model = clone(self.model).set_params(
            random_state=task.seed, n_jobs=task.n_jobs, device=task.device
        )
        is_blend = isinstance(model, NodeClassifier | GraphClassifier)
        if is_blend and task.may_pool and len(validation) < FEWEST_TO_WEIGH:
            train, validation = pd.concat([train, validation]), validation[:0]
        model.fit(task.data, train.to_dict(), validation.to_dict())
        if self.first and self.first.model is None and self.first.seed == task.seed:
            self.first.model = model
        return model

    def but(self, **changes: Any) -> Estimator:
        return Estimator(clone(self.model).set_params(**changes))


def baselines(data: Data) -> dict[str, Contender]:
    is_one = isinstance(data, Graph)
    found: dict[str, Contender] = {"majority class": majority}
    found["degree alone" if is_one else "size alone"] = size_alone
    if fit_encoder(side_by_side(data)[0].features) is not None:
        found["attributes alone"] = attributes_alone
    if is_one:
        found["label spreading"] = label_spreading
    return found | {"GCN": gcn}


def majority(task: Task) -> np.ndarray:
    shares = np.bincount(task.train, minlength=task.n_classes) / len(task.train)
    return np.tile(shares, (len(task.data.ids), 1))


def size_alone(task: Task) -> np.ndarray:
    """A small tree on a node's degree, or on a graph's numbers of nodes and edges."""
    union, offsets = side_by_side(task.data)
    sizes = np.diff(union.symmetrised.indptr)[:, None]
    if isinstance(task.data, GraphSet):
        sizes = np.column_stack([np.diff(offsets), np.diff(union.symmetrised.indptr[offsets])])
    return _fitted(DecisionTreeClassifier(max_leaf_nodes=max(8, 2 * task.n_classes)), sizes, task)


def attributes_alone(task: Task) -> np.ndarray:
    """A random forest on a node's attributes, or on their means over a graph."""
    features = _means(task.data) @ _node_inputs(side_by_side(task.data)[0])
    leaf = 1 if sparse.issparse(features) else int(np.clip(len(task.train) // 50, 1, 5))
    forest = RandomForestClassifier(200, min_samples_leaf=leaf, n_jobs=thread_count(task.n_jobs))
    return _fitted(forest, features, task)


def _fitted(model: Any, features: Any, task: Task) -> np.ndarray:
    if sparse.issparse(features):
        features = sparse.csr_array(
            (features.data, features.indices.astype(np.int32), features.indptr.astype(np.int32)),
            features.shape,
        )
    model.set_params(random_state=task.seed).fit(features[task.train.index], task.train)
    return task.widened(
        model.predict_proba(features).round(12), model.classes_
    )  # threads sum in any order


def label_spreading(task: Task) -> np.ndarray:
    """Training labels diffused along the edges; where none arrives, the classes' shares."""
    seeds = torch.zeros(len(task.data.ids), task.n_classes, dtype=torch.float32)
    seeds[task.train.index.tolist(), task.train.tolist()] = 1
    series = TruncatedSeries(GeneralisedLaplacian(side_by_side(task.data)[0].symmetrised), 0.9, 40)
    with torch_limits(thread_count(task.n_jobs)):
        spread = series(seeds).double().numpy() + 1e-30 * majority(task)
    return spread / spread.sum(axis=1, keepdims=True)


def gcn(task: Task) -> np.ndarray:
    """Two graph convolutions on attributes, or else flow statistics; a graph takes the mean."""
    union, device = side_by_side(task.data)[0], device_named(task.device)
    inputs, means = _node_inputs(union), _means(task.data)
    edges = GeneralisedLaplacian(union.symmetrised).edges.to_scipy()
    labelled = np.append(task.train.index, task.validation.index).astype(np.int64)
    truth, checked_truth = (
        torch.tensor(part.to_numpy(np.int64), device=device)
        for part in (task.train, task.validation)
    )

    def scorer(rows: Any) -> Callable[[nn.Module], Tensor]:
        """Other graphs of a set cannot reach these rows, so their nodes are left out."""
        nodes = means[rows].indices if isinstance(task.data, GraphSet) else slice(None)
        own = (SparseMatrix if sparse.issparse(inputs) else torch.tensor)(inputs[nodes]).to(device)
        parts = edges[nodes][:, nodes], means[rows][:, nodes]
        laplacian, pool = (SparseMatrix(part).to(device) for part in parts)
        return lambda network: pool(network(own, laplacian))

    with torch_settings(device, task.n_jobs, union.n_nodes, task.seed):
        input_dropout = 0.5 if sparse.issparse(inputs) else 0.0
        network = TRINetwork(inputs.shape[1], task.n_classes, input_dropout=input_dropout).to(
            device
        )
        scores = scorer(labelled)

        def losses() -> Iterator[Tensor]:
            yield functional.cross_entropy(scores(network)[: len(truth)], truth)

        def validate() -> tuple[float, Tensor]:
            return calibrate(scores(network)[len(truth) :], checked_truth)

        def validation_loss(_: nn.Module) -> float | None:
            return float(validate()[1].mean()) if len(checked_truth) else None

        train(network, losses, validation_loss, GCN_SCHEDULE)
        with torch.no_grad():
            return probabilities(scorer(slice(None))(network), validate()[0])


def _node_inputs(graph: Graph) -> Any:
    if (encoder := fit_encoder(graph.features)) is not None:
        return encoder(graph.features)
    flows = flow_statistics(graph)
    return np.hstack([TableEncoder.fit(flows)(flows), np.ones((graph.n_nodes, 1), np.float32)])


def _means(data: Data) -> sparse.csr_array:
    """(rows, nodes) averages each graph's nodes; for one graph, it leaves the nodes as they are."""
    offsets = data.offsets if isinstance(data, GraphSet) else np.arange(data.n_nodes + 1)
    sizes = np.diff(offsets)
    return sparse.csr_array((np.repeat(1 / sizes, sizes), np.arange(offsets[-1]), offsets))
