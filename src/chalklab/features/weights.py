"""Row weights. A weight of 3 counts as three copies of its row, and 0 as none."""

import math
from typing import Any

import numpy as np

from chalklab.arrays import Floats, Indices
from chalklab.errors import ChalklabError

MAX_COPIES, MAX_CELLS = 100_000, 2_000_000


def checked_weights(sample_weight: Any, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (rows,):
        raise ChalklabError(f"sample_weight has shape {weights.shape}, but there are {rows} rows.")
    if not (weights.min() >= 0 and 0 < weights.max() < math.inf):
        raise ChalklabError("Each sample weight must be finite and at least 0, and not all zero.")
    return weights


def without_zero_weights(X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Floats | None]:
    weights = checked_weights(sample_weight, len(y))
    if weights is None or (kept := weights > 0).all():
        return X, y, weights
    return X[kept], y[kept], weights[kept]


def as_copies(X: Any, y: Any, sample_weight: Any) -> tuple[Any, Any, Floats | None]:
    """Repeat each row as often as its weight says, and return any weights that are still needed.

    This serves whatever counts rows: quantiles, rare categories, the size of a leaf, a validation
    split. Only whole numbers are counts, so other weights repeat nothing. Where the copies would
    be too many, fewer share the weight of their row. `y` may be None.

    >>> as_copies(np.array([[1], [2], [3]]), None, [2, 0, 1])[0].ravel()
    array([1, 1, 3])
    >>> as_copies(np.array([[1], [2], [3]]), None, [0.5, 0, 1])[2]
    array([0.5, 1. ])
    """
    if (weights := checked_weights(sample_weight, X.shape[0])) is None:
        return X, y, None
    copies: Indices = (weights > 0).astype(np.intp)
    if np.array_equal(weights, weights.round()):
        most = min(MAX_COPIES, MAX_CELLS * len(weights) / max(X.size, 1))
        copies = np.ceil(weights * min(1, most / weights.sum())).astype(np.intp)
    rows = np.arange(len(weights)).repeat(copies)
    left = weights[rows] / copies[rows]
    y = None if y is None else np.asarray(y)[rows]
    return getattr(X, "iloc", X)[rows], y, None if (left == 1).all() else left
