"""A model's answers for some rows, in the one form that every metric reads."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chalklab.arrays import Floats


class Predictions(NamedTuple):
    predicted: NDArray[Any]  # numbers, or class codes with −1 for an answer that is no class
    of_truth: Floats  # the probability given to the true class, or NaN
    highest: Floats  # the largest probability, or NaN
    weights: Floats  # of the rows in a score
    probabilities: Floats  # (rows, classes); no columns where there are none, or too many to keep

    @classmethod
    def of(
        cls,
        predicted: NDArray[Any],
        y: NDArray[Any],
        probabilities: Floats | None = None,
        weights: Floats | None = None,
    ) -> "Predictions":
        """`probabilities` has a column for each class code."""
        weights = np.ones(len(y)) if weights is None else weights
        if probabilities is None:
            unknown = np.full(len(y), np.nan)
            return cls(predicted, unknown, unknown, weights, np.empty((len(y), 0)))
        of_truth = probabilities[np.arange(len(y)), y]
        return cls(predicted, of_truth, probabilities.max(axis=1), weights, probabilities)

    @classmethod
    def joined(cls, parts: Iterable["Predictions"]) -> "Predictions":
        *columns, tables = zip(*parts, strict=True)
        width = min(table.shape[1] for table in tables)
        columns.append(tuple(table[:, :width] for table in tables))
        return cls(*map(np.concatenate, columns))

    def take(self, rows: Any) -> "Predictions":
        return Predictions(*(each[rows] for each in self))

    @property
    def has_probabilities(self) -> bool:
        return not np.isnan(self.of_truth).any()

    def of_class(self, code: int, y: NDArray[Any]) -> Floats:
        """Return each row's probability of one of two classes."""
        if self.probabilities.shape[1]:
            return self.probabilities[:, code]
        return np.where(y == code, self.of_truth, 1 - self.of_truth)


def widened(probabilities: Any, codes: NDArray[Any], classes: int) -> Floats:
    """Return a column for each class, with 0 for those that the model never saw."""
    table = np.zeros((len(probabilities), classes))
    table[:, codes] = probabilities
    return table
