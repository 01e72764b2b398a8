"""Working on a block of rows at a time: in cache, on every core, and always to the same bits."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chalklab.parallel import map_blocks, one_blas_thread

BLOCK_NUMBERS = 2**17  # a megabyte, which stays in a core's cache


def block_rows(width: int, fewest: int = 64) -> int:
    """Return how many rows of `width` numbers to work on at a time."""
    return max(fewest, BLOCK_NUMBERS // width)


def sum_blocks(work: Callable[[slice], Any], rows: int, size: int) -> Any:
    """Return the sum of `work` over blocks of `size` rows, holding few results at a time."""

    def run(span: slice) -> Any:
        starts = range(span.start, span.stop, size)
        return sum(work(slice(start, min(start + size, span.stop))) for start in starts)

    blocks_per_task = max(2, math.ceil(rows / (16 * size)))
    return sum(map_blocks(run, rows, size * blocks_per_task))


def map_rows(work: Callable[[Any], NDArray[Any]], X: Any, width: int) -> NDArray[Any]:
    """Join work(block) over blocks of dense or sparse rows. It makes `width` numbers of a row."""
    size = 2 * block_rows(width + X.size // X.shape[0])
    with one_blas_thread():
        return np.concatenate(map_blocks(lambda rows: work(X[rows]), X.shape[0], size))
