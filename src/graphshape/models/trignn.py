"""The TRI-GNN estimator."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from sklearn.utils import check_random_state
from torch import nn

from graphshape.features.encoding import WordEncoder
from graphshape.features.nodes import NodeDescriber
from graphshape.features.relations import Relations, ShapeRule, relations_of
from graphshape.graph import Graph
from graphshape.models.base import NodeEstimator
from graphshape.models.folds import Fold, Targets, combine, plan_targets
from graphshape.models.tri_inputs import Choice, NodeInputs, Spreading
from graphshape.models.tri_search import FoldSearch
from graphshape.nn import TRINetwork
from graphshape.nn.calibration import probabilities
from graphshape.nn.training import Schedule, device_named, torch_settings
from graphshape.reuse import reusing
from graphshape.runtime.errors import check_between, check_choice, check_count
from graphshape.runtime.parallel import bounded, map_jobs
from graphshape.runtime.progress import note, step
from graphshape.topology import sampled_distances
from graphshape.topology.attributes import METRICS
from graphshape.topology.filtrations import FILTRATIONS
from graphshape.topology.planning import plan_reach


@dataclass(frozen=True)
class Member:
    """One fold's network, on the CPU, with the settings that it was trained under."""

    choice: Choice
    rule: ShapeRule
    network: nn.Module
    score_factor: float


