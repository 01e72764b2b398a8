"""The distinct rows of a matrix, and looking rows up among them."""

import numpy as np
from numpy.typing import NDArray

from chalklab.arrays import Floats, Indices


def distinct_rows(X: Floats, labels: Indices | None = None) -> tuple[Floats, Indices]:
    """Return the distinct rows in lexicographic order, and each row's position among them.

    Rows with different `labels` stay apart. This is `np.unique(axis=0)`, many times faster.
    """
    order = np.argsort(X[:, 0])
    first = X[order, 0]
    same = first[1:] == first[:-1]
    is_first = np.ones(len(X), bool)
    if X.shape[1] == 1 and labels is None:
        is_first[1:] = ~same
    elif same.any():  # only rows that tie in the first column need sorting by the others
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        rows = order[tied]
        keys = _sort_keys(X, labels, rows)
        by_key = np.argsort(keys)
        order[tied], keys = rows[by_key], keys[by_key]
        is_first[tied[1:]] = keys[1:] != keys[:-1]
        del keys
    position = np.empty(len(X), np.intp)
    position[order] = np.cumsum(is_first) - 1
    points = X.take(order[is_first], axis=0)
    points += 0.0  # −0 becomes 0
    return points, position


def find_rows(distinct: Floats, X: Floats) -> Indices:
    """Return each row's position among rows from `distinct_rows`, or −1 if it is not there."""
    known, asked = (
        rows[:, 0] if X.shape[1] == 1 else _sort_keys(rows, None, np.arange(len(rows)))
        for rows in (distinct, X)
    )
    places = known[:-1].searchsorted(asked)
    return np.where(known.take(places) == asked, places, -1)


def _sort_keys(X: Floats, labels: Indices | None, rows: Indices) -> NDArray[np.bytes_]:
    """Encode rows as byte strings that sort as their numbers do."""
    numbers = np.empty((len(rows), X.shape[1] + 1))
    np.add(X[rows], 0.0, out=numbers[:, :-1])
    numbers[:, -1] = 0 if labels is None else labels[rows]
    bits = numbers.view(np.int64)
    bits ^= bits >> 63 | np.iinfo(np.int64).min  # flip the sign, and all of a negative number
    return bits.astype(">i8").view(f"S{8 * bits.shape[1]}").ravel()
