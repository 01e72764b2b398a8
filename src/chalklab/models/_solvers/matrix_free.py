"""Designs that keep the features as they are: for sparse data, and for data too large to rotate.

They offer what `DenseDesign` does, except its matrices, and centre the features only implicitly.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from chalklab.arrays import Floats
from chalklab.parallel import map_blocks

# Receives a block's scores and which rows they are; returns numbers of the same shape.
Response = Callable[[Floats, slice], Floats]

GROUP_NUMBERS = 2**16  # non-zeros; the product with fewer ends before a thread has started
MAX_DUAL_CONDITION = 1e6  # the largest feature's sum of squares, over λ


class ColumnGroups:
    """The features in groups, so that threads share a product and each group stays in cache."""

    def __init__(self, X: Any) -> None:
        self.rows, self.features = X.shape
        columns, offsets = _without_offsets(X)
        groups = min(16, 1 + columns.size // GROUP_NUMBERS)
        self._size = max(1024, math.ceil(self.features / groups))
        starts = range(0, self.features, self._size)
        self._groups = {start: columns[start : start + self._size] for start in starts}
        self._transposed = {start: group.T for start, group in self._groups.items()}  # views
        self.means = self.weighted_sums(np.full(self.rows, 1 / self.rows))
        self.origin = offsets + self.means

    def map(self, work: Callable[[Any, slice], Floats]) -> list[Floats]:
        """Call `work` with each group, (features, rows), and the slice of features that it is."""
        return map_blocks(lambda at: work(self._groups[at.start], at), self.features, self._size)

    def product(self, weights: Callable[[Any, slice], Floats]) -> Floats:
        """Return X·weights, (rows, models). A group's weights come from a call as in `map`."""
        parts = self.map(lambda group, at: self._transposed[at.start] @ weights(group, at))
        return sum(parts[1:], parts[0])

    def weighted_sums(self, weights: Floats) -> Floats:
        return np.concatenate(self.map(lambda group, _: group @ weights))

    def weighted_squares(self, weights: Floats) -> Floats:
        return np.concatenate(self.map(lambda group, _: group**2 @ weights))

    def some_class_lacks_a_feature(self, members: Any) -> bool:
        """Say whether a feature, never negative and not all zero, is zero throughout a class."""

        def lacking(group: Any, _: slice) -> Floats:
            unsigned = (group < 0).sum(axis=1) == 0
            absent = group @ members.T.astype(float) == 0
            return unsigned & absent.any(axis=1) & ~absent.all(axis=1)

        return bool(np.concatenate(self.map(lacking)).any())


class PrimalDesign:
    """W is θ itself, for centred features."""

    def __init__(self, columns: ColumnGroups, l2: float) -> None:
        self.columns, self.l2, self.origin = columns, l2, columns.origin
        self.shape = (1 + columns.features, columns.rows)

    def centred_theta(self, W: Floats) -> Floats:
        return W

    def scores(self, W: Floats) -> Floats:
        slopes = W[:, 1:]
        total = self.columns.product(lambda _, at: slopes[:, at].T)
        return np.add(total.T, (W[:, 0] - slopes @ self.columns.means)[:, None], order="C")

    def back_project(self, W: Floats, respond: Response) -> Floats:
        responses = respond(self.scores(W), slice(None))
        slopes = self.columns.weighted_sums(_centred(responses.T))
        return np.vstack([responses.sum(axis=1), slopes]).T

    def penalise(self, W: Floats) -> Floats:
        result = self.l2 * W
        result[:, 0] = 0
        return result

    def preconditioner(self, curvatures: Floats) -> Callable[[Floats], Floats]:
        """Return a rough inverse of the Hessian, from its diagonal."""
        total, means = curvatures.sum(), self.columns.means
        squares = self.columns.weighted_squares(curvatures)
        centred = squares - means * (2 * self.columns.weighted_sums(curvatures) - means * total)
        varies = centred > 1e-14 * squares
        # Giving the data's part of the diagonal a tenth of its weight took fewest steps on text.
        diagonal = np.append(total / 10, np.where(varies, centred / 10 + self.l2, np.inf))
        return lambda W: W / diagonal


class DualDesign:
    """For far more features than rows, as in text: the slopes are a sum of rows, θ = Xᵀa.

    W holds the intercept, a, and the scores XXᵀa, so solvers handle short vectors and need one
    product with XXᵀ for each step. Gradients hold the two halves in the opposite order, halved,
    so that the plain dot product of a gradient and a W is that of the long vectors.
    """

    def __init__(self, columns: ColumnGroups, l2: float) -> None:
        self.columns, self.l2, self.origin = columns, l2, columns.origin
        self.shape = (1 + 2 * columns.rows, columns.rows)
        self._dual, self._scores = slice(1, 1 + columns.rows), slice(1 + columns.rows, None)

    def centred_theta(self, W: Floats) -> Floats:
        return np.vstack([W[:, 0], self.columns.weighted_sums(_centred(W[:, self._dual].T))]).T

    def scores(self, W: Floats) -> Floats:
        return np.add(W[:, :1], W[:, self._scores], order="C")

    def back_project(self, W: Floats, respond: Response) -> Floats:
        responses = respond(self.scores(W), slice(None))
        dual = _centred(responses.T) / 2
        products = self.columns.product(lambda group, _: group @ dual)
        return np.vstack([responses.sum(axis=1), _centred(products), dual]).T

    def penalise(self, W: Floats) -> Floats:
        return self._swapped(W, 0, self.l2 / 2)

    def preconditioner(self, curvatures: Floats) -> Callable[[Floats], Floats]:
        """Return the identity on the long vectors, with the intercept brought to their scale."""
        intercept = 10 * self.l2 / curvatures.sum()
        return lambda gradient: self._swapped(gradient, intercept, 2)

    def _swapped(self, W: Floats, intercept_factor: float, factor: float) -> Floats:
        result = np.empty_like(W)
        result[:, 0] = intercept_factor * W[:, 0]
        np.multiply(W[:, self._scores], factor, out=result[:, self._dual])
        np.multiply(W[:, self._dual], factor, out=result[:, self._scores])
        return result


def matrix_free_design(X: Any, l2: float) -> PrimalDesign | DualDesign:
    """Choose the dual where it is shorter, unless large features need scaling one by one."""
    columns = ColumnGroups(X)
    if columns.features > 4 * columns.rows:
        largest = columns.weighted_squares(np.ones(columns.rows)).max()
        if largest < MAX_DUAL_CONDITION * l2:
            return DualDesign(columns, l2)
    return PrimalDesign(columns, l2)


def _without_offsets(X: Any) -> tuple[Any, Floats]:
    """Return Xᵀ with each feature's first value taken off where that fills nothing in, and those.

    Implicit centring would lose a timestamp's digits, but such a feature has no zeros to keep.
    """
    if not sparse.issparse(X):
        return (X - X[0]).T, X[0]
    columns, offsets = sparse.csr_array(X.T, copy=True), np.zeros(X.shape[1])
    columns.sum_duplicates()
    for feature in np.flatnonzero(np.diff(columns.indptr) == X.shape[0]):
        values = columns.data[columns.indptr[feature] : columns.indptr[feature + 1]]
        offsets[feature] = values[0]
        values -= offsets[feature]
    return columns, offsets


def _centred(by_row: Floats) -> Floats:
    """Centring what the rows are multiplied by is the same as centring the features."""
    return np.subtract(by_row, by_row.mean(axis=0), order="C")
