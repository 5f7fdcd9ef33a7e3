"""Training one fold's TRI network, and letting its validation labels choose the settings."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from graphshape.features.relations import Relations
from graphshape.models.folds import Fold
from graphshape.models.tri_inputs import Batch, Choice, NodeInputs
from graphshape.nn.calibration import calibrate
from graphshape.nn.consistency import consistency_loss, sharpened
from graphshape.nn.training import Schedule, train

TRIAL_PATIENCE = 10
MU_FOR_REWIRING = 0.3  # rewiring acts through the series, so a trial of it needs one


@dataclass(frozen=True)
class Trained:
    choice: Choice
    network: nn.Module
    epochs: int
    score_factor: float
    losses: Tensor  # on the validation labels

    def beats(self, other: Trained, standard_errors: float) -> bool:
        gains = other.losses - self.losses
        return len(gains) > 1 and bool(
            gains.mean() > standard_errors * gains.std() / len(gains) ** 0.5
        )


@dataclass(frozen=True)
class FoldSearch:
    """`codes` is read only at the fold's training and validation rows."""

    inputs: NodeInputs
    relations: Relations
    fold: Fold
    codes: np.ndarray
    new_network: Callable[[int], nn.Module]
    schedule: Schedule
    consistency: float

    def best(self, candidates: dict[str, list[Any]]) -> Trained:
        """Each setting starts at its first candidate, and moves only for a clear gain.

        What describes a node and how far it spreads are tried from scratch. The shape edges and
        STAN are then tried one by one on the best network so far.
        """
        first = Choice(**{name: values[0] for name, values in candidates.items()})
        best = self._train(first)
        if not len(self.fold.validation):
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
        """Training on the whole graph is dear: not for a description that has not yet won."""
        is_cheap = choice.mu == 0 or self.inputs.spreading.propagate == "first"
        return is_cheap or choice.structure == best.structure

    def _train(self, choice: Choice, start: Trained | None = None) -> Trained:
        batch, truth = self._labelled(choice, self.fold.train)
        checked, checked_truth = self._labelled(choice, self.fold.validation)
        schedule = self.schedule
        if start is None:
            network = self.new_network(batch.features.shape[1]).to(self.inputs.device)
        else:
            network = copy.deepcopy(start.network)
            schedule = replace(schedule, patience=min(schedule.patience, TRIAL_PATIENCE))
        if not len(checked_truth):
            schedule = schedule.unvalidated()
        # Where all nodes are scored anyway, unlabelled ones learn to keep their own best guess.
        uses_guesses = self.consistency > 0 and batch.rows is not None
        guesses: Tensor | None = None
        epoch = 0 if start is None else start.epochs

        def losses() -> Iterator[Tensor]:
            nonlocal epoch
            epoch += 1
            scores = batch.all_scores(network)
            loss = functional.cross_entropy(batch.pick(scores), truth)
            if guesses is not None:
                loss = loss + self.consistency * consistency_loss(scores, guesses, epoch)
            yield loss

        def validate() -> tuple[float, Tensor]:
            nonlocal guesses
            scores = checked.all_scores(network)
            if uses_guesses:
                guesses = sharpened(scores)
            return calibrate(checked.pick(scores), checked_truth)

        def validation_loss(_: nn.Module) -> float | None:
            each = validate()[1]
            return float(each.mean()) if len(each) else None

        if start is not None:
            with torch.no_grad():
                validate()
        epochs = epoch + train(network, losses, validation_loss, schedule)
        with torch.no_grad():
            return Trained(choice, network, epochs, *validate())

    def _labelled(self, choice: Choice, rows: np.ndarray) -> tuple[Batch, Tensor]:
        truth = torch.as_tensor(self.codes[rows], device=self.inputs.device)
        return self.inputs.batch(choice, self.relations, rows), truth
