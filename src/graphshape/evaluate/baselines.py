"""The simpler methods that a model must beat. Each gives (rows, classes) for all rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from graphshape.evaluate.contenders import Baseline
from graphshape.features import FeatureStore
from graphshape.features.adjacency import Diffusion, normalised_adjacency
from graphshape.features.attributes import attribute_encoder, encoded_attributes
from graphshape.features.encoding import TableEncoder
from graphshape.features.flows import node_flows
from graphshape.learners.base import TrainingSet, one_hot
from graphshape.runtime.parallel import thread_count


def baselines(store: FeatureStore) -> dict[str, Baseline]:
    """Return, by name, the baselines that suit the data."""
    methods: dict[str, Callable[[FeatureStore, TrainingSet], np.ndarray]]
    if store.task.is_sequential:  # the others would read a row's future
        methods = {"majority class": majority, "amount alone": size_alone}
        methods |= {} if store.task.row_columns is None else {"own columns alone": own_columns}
        return {name: Baseline(method) for name, method in methods.items()}
    rows_are_nodes = store.task.rows_are_nodes
    methods = {
        "majority class": majority,
        "degree alone" if rows_are_nodes else "size alone": size_alone,
    }
    if attribute_encoder(store) is not None:
        methods["attributes alone"] = attributes_alone
    if rows_are_nodes:
        methods["label spreading"] = label_spreading
    return {name: Baseline(method) for name, method in (methods | {"GCN": gcn}).items()}


def majority(store: FeatureStore, training: TrainingSet) -> np.ndarray:
    shares = np.bincount(training.codes, minlength=training.n_classes) / len(training.codes)
    return np.tile(shares, (training.n_rows, 1))


def size_alone(store: FeatureStore, training: TrainingSet) -> np.ndarray:
    """A small tree on a node's degree, or on a graph's numbers of nodes and edges."""
    tree = DecisionTreeClassifier(max_leaf_nodes=max(8, 2 * training.n_classes))
    return _fit_and_predict(tree, store.task.sizes().to_numpy(), training)


def attributes_alone(store: FeatureStore, training: TrainingSet) -> np.ndarray:
    """A random forest on a node's attributes, or on their means over a graph."""
    features = _pooling(store) @ _node_inputs(store)
    leaf = 1 if sparse.issparse(features) else int(np.clip(len(training.codes) // 50, 1, 5))
    forest = RandomForestClassifier(200, min_samples_leaf=leaf, n_jobs=thread_count(None))
    return _fit_and_predict(forest, features, training)


def own_columns(store: FeatureStore, training: TrainingSet) -> np.ndarray:
    """A random forest on a transfer's amount and other columns."""
    table = pd.concat([store.task.sizes(), store.task.row_columns], axis=1, ignore_index=True)
    forest = RandomForestClassifier(100, min_samples_leaf=5, n_jobs=thread_count(None))
    encoder = TableEncoder.fit(table.iloc[training.rows])
    return _fit_and_predict(forest, encoder(table), training.at_most(100_000))


def label_spreading(store: FeatureStore, training: TrainingSet) -> np.ndarray:
    """Training labels diffused along the edges; where none arrives, the classes' shares."""
    labels = one_hot(training.known, training.n_classes)
    spread = Diffusion(steps=36)(normalised_adjacency(store), labels) + 1e-30 * majority(
        store, training
    )
    return spread / spread.sum(axis=1, keepdims=True)


def gcn(store: FeatureStore, training: TrainingSet) -> np.ndarray:
    """Two graph convolutions on attributes, or else flow statistics; a graph takes the mean."""
    from graphshape.nn.gcn import fit_gcn

    matrices = _node_inputs(store), normalised_adjacency(store), _pooling(store)
    labels = training.train, training.validation, training.n_classes
    return fit_gcn(*matrices, *labels, training.seed, store.device)


def _fit_and_predict(model: Any, features: Any, training: TrainingSet) -> np.ndarray:
    if sparse.issparse(features):  # scikit-learn's trees take 32-bit indices only
        indices = features.indices.astype(np.int32), features.indptr.astype(np.int32)
        features = sparse.csr_array((features.data, *indices), features.shape)
    model.set_params(random_state=training.seed).fit(features[training.rows], training.codes)
    probabilities = model.predict_proba(features).round(12)  # threads sum in any order
    return training.all_classes(probabilities, model.classes_)


def _node_inputs(store: FeatureStore) -> Any:
    if (encoder := attribute_encoder(store)) is not None:
        return encoded_attributes(store, encoder)
    flows = node_flows(store)
    return np.hstack([TableEncoder.fit(flows)(flows), np.ones((len(flows), 1), np.float32)])


def _pooling(store: FeatureStore) -> sparse.csr_array:
    """Return the (rows, nodes) matrix that averages each row's nodes."""
    members, sizes = store.task.members, np.diff(store.task.members.indptr)
    return sparse.csr_array(
        (np.repeat(1 / sizes, sizes), members.indices, members.indptr), members.shape
    )
