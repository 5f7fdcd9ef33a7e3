"""Training TRI networks, and letting the validation labels choose among them."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from time import time
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from graphshape.features import FeatureStore
from graphshape.features.channels import BY_SHAPE, channel_matrix
from graphshape.features.node_inputs import Choice, TRIInputs
from graphshape.nn.calibration import calibrate
from graphshape.nn.consistency import consistency_loss, sharpened
from graphshape.nn.message_training import MessageTraining
from graphshape.nn.messages import MessageNetwork
from graphshape.nn.training import Schedule, loss_targets, torch_settings, train
from graphshape.nn.tri import TRINetwork
from graphshape.nn.tri_batches import batch_of

TRIAL_PATIENCE = 10
MU_FOR_REWIRING = 0.3  # rewiring acts through the series, so a trial of it needs one
GROWTH = {"layers": (2, 4), "hidden": (2, 4)}  # the multiples that a search of sizes tries
AVERAGED_STEPS, USUAL_WIDTH = 10, 64  # a wider message network learns more slowly


class Sizes(NamedTuple):
    """The arguments of `TRINetwork` from its third to its seventh."""

    hidden: int
    layers: int
    branches: int
    dropout: float
    input_dropout: float


@dataclass(frozen=True)
class Trained:
    """A network with its inputs, and its log loss on each validation label."""

    inputs: TRIInputs
    sizes: Sizes
    network: nn.Module
    epochs: int
    inverse_temperature: float
    losses: Tensor

    def beats(self, other: Trained, standard_errors: float) -> bool:
        gains = other.losses - self.losses
        return len(gains) > 1 and bool(
            gains.mean() > standard_errors * gains.std() / len(gains) ** 0.5
        )


@dataclass(frozen=True)
class SettingsSearch:
    """A greedy search. After the schedule's deadline it starts no further network.

    Attributes:
        labels, validation: class numbers by position.
        weights: of the rows of `labels`, or `None`.
        labelled: the sorted positions of these and of any other folds' rows.
        most_nodes, reads_labels: for a `MessageTraining`, and for its network.
    """

    store: FeatureStore
    labels: pd.Series
    weights: np.ndarray | None
    validation: pd.Series
    labelled: np.ndarray
    n_classes: int
    schedule: Schedule
    consistency: float
    most_nodes: int
    reads_labels: bool
    seed: int

    def run(self, inputs: TRIInputs, sizes: Sizes, candidates: dict[str, list[Any]]) -> Trained:
        """Move each setting from its first candidate, which is in `inputs`, only for a clear gain.

        A node's features and how far they propagate are tried from scratch. Values for TIMR and
        STAN are then tried one by one on the best network so far.
        """
        first, best = inputs.choice, self._train(inputs, sizes)
        for structure, mu in list(product(candidates["structure"], candidates["mu"]))[1:]:
            choice = replace(first, structure=structure, mu=mu)
            if self._worth_trying(choice, best.inputs):
                best = self._better(best, replace(inputs, choice=choice), sizes)
        for names in (("drop",), ("add", "shape_weight"), ("alpha",)):
            for values in list(product(*(candidates[name] for name in names)))[1:]:
                if values[0] is None and getattr(best.inputs.choice, names[0]) is None:
                    continue
                choice = replace(best.inputs.choice, **dict(zip(names, values, strict=True)))
                if names != ("alpha",) and choice.mu == 0 and len(candidates["mu"]) > 1:
                    choice = replace(choice, mu=MU_FOR_REWIRING)
                best = self._better(best, replace(inputs, choice=choice), sizes, is_warm=True)
        return best

    def grown(self, best: Trained) -> Trained:
        """Try deeper networks for as long as they gain, and then wider ones."""
        usual = best.sizes._asdict()
        for name, multiples in GROWTH.items():
            for multiple in multiples:
                sizes = best.sizes._replace(**{name: usual[name] * multiple})
                if (best := self._better(best, best.inputs, sizes)).sizes != sizes:
                    break
        return best

    @property
    def may_go_on(self) -> bool:
        return not self.validation.empty and time() < self.schedule.deadline

    def _better(
        self, best: Trained, inputs: TRIInputs, sizes: Sizes, is_warm: bool = False
    ) -> Trained:
        if not self.may_go_on:
            return best
        trial = self._train(inputs, sizes, best if is_warm else None)
        return trial if trial.beats(best, 2.0 if is_warm else 0.5) else best

    def _worth_trying(self, choice: Choice, best: TRIInputs) -> bool:
        """Training on the whole graph is expensive, so only the best features so far get that."""
        is_cheap = choice.mu == 0 or best.settings.propagate == "first"
        return is_cheap or choice.structure == best.choice.structure

    def _train(self, inputs: TRIInputs, sizes: Sizes, start: Trained | None = None) -> Trained:
        step_size = {"first": len(self.labelled), "messages": self.most_nodes}
        rows = min(step_size.get(inputs.settings.propagate, np.inf), len(self.store.task.ids))
        with torch_settings(self.store.device, int(rows), self.seed):
            if inputs.settings.propagate == "messages":
                return self._train_messages(inputs, sizes)
            return self._train_series(inputs, sizes, start)

    def _train_messages(self, inputs: TRIInputs, sizes: Sizes) -> Trained:
        store, names = self.store, inputs.channels.names
        features = inputs.encoder.transform(store, inputs.choice.structure)
        network = MessageNetwork(
            features.shape[1],
            self.n_classes,
            sizes.hidden * sizes.branches,
            sizes.layers,
            len(names),
            sum(name in BY_SHAPE for name in names),
            sizes.dropout,
            sizes.input_dropout,
            self.reads_labels,
        ).to(store.device)
        channels = channel_matrix(store, inputs.channels, inputs.rule)
        labels = self.labels, self.weights, self.validation
        training = MessageTraining(
            features, channels, *labels, self.most_nodes, store.device, self.seed
        )
        rate = self.schedule.learning_rate * min(1, USUAL_WIDTH / (sizes.hidden * sizes.branches))
        schedule = replace(self.schedule, learning_rate=rate, averaged_steps=AVERAGED_STEPS)
        return Trained(inputs, sizes, network, *training.run(network, schedule))

    def _train_series(self, inputs: TRIInputs, sizes: Sizes, start: Trained | None) -> Trained:
        batch, validation_batch = (
            batch_of(self.store, inputs, part.index.to_numpy(), self.labelled)
            for part in (self.labels, self.validation)
        )
        truth = loss_targets(
            self.labels.to_numpy(), self.weights, self.n_classes, self.store.device
        )
        validation_truth = torch.tensor(self.validation.to_numpy(), device=self.store.device)
        schedule = self.schedule
        network: nn.Module
        if start is None:
            network = TRINetwork(
                *(batch.features.shape[1], self.n_classes, *sizes),
                every_layer=inputs.settings.propagate == "every",
                channels=len(inputs.channels.names),
            ).to(self.store.device)
        else:
            network = copy.deepcopy(start.network)
            schedule = replace(schedule, patience=min(schedule.patience, TRIAL_PATIENCE))
        if not len(validation_truth):
            schedule = schedule.unvalidated()
        # Where all nodes are scored anyway, unlabelled ones learn to keep their own best guess.
        uses_guesses = self.consistency > 0 and batch.rows is not None
        guesses: Tensor | None = None
        epoch = 0 if start is None else start.epochs

        def losses() -> Iterator[Tensor]:
            nonlocal epoch
            epoch += 1
            logits = batch.all_logits(network)
            loss = functional.cross_entropy(batch.pick(logits), truth)
            if guesses is not None:
                loss = loss + self.consistency * consistency_loss(logits, guesses, epoch)
            yield loss

        def validate() -> tuple[float, Tensor]:
            nonlocal guesses
            logits = validation_batch.all_logits(network)
            if uses_guesses:
                guesses = sharpened(logits)
            return calibrate(validation_batch.pick(logits), validation_truth)

        def validation_loss(_: nn.Module) -> float | None:
            row_losses = validate()[1]
            return float(row_losses.mean()) if len(row_losses) else None

        if start is not None:
            with torch.no_grad():
                validate()
        epochs = epoch + train(network, losses, validation_loss, schedule)
        with torch.no_grad():
            return Trained(inputs, sizes, network, epochs, *validate())
