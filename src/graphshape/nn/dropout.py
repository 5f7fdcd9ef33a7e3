"""Dropout that draws eight random bits per value, and the source of all randomness."""

from contextvars import ContextVar

import torch
from torch import Tensor

# Each fit has its own, by type of device, so that fits on several threads repeat exactly.
generators: ContextVar[dict[str, torch.Generator] | None] = ContextVar("generators", default=None)


def generator(device_type: str = "cpu") -> torch.Generator | None:
    """`None`, which means torch's own, outside `torch_settings`."""
    return (generators.get() or {}).get(device_type)


def dropout(values: Tensor, rate: float) -> Tensor:
    """As torch's dropout, with `rate` rounded to 256ths, and several times faster on a CPU."""
    if (drawn := survivors(values, rate)) is None:
        return values
    return values * drawn[0].to(values.dtype).mul_(drawn[1]).view(values.shape)


def survivors(values: Tensor, rate: float) -> tuple[Tensor, float] | None:
    """Return a byte per value that is 1 if it is kept, and their factor; `None` if all are."""
    dropped = min(round(256 * rate), 255)
    if dropped == 0:
        return None
    words = torch.empty(values.numel() // 8 + 1, dtype=torch.int64, device=values.device)
    draws = words.random_(-(2**63), None, generator=generator(values.device.type))
    draws = draws.view(torch.uint8)[: values.numel()]
    return (draws >= dropped).view(torch.uint8), 256 / (256 - dropped)
