"""The lectures' solvers for logistic regression: θ ← θ − step · ∇J(θ).

Here X is (rows, terms), with a leading column of ones. For two classes θ is (terms,) and y is
(rows,), of 0 and 1. For more, θ is (terms, classes) and y is the (rows, classes) indicator matrix.
"""

from collections.abc import Iterator
from itertools import islice, repeat
from typing import Any

import numpy as np
from scipy.special import expit

from chalklab.arrays import Floats
from chalklab.errors import SettingError
from chalklab.models.numerics import BLOCK_NUMBERS, softmax

CLIP = 1e-7  # keeps the lecture's logarithms finite
FEW_ROWS = 1_000  # beyond this, mini-batch descent measures the cost once a pass


def cost(theta: Floats, X: Any, y: Floats, l2: float = 0.0) -> float:
    """Return J(θ) = −1/m · Σ log P(yᵢ | xᵢ) + λ/2m · Σθ², without the intercept in the last sum.

    >>> round(cost(np.zeros(2), np.array([[1, 0], [1, 2]]), np.array([0, 1])), 4)  # ln 2
    0.6931
    """
    return float(_costs(theta[None], X, y, l2)[0])


def gradient(theta: Floats, X: Any, y: Floats, l2: float = 0.0) -> Floats:
    """Return ∇J(θ) = 1/m · Xᵀ(h − y) + λ/m · θ, where h is the predicted probabilities.

    >>> gradient(np.zeros(2), np.array([[1, 0], [1, 2]]), np.array([0, 1]))
    array([ 0. , -0.5])
    """
    scores = X.dot(theta)
    h = expit(scores) if theta.ndim == 1 else softmax(scores.T).T
    total = X.T.dot(h - y)
    if l2:
        total[1:] += l2 * theta[1:]
    return total / float(len(y))


def _costs(path: Floats, X: Any, y: Floats, l2: float) -> Floats:
    """Return J for each θ of a stack. Many at once cost little more than one."""
    if y.ndim == 1:
        with np.errstate(over="ignore"):
            of_truth = 1 / (1 + np.exp((X @ path.T).T * (1 - 2.0 * y)))
    else:
        scores = (X @ np.hstack(list(path))).reshape(len(y), len(path), -1)
        of_truth = np.einsum("kpr,rk->pr", softmax(scores.T), y)
    penalty = l2 / 2 * np.square(path[:, 1:]).reshape(len(path), -1).sum(axis=1) if l2 else 0
    return (penalty - np.log(of_truth.clip(CLIP, 1 - CLIP)).sum(axis=1)) / len(y)


def descend(
    theta: Floats,
    X: Any,
    y: Floats,
    *,
    l2: float,
    step: float,
    batch_size: int,
    shuffler: np.random.RandomState | None,
    tol: float,
    max_updates: int,
) -> tuple[Floats, Floats, bool]:
    """Update θ until a pass over the rows changes the cost by at most `tol`, if that is above 0.

    Batch descent is the case of one batch. Return θ, the cost at the start and after each update,
    and whether the stop rule fired.
    """
    per_pass = -(-len(y) // batch_size)
    measure_each = per_pass == 1 or len(y) <= FEW_ROWS
    # Updates run ahead in chunks of whole passes, and the stop rule is applied afterwards.
    passes = min(256, BLOCK_NUMBERS // (per_pass * max(y.size, theta.size))) if measure_each else 1
    batches = _batches(X, y, l2, batch_size, shuffler)
    history, done = [_costs(theta[None], X, y, l2)], 0
    while done < max_updates:
        count, path = min(max(passes, 1) * per_pass, max_updates - done), []
        with np.errstate(over="ignore", invalid="ignore"):
            for batch in islice(batches, count):
                theta = theta - step * gradient(theta, *batch)
                if measure_each:
                    path.append(theta)
            costs = np.full(count, history[-1][-1])
            costs[-len(path or [theta]) :] = _costs(np.array(path or [theta]), X, y, l2)
            changes = np.diff(costs[per_pass - 1 :: per_pass], prepend=history[-1][-1])
        if tol > 0 and (small := np.flatnonzero(np.abs(changes) <= tol)).size:
            count = (small[0] + 1) * per_pass
            return path[count - 1] if path else theta, np.hstack([*history, costs[:count]]), True
        if not (np.isfinite(costs).all() and np.isfinite(theta).all()):
            raise SettingError("step", f"{step} makes θ overflow: lower it, or use solver='newton'")
        history.append(costs)
        done += count
    return theta, np.hstack(history), False


def oscillates(theta: Floats, X: Any, y: Floats, l2: float, step: float, costs: Floats) -> bool:
    """Say whether batch descent overshoots: the cost rose lately, or θ is about to turn back."""
    slope = gradient(theta, X, y, l2)
    turns_back = np.sum(slope * gradient(theta - step * slope, X, y, l2)) < -1e-20
    return bool(turns_back or (np.diff(costs[-20:]) > 1e-12).any())


def _batches(
    X: Any, y: Floats, l2: float, size: int, shuffler: np.random.RandomState | None
) -> Iterator[tuple[Any, Floats, float]]:
    """Yield batches for ever, each with its share of the penalty."""
    rows = len(y)
    if size >= rows:
        yield from repeat((X, y, l2))
    while True:
        order = slice(None) if shuffler is None else shuffler.permutation(rows)
        terms, targets = X[order], y[order]
        for start in range(0, rows, size):
            batch = slice(start, start + size)
            yield terms[batch], targets[batch], l2 * min(size, rows - start) / rows
