"""The additive model's design matrix, which for a large table is too large to hold."""

from collections.abc import Callable
from typing import Any

import numpy as np

from chalklab.arrays import Floats, Indices
from chalklab.models._solvers.blocks import sum_blocks
from chalklab.parallel import map_blocks

BLOCK_ROWS = 2_048
HELD_BYTES = 2**25  # a design up to this size is built once, and a larger one at each pass


class BlockedDesign:
    """The design matrix Z of shape (features, rows), made a block of rows at a time."""

    def __init__(self, block: Callable[[slice], Any], features: int, rows: int, dtype: Any) -> None:
        self.block, self.features, self.rows, self.dtype = block, features, rows, dtype
        if features * rows * np.dtype(dtype).itemsize <= HELD_BYTES:
            held = map_blocks(block, rows, BLOCK_ROWS)
            self.block = lambda rows: held[rows.start // BLOCK_ROWS]

    def restricted_to(self, kept: Indices) -> "BlockedDesign":
        if len(kept) == self.features:
            return self
        return BlockedDesign(lambda rows: self.block(rows)[kept], len(kept), self.rows, self.dtype)

    def sum(self, work: Callable[[Floats, slice], Any]) -> Any:
        return sum_blocks(lambda rows: work(self.block(rows), rows), self.rows, BLOCK_ROWS)

    def map(self, work: Callable[[Floats], Floats]) -> Floats:
        parts = map_blocks(lambda rows: work(self.block(rows)), self.rows, BLOCK_ROWS)
        return np.concatenate(parts, axis=-1)

    def grams(self, weights: Floats) -> Floats:
        """Return Z·diag(w)·Zᵀ for each row w of `weights`."""

        def products(Z: Floats, rows: slice) -> Floats:
            scaled = (Z * roots for roots in np.sqrt(weights[:, rows]).astype(self.dtype))
            return np.array([each @ each.T for each in scaled])

        return self.sum(products)

    def scores(self, coefficients: Floats) -> Floats:
        return self.map(lambda Z: coefficients @ Z)
