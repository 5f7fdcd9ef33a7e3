"""The one training loop, and the conditions that it runs under."""

import copy
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import time
from typing import Any, Self

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn
from torch.optim.adam import adam

from graphshape.nn.dropout import generators
from graphshape.nn.sparse import SparseMatrix
from graphshape.runtime.parallel import stop_if_asked, thread_count
from graphshape.runtime.torch_state import torch_limits

ROWS_PER_THREAD = 3000


@dataclass(frozen=True)
class Schedule:
    """Train for at most `epochs`; stop after `patience` without a better validation loss."""

    epochs: int
    patience: int
    learning_rate: float
    weight_decay: float
    check_every: int = 1
    averaged_steps: int = 1  # the weights validated and kept are a moving mean over this many steps
    deadline: float = np.inf  # as `time.time` counts; the epoch that passes it is the last

    def unvalidated(self) -> Self:
        """With nothing to stop by, a fifth of the epochs is nearer to the usual best than all."""
        return replace(self, epochs=-(-self.epochs // 5))


class _Adam:
    """torch's own update. Its optimiser class would load the compiler, which takes a second."""

    def __init__(self, parameters: list[Any], schedule: Schedule) -> None:
        self.parameters, self.schedule = parameters, schedule
        self.means, self.squares = ([torch.zeros_like(p) for p in parameters] for _ in range(2))
        self.steps = [p.new_zeros(()) for p in parameters]

    def step(self, loss: Tensor) -> None:
        gradients = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        state = self.parameters, [g.contiguous() for g in gradients], self.means, self.squares
        with torch.no_grad():
            adam(
                *state,
                [],
                self.steps,
                lr=self.schedule.learning_rate,
                weight_decay=self.schedule.weight_decay,
                beta1=0.9,
                beta2=0.999,
                eps=1e-8,
                fused=True,
                amsgrad=False,
                maximize=False,
            )


def train(
    network: nn.Module,
    losses: Callable[[], Iterable[Tensor]],
    validation_loss: Callable[[nn.Module], float | None],
    schedule: Schedule,
) -> int:
    """Leave the network at its best epoch, in evaluation mode, and return that epoch.

    `losses` yields one epoch's losses; a step follows each. Where `validation_loss` gives `None`,
    the last epoch counts as best.
    """
    optimiser = _Adam(list(network.parameters()), schedule)
    averaged = copy.deepcopy(network) if schedule.averaged_steps > 1 else network
    pairs = [
        (mean.data, current.data)
        for mean, current in zip(averaged.parameters(), network.parameters(), strict=True)
    ]
    best_loss, best_epoch, best_state, steps = None, 0, network.state_dict(), 0
    for epoch in range(1, schedule.epochs + 1):
        network.train()
        for loss in losses():
            stop_if_asked()
            optimiser.step(loss)
            steps += 1
            for mean, current in pairs if averaged is not network else ():
                mean.lerp_(current, 1 / min(1 + steps / 4, schedule.averaged_steps))
        is_late = time() > schedule.deadline
        if epoch % schedule.check_every and epoch < schedule.epochs and not is_late:
            continue
        with torch.no_grad():
            latest = validation_loss(averaged.eval())
        if latest is None or best_loss is None or latest < best_loss:
            best_loss, best_epoch, best_state = latest, epoch, copy.deepcopy(averaged.state_dict())
        if is_late or epoch - best_epoch >= max(schedule.patience, 1):
            break
    network.eval().load_state_dict(best_state)
    return best_epoch


def loss_targets(
    codes: np.ndarray, weights: np.ndarray | None, n_classes: int, device: str
) -> Tensor:
    """Return targets for `cross_entropy`: class numbers, or one-hot rows times their weights."""
    if weights is None:
        return torch.tensor(codes, device=device)
    return torch.tensor(
        np.eye(n_classes)[codes] * weights[:, None], dtype=torch.float32, device=device
    )


def as_input(features: Any, device: str) -> Tensor | SparseMatrix:
    """Return a dense or sparse float32 matrix as a network's input on the device."""
    return (
        SparseMatrix(features).to(device)
        if sparse.issparse(features)
        else torch.from_numpy(features).to(device)
    )


@contextmanager
def torch_settings(device: str, rows: int, seed: int = 0) -> Iterator[None]:
    """Seed our draws and bound torch's threads, then give the caller's settings back.

    `rows` is the size of one step. Threads gain nothing on small steps, and slow them many times
    over when another program holds a core.
    """
    places = {torch.device("cpu"), torch.device(device)}
    token = generators.set({p.type: torch.Generator(p).manual_seed(seed) for p in places})
    try:
        with torch_limits(min(thread_count(None), 1 + rows // ROWS_PER_THREAD)):
            yield
    finally:
        generators.reset(token)
