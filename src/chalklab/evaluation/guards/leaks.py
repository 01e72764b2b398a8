"""Columns that give the target away.

Put the rows in a column's order. If neighbours then nearly always have the same target, the
column alone all but settles it, whatever the shape of the link.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from chalklab.features.roles import CATEGORY, TEXT, as_measurements

# How much neighbours may differ, as a fraction of how much any two rows do.
CLASS_DIFFERENCE, RANK_DIFFERENCE = 0.05, 0.02
UNEXPLAINED = 0.002  # of a number's variance. A merely strong feature leaves more
COPIED_FRACTION, COPIED_CORRELATION = 0.99, 0.99999


def leaking_columns(
    table: pd.DataFrame, roles: dict[str, str], y: NDArray[Any], seed: int
) -> dict[str, bool]:
    """Return the columns that give `y` away, and whether each is a mere copy of it.

    `y` holds class codes (integers) or a regression's targets (floats).
    """
    order = np.random.default_rng(seed).permutation(len(y))  # a sorted file must not show in ties
    table, y = table.iloc[order], y[order]
    target = y if y.dtype.kind == "i" else pd.Series(y).rank().to_numpy()
    evidence = 4 + np.log(len(roles))  # among many columns, some fit a few rows by luck
    found = {}
    for name, role in roles.items():
        if role == TEXT:
            continue
        values = _sortable(table[name], role)
        if _neighbours_agree(values, role == CATEGORY, target, evidence) and (
            y.dtype.kind == "i" or _leaves_no_noise(values, role == CATEGORY, y)
        ):
            found[name] = _is_copy(values, role, y)
    return found


def _sortable(column: pd.Series, role: str) -> NDArray[Any]:
    if role == CATEGORY:
        return pd.factorize(column)[0]
    return as_measurements(column)


def _neighbours_agree(
    values: NDArray[Any], unordered: bool, target: NDArray[Any], evidence: float
) -> bool:
    order = np.argsort(values, kind="stable")
    steps = np.diff(target[order])
    if unordered:
        steps = steps[np.diff(values[order]) == 0]
    if len(steps) < len(target) / 2:
        return False
    if target.dtype.kind == "f":
        allowed = RANK_DIFFERENCE * 2 * target.var()
        return bool(len(steps) >= 2 * evidence and np.mean(steps**2) <= allowed)
    priors = np.bincount(target) / len(target)
    by_luck = len(steps) * (1 - priors @ priors)
    borders = 0 if unordered else np.count_nonzero(priors) - 1
    changes = np.count_nonzero(steps) - borders
    return bool(by_luck - borders >= evidence and changes <= CLASS_DIFFERENCE * (by_luck - borders))


def _leaves_no_noise(values: NDArray[Any], unordered: bool, y: NDArray[Any]) -> bool:
    """Return whether a typical target lies on the line through its two neighbours'."""
    order = np.argsort(values, kind="stable")
    x, y = values[order].astype(float), y[order]
    if unordered:
        misses = np.diff(y)[np.diff(x) == 0]
    else:
        before, across = x[1:-1] - x[:-2], x[2:] - x[:-2]
        along = np.divide(before, across, out=np.full(len(before), 0.5), where=across > 0)
        misses = y[1:-1] - (1 - along) * y[:-2] - along * y[2:]
    return bool(np.mean(np.abs(misses)) ** 2 <= UNEXPLAINED * np.mean(np.abs(y - y.mean())) ** 2)


def _is_copy(values: NDArray[Any], role: str, y: NDArray[Any]) -> bool:
    """Return whether the column is the target under other labels, or in another unit."""
    if y.dtype.kind == "i":
        commonest_per_class = pd.crosstab(y, pd.factorize(values)[0]).to_numpy().max(axis=1)
        return bool(commonest_per_class.sum() >= COPIED_FRACTION * len(y))
    return role != CATEGORY and abs(pd.Series(values).corr(pd.Series(y))) >= COPIED_CORRELATION
