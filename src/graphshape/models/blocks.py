"""Predicting for a large set of graphs a block at a time, so that memory stays bounded."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from graphshape.graph.graphset import NODES_PER_BLOCK
from graphshape.reuse import reusing
from graphshape.runtime.parallel import map_jobs
from graphshape.runtime.progress import within


def in_blocks(
    work: Callable[..., Any], send: tuple[Any, ...], blocks: list[np.ndarray], n_jobs: int | None
) -> list[Any]:
    """`work(*send, block)` for each of `GraphSet.blocks`."""
    if len(blocks) == 1:
        return [work(*send, blocks[0])]
    return map_jobs(partial(_forgetting, work), blocks, n_jobs, NODES_PER_BLOCK, send)


def _forgetting(work: Callable[..., Any], *arguments: Any) -> Any:
    """What is derived from one block is of no use for the next."""
    with reusing({}), within():
        return work(*arguments)
