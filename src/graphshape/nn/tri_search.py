"""Training a TRI network, and letting its validation labels choose the settings."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from graphshape.features import FeatureStore
from graphshape.features.node_inputs import Choice, TRIInputs
from graphshape.nn.calibration import calibrate
from graphshape.nn.consistency import consistency_loss, sharpened
from graphshape.nn.saved import network_state
from graphshape.nn.training import Schedule, loss_targets, torch_settings, train
from graphshape.nn.tri import TRINetwork
from graphshape.nn.tri_batches import Batch, batch_of
from graphshape.runtime.state import State

TRIAL_PATIENCE = 10
MU_FOR_REWIRING = 0.3  # rewiring acts through the series, so a trial of it needs one


@dataclass(frozen=True)
class _Trained:
    choice: Choice
    network: nn.Module
    epochs: int
    inverse_temperature: float
    losses: Tensor  # on the validation labels

    def beats(self, other: _Trained, standard_errors: float) -> bool:
        gains = other.losses - self.losses
        return len(gains) > 1 and bool(
            gains.mean() > standard_errors * gains.std() / len(gains) ** 0.5
        )


@dataclass(frozen=True)
class SettingsSearch:
    """A greedy search, which starts at the choice in `inputs`.

    Attributes:
        labels, validation: class numbers by position.
        weights: of the rows of `labels`, or `None`.
        labelled: the sorted positions of these and of any other folds' rows.
        arguments: those of `TRINetwork` after its first.
    """

    store: FeatureStore
    inputs: TRIInputs
    labels: pd.Series
    weights: np.ndarray | None
    validation: pd.Series
    labelled: np.ndarray
    arguments: tuple[Any, ...]
    schedule: Schedule
    consistency: float

    def run(self, candidates: dict[str, list[Any]], seed: int) -> tuple[TRIInputs, State, float]:
        """Return the best inputs, the network trained on them, and its inverse temperature."""
        reads_labelled_only = self.inputs.settings.propagate == "first"
        step_size = len(self.labelled if reads_labelled_only else self.store.task.ids)
        with torch_settings(self.store.device, step_size, seed):
            best = self._best(candidates)
            inputs = replace(self.inputs, choice=best.choice)
            return inputs, network_state(best.network), best.inverse_temperature

    def _best(self, candidates: dict[str, list[Any]]) -> _Trained:
        """Move each setting from its first candidate only for a clear gain.

        A node's features and how far they propagate are tried from scratch. TIMR's edges and STAN
        are then tried one by one on the best network so far.
        """
        first = self.inputs.choice
        best = self._train(first)
        if self.validation.empty:
            return best
        for structure, mu in list(product(candidates["structure"], candidates["mu"]))[1:]:
            choice = replace(first, structure=structure, mu=mu)
            if self._worth_trying(choice, best.choice):
                trial = self._train(choice)
                best = trial if trial.beats(best, 0.5) else best
        for names in (("drop",), ("add", "shape_weight"), ("alpha",)):
            for values in list(product(*(candidates[name] for name in names)))[1:]:
                if values[0] is None and getattr(best.choice, names[0]) is None:
                    continue
                choice = replace(best.choice, **dict(zip(names, values, strict=True)))
                if names != ("alpha",) and choice.mu == 0 and len(candidates["mu"]) > 1:
                    choice = replace(choice, mu=MU_FOR_REWIRING)
                trial = self._train(choice, best)
                best = trial if trial.beats(best, 2.0) else best
        return best

    def _worth_trying(self, choice: Choice, best: Choice) -> bool:
        """Training on the whole graph is expensive, so only the best features so far get that."""
        is_cheap = choice.mu == 0 or self.inputs.settings.propagate == "first"
        return is_cheap or choice.structure == best.structure

    def _train(self, choice: Choice, start: _Trained | None = None) -> _Trained:
        batch, validation_batch = (
            self._batch(choice, part) for part in (self.labels, self.validation)
        )
        truth = loss_targets(
            self.labels.to_numpy(), self.weights, self.arguments[0], self.store.device
        )
        validation_truth = torch.tensor(self.validation.to_numpy(), device=self.store.device)
        schedule = self.schedule
        network: nn.Module
        if start is None:
            network = TRINetwork(batch.features.shape[1], *self.arguments).to(self.store.device)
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
            return _Trained(choice, network, epochs, *validate())

    def _batch(self, choice: Choice, labels: pd.Series) -> Batch:
        inputs, rows = replace(self.inputs, choice=choice), labels.index.to_numpy()
        return batch_of(self.store, inputs, rows, self.labelled)