class TRIGNN(NodeEstimator):
    """Labels nodes from their attributes and the shape of their neighbourhoods.

    After Chen, Coskunuzer and Gel, "Topological Relational Learning on Graphs" (2021).
    `structure`, `mu`, `add`, `shape_weight`, `drop` and `alpha` each take a value, a list of
    candidates for validation to choose from, or "auto" for the usual candidates.
    `TRIGNN.literal()` is the paper's form.

    Args:
        filtration, metric, dimension: of the diagrams that TIMR and STAN compare, as in
            `topology.ego_diagrams`. "degree" and "attribute" are the paper's two variants.
        order: of the Wasserstein distance.
        hops, max_size: the neighbourhoods' radius and most nodes. With `max_size="auto"` their
            cost is estimated and bounded; with `None` nothing is cut short.
        structure: whether flow statistics and shape vectors join the attributes.
        add, drop: quantiles of distance under which TIMR adds an edge and over which it drops
            one; `None` for none.
        shape_weight: how many edges a node's added ones together count for; `None` gives each
            weight 1.
        alpha, iterations: STAN's weight and repeats; 0 leaves it out.
        stan_reads: the neighbours' "features", or their "diagrams": the STN of the ablation.
        sigma, rho: the generalised Laplacian's exponents.
        mu, depth: the series runs to the power ceil(depth * mu); 0 leaves it out.
        propagate: where the series acts: in "every" layer, only the "first", or only the "last".
            "auto" takes the last for wide, sparse features and else the first.
        layers, hidden, branches: the network's depth, a branch's width, and their number.
        consistency: weight of a loss that keeps unlabelled nodes' predictions steady under
            dropout. It applies unless propagation is absent or only in the first layer.
        folds: without `validation`, this many networks each leave out a share of the labels.

    Attributes:
        classes_: the labels, in the order of `predict_proba`'s columns.
        choices_: the settings that each fold chose.
        reach_: the hops and the cap on size used to describe nodes.
        probabilities_: (n, classes) on the fitted graph.
        out_of_fold_: the same, but a labelled node's come from the network that never saw its
            label. Those rows are NaN if no network qualifies.

    >>> from graphshape.datasets import payment_network
    >>> network = payment_network(300, seed=0)
    >>> graph = Graph.from_edges(network.payments)
    >>> model = TRIGNN(random_state=0).fit(graph, network.roles[::2])
    >>> model.score(graph, network.roles[1::2]) > 0.8
    True
    """

    def __init__(
        self,
        filtration: Any = "degree",
        hops: Any = "auto",
        *,
        max_size: Any = "auto",
        dimension: int = 0,
        metric: str = "auto",
        order: float = 1,
        structure: Any = "auto",
        add: Any = "auto",
        drop: Any = "auto",
        shape_weight: Any = "auto",
        alpha: Any = "auto",
        iterations: int = 1,
        stan_reads: str = "features",
        sigma: Any = "auto",
        rho: float = 1.0,
        mu: Any = "auto",
        depth: float = 11,
        propagate: str = "auto",
        layers: int = 2,
        hidden: int = 32,
        branches: int = 2,
        dropout: float = 0.5,
        consistency: float = 1.0,
        epochs: int = 500,
        patience: int = 50,
        learning_rate: float = 0.01,
        weight_decay: float = 1.5e-3,
        folds: int = 5,
        random_state: Any = None,
        n_jobs: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.filtration = filtration
        self.hops = hops
        self.max_size = max_size
        self.dimension = dimension
        self.metric = metric
        self.order = order
        self.structure = structure
        self.add = add
        self.drop = drop
        self.shape_weight = shape_weight
        self.alpha = alpha
        self.iterations = iterations
        self.stan_reads = stan_reads
        self.sigma = sigma
        self.rho = rho
        self.mu = mu
        self.depth = depth
        self.propagate = propagate
        self.layers = layers
        self.hidden = hidden
        self.branches = branches
        self.dropout = dropout
        self.consistency = consistency
        self.epochs = epochs
        self.patience = patience
        self.learning_rate = learning_rate
        self.weight_decay = weight_decay
        self.folds = folds
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.device = device

    @classmethod
    def literal(cls, **changes: Any) -> Self:
        """The paper's form: rewiring and STAN always on, with nothing cut short or chosen."""
        paper: dict[str, Any] = {
            **{"hops": 2, "max_size": None, "structure": False, "consistency": 0.0},
            **{"add": 0.05, "drop": 0.95, "shape_weight": None, "alpha": 0.3},
            **{"sigma": 0.5, "mu": 0.6, "depth": 5, "propagate": "every"},
            **{"branches": 5, "dropout": 0.75, "weight_decay": 5e-4},
        }
        return cls(**paper | changes)

    def learn(self, graph: Graph, known: pd.Series, checked: pd.Series | None) -> None:
        self._check()
        device, random = device_named(self.device), check_random_state(self.random_state)
        targets = plan_targets(known, checked, graph.n_nodes, self.folds, random)
        self.classes_ = targets.classes

        step("Estimating the cost of neighbourhoods")
        self.reach_ = plan_reach(graph, self.hops, self.max_size)
        note(f"Shape comes from {self.reach_}.")
        self.describer_ = NodeDescriber.fit(graph, self.reach_)
        self.spreading_ = self._spreading()
        labelled = np.flatnonzero(targets.codes >= 0)
        inputs = NodeInputs(graph, labelled, self.describer_, self.spreading_, device)
        if True in self._candidates()["structure"]:
            inputs.features(structure=True)  # fits the describer here, and not in some fold's copy
        jobs = [(fold, random.randint(2**31)) for fold in targets.folds]
        step(f"Training {len(jobs)} network{'s' * (len(jobs) > 1)}")
        with reusing():
            shared = self, inputs, targets
            self.members_ = map_jobs(TRIGNN._fit_fold, jobs, self.n_jobs, graph.n_nodes, shared)
            is_own = self._rule().reads_labels(graph)
            rules = [member.rule if is_own else self._rule() for member in self.members_]
            relations = [relations_of(graph, rule, None) for rule in rules]
        self.choices_ = [asdict(self.reach_) | asdict(member.choice) for member in self.members_]

        each = self._probabilities(inputs.widened(), relations)
        self.fingerprint_, self.probabilities_ = graph.fingerprint, np.mean(each, axis=0)
        self.out_of_fold_ = combine(targets.folds, each)

    def _fit_fold(self, inputs: NodeInputs, targets: Targets, job: tuple[Fold, int]) -> Member:
        (fold, seed), graph = job, inputs.graph
        seen = pd.Series(targets.codes[fold.train], index=fold.train)
        relations = relations_of(graph, self._rule(), seen)
        rows = len(inputs.rows) if self.spreading_.propagate == "first" else graph.n_nodes
        schedule = Schedule(self.epochs, self.patience, self.learning_rate, self.weight_decay, 5)
        search = FoldSearch(
            inputs, relations, fold, targets.codes, self._network, schedule, self.consistency
        )
        with torch_settings(inputs.device, self.n_jobs, rows, seed):
            best = search.best(self._candidates())
        return Member(best.choice, relations.rule, best.network.cpu(), best.score_factor)

    def infer(self, graph: Graph, known: np.ndarray) -> np.ndarray:
        if self.remembers(graph):
            return self.probabilities_.copy()
        return np.mean(self._probabilities(*self.inputs_for(graph)), axis=0)

    def inputs_for(self, graph: Graph) -> tuple[NodeInputs, list[Relations]]:
        """The graph made ready, and each network's relations in it."""
        rows, device = np.arange(graph.n_nodes), device_named(self.device)
        inputs = NodeInputs(graph, rows, self.describer_, self.spreading_, device)
        with reusing():
            return inputs, [relations_of(graph, m.rule, None) for m in self.members_]

    def sample_distances(self, graph: Graph) -> np.ndarray:
        """The distances between random pairs of nodes that `add` and `drop` are quantiles of."""
        with bounded(self.n_jobs):
            return sampled_distances(relations_of(graph, self._rule(), None).diagrams, self.order)

    def _probabilities(self, inputs: NodeInputs, relations: list[Relations]) -> list[np.ndarray]:
        step("Predicting")
        each = []
        with torch_settings(inputs.device, self.n_jobs, len(inputs.rows)), torch.no_grad():
            for member, related in zip(self.members_, relations, strict=True):
                batch = inputs.batch(member.choice, related, inputs.rows)
                scores = batch.scores(member.network.to(inputs.device))
                each.append(probabilities(scores, member.score_factor))
                member.network.cpu()
        return each

    @property
    def _has_words(self) -> bool:
        return isinstance(self.describer_.attribute_encoder, WordEncoder)

    def _rule(self) -> ShapeRule:
        reach = self.hops, self.max_size, self.max_size is not None
        return ShapeRule(self.filtration, self.metric, self.dimension, self.order, *reach)

    def _spreading(self) -> Spreading:
        propagate, sigma = self.propagate, self.sigma
        if propagate == "auto":
            propagate = "last" if self._has_words else "first"
        if sigma == "auto":  # a plain mean keeps hubs' inputs on the scale of other nodes'
            sigma = 1.0 if propagate == "first" else 0.5
        return Spreading(propagate, sigma, self.rho, self.depth, self.iterations, self.stan_reads)

    def _candidates(self) -> dict[str, list[Any]]:
        usual: dict[str, list[Any]] = {
            "structure": [False, True] if self._has_words else [True, False],
            "mu": [0.9, 0.0] if self._has_words else [0.0, 0.9],
            "add": [None, 0.01],
            "shape_weight": [0.5, 10.0],
            "drop": [None, 0.9],
            "alpha": [0.0, 0.3],
        }
        candidates = {name: _listed(getattr(self, name), usual[name]) for name in usual}
        if self.describer_.attribute_encoder is None:
            candidates["structure"] = [True]
        return candidates

    def _network(self, inputs: int) -> TRINetwork:
        # One of a few dozen named columns says far more than one word in a thousand.
        input_dropout = self.dropout if self._has_words else self.dropout / 5
        every_layer = self.spreading_.propagate == "every"
        sizes = len(self.classes_), self.hidden, self.layers, self.branches
        return TRINetwork(inputs, *sizes, self.dropout, input_dropout, every_layer)

    def _check(self) -> None:
        if isinstance(self.filtration, str):
            check_choice("filtration", self.filtration, FILTRATIONS)
        check_choice("stan_reads", self.stan_reads, ("features", "diagrams"))
        check_choice("metric", self.metric, METRICS)
        check_choice("propagate", self.propagate, ("auto", "every", "first", "last"))
        for name in ("layers", "hidden", "branches", "epochs", "patience"):
            check_count(name, getattr(self, name), 1)
        for name in ("dimension", "iterations"):
            check_count(name, getattr(self, name), 0)
        shares = ("add", "drop", "mu", "sigma", "dropout")
        sizes = ("alpha", "rho", "depth", "consistency", "learning_rate", "weight_decay")
        for name in (*shares, *sizes, "shape_weight"):
            for value in _listed(getattr(self, name), []):
                if value is not None or name not in ("add", "drop", "shape_weight"):
                    check_between(name, value, 0, 1 if name in shares else np.inf)


def _listed(setting: Any, usual: list[Any]) -> list[Any]:
    if isinstance(setting, list | tuple):
        return list(setting)
    return usual if setting == "auto" else [setting]
