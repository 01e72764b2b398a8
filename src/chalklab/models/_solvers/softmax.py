"""From scores to probabilities. Classes lie along the first axis, where NumPy is far quicker."""

import numpy as np

from chalklab.arrays import Floats


def softmax(scores: Floats) -> Floats:
    """Return exp(s) / Σ exp(s) along the first axis. Taking off the largest prevents overflow.

    >>> softmax(np.array([1000.0, 1000.0]))
    array([0.5, 0.5])
    """
    powers = np.array(scores, dtype=np.float64, order="C")
    powers -= powers.max(axis=0)
    np.exp(powers, out=powers)
    powers /= powers.sum(axis=0)
    return powers


def class_scores(scores: Floats) -> Floats:
    """Return a row of scores for each class. A lone model scores class 1 against 0 for class 0."""
    return np.concatenate([np.zeros_like(scores), scores]) if len(scores) == 1 else scores
