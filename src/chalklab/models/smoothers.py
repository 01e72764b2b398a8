"""Linear smoothers: each prediction is a weighted sum of the training targets.

    f(x) = Σᵢ w(xᵢ, x) yᵢ

They differ only in the weights. The weight that a row gives itself is its leverage hᵢ; the
leverages add up to the effective degrees of freedom.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from chalklab.arrays import Floats
from chalklab.errors import ChalklabError
from chalklab.models._search.distances import Minkowski
from chalklab.models._search.distinct import distinct_rows, find_rows
from chalklab.models._search.index import NeighbourIndex, Neighbours
from chalklab.models._solvers import kernel
from chalklab.models.base import Estimator
from chalklab.models.knn import KNNRegressor
from chalklab.models.linear import LinearModel, numeric_target
from chalklab.models.linear_refits import leave_one_out_residuals
from chalklab.parallel import one_blas_thread
from chalklab.rules import NONE, POSITIVE, whole

MAX_WEIGHTS = 2**27  # one gigabyte


class Smoother(RegressorMixin, Estimator, ABC):
    """The interface of every smoother. Only `weights` holds a queries × rows matrix."""

    @abstractmethod
    def fit(self, X: Any, y: Any) -> Self:
        """Fit X of shape (rows, features) to y of shape (rows,)."""

    @abstractmethod
    def predict(self, X: Any) -> Floats:
        """Return f(x) at each row."""

    def weights(self, X: Any) -> Floats:
        """Return w(xᵢ, x), with a row for each query x and a column for each training row."""
        X = self._query_data(X)
        if len(X) * len(self.y_) > MAX_WEIGHTS:
            raise ChalklabError(
                f"{len(X):,} × {len(self.y_):,} weights exceed 1 GB. Ask for fewer queries at once."
            )
        with one_blas_thread():
            return self._weights(X)

    def leverages(self) -> Floats:
        """Return hᵢ = w(xᵢ, xᵢ) for each training row."""
        check_is_fitted(self)
        return self._leverages()

    def effective_df(self) -> float:
        """Return Σ hᵢ, which for least squares is the number of parameters."""
        return float(self.leverages().sum())

    def loo_residuals(self) -> Floats:
        """Return each yᵢ less its prediction from the other rows, at the fitted smoothness."""
        check_is_fitted(self)
        if len(self.y_) < 2:
            raise ChalklabError("Leaving one row out needs at least 2 rows.")
        return self._loo_residuals()

    @property
    def tunes_itself(self) -> bool:
        """Whether `fit` chooses the smoothness, which makes the weights depend on y."""
        return False

    def _remember(self, X: Any, y: Any) -> tuple[Floats, Floats]:
        X, y = self._training_data(X, y, y_numeric=True)
        self.X_, self.y_ = X.copy(), numeric_target(y).copy()
        return self.X_, self.y_

    @abstractmethod
    def _weights(self, X: Floats) -> Floats: ...
    @abstractmethod
    def _leverages(self) -> Floats: ...
    @abstractmethod
    def _loo_residuals(self) -> Floats: ...


class LeastSquaresSmoother(Smoother):
    """A polynomial `LinearModel` as a smoother. At the training rows, w is the hat matrix.

        w(xᵢ, x) = a(x)ᵀ (AᵀA)⁻¹ a(xᵢ)

    >>> line = LeastSquaresSmoother().fit([[0], [1], [2]], [1, 2, 4])
    >>> line.weights([[2]]).round(3), round(line.effective_df(), 9)
    (array([[-0.167,  0.333,  0.833]]), 2.0)
    """

    _rules: ClassVar = {"degree": whole(0)}

    def __init__(self, degree: int = 1) -> None:
        self.degree = degree

    def fit(self, X: Any, y: Any) -> Self:
        self.model_ = LinearModel(self.degree).fit(*self._remember(X, y))
        return self

    def predict(self, X: Any) -> Floats:
        X = self._query_data(X)
        return self.model_.predict(X)

    def _weights(self, X: Floats) -> Floats:
        return self.model_.orthonormal_columns(X) @ self.model_.orthonormal_columns(self.X_).T

    def _leverages(self) -> Floats:
        return self.model_.leverages(self.X_)

    def _loo_residuals(self) -> Floats:
        return leave_one_out_residuals(self.model_, self.X_, self.y_)


class CategoryMeans(Smoother):
    """The mean of the rows in the query's category, or of all rows if the category is new.

    Each distinct row of X is a category, so give numeric codes, or bin x first.

    >>> CategoryMeans().fit([[0], [0], [1]], [1, 3, 8]).predict([[0], [1], [2]])
    array([2., 8., 4.])
    """

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._remember(X, y)
        self.categories_, self.codes_ = distinct_rows(X)
        return self

    def predict(self, X: Any) -> Floats:
        X = self._query_data(X)
        return np.append(self._means, self.y_.mean())[find_rows(self.categories_, X)]

    @property
    def _means(self) -> Floats:
        return np.bincount(self.codes_, self.y_) / np.bincount(self.codes_)

    def _weights(self, X: Floats) -> Floats:
        codes = find_rows(self.categories_, X)[:, None]
        used = (codes == self.codes_) | (codes < 0)
        return used / used.sum(axis=1, keepdims=True)

    def _leverages(self) -> Floats:
        return 1 / np.bincount(self.codes_)[self.codes_]

    def _loo_residuals(self) -> Floats:
        leverages = self._leverages()
        alone = leverages == 1  # without such a row, its category is new
        fitted = np.where(alone, self.y_.mean(), self._means[self.codes_])
        return (self.y_ - fitted) / (1 - np.where(alone, 1 / len(self.y_), leverages))


class NeighbourSmoother(Smoother):
    """`KNNRegressor` as a smoother: w is 1/k for the k nearest rows. Ties share the last places.

    >>> NeighbourSmoother(k=2).fit([[0], [1], [2]], [1, 2, 4]).weights([[1]])
    array([[0.25, 0.5 , 0.25]])
    """

    _rules: ClassVar = {"k": whole(1)}

    def __init__(self, k: int = 5) -> None:
        self.k = k

    def fit(self, X: Any, y: Any) -> Self:
        self.model_ = KNNRegressor(self.k).fit(*self._remember(X, y))
        return self

    def predict(self, X: Any) -> Floats:
        X = self._query_data(X)
        return self.model_.predict(X)

    def _weights(self, X: Floats) -> Floats:
        points, point_of_row = self.model_.points_, self.model_.point_of_row_
        copies = np.bincount(point_of_row)

        def weights(near: Neighbours) -> Floats:
            places, total = near.weights(self.k)
            table = np.zeros((len(points), len(total)))
            np.put_along_axis(table, near.points[: len(places)], places / total, axis=0)
            return table / copies[:, None]

        index = NeighbourIndex(points, copies, Minkowski(2.0))
        return index.map(weights, X, self.k)[point_of_row].T

    def _leverages(self) -> Floats:
        return self._own_weights(self.k)

    def _loo_residuals(self) -> Floats:
        # A row's k nearest others are its k + 1 nearest rows, less itself.
        fitted = self.model_.predict_each_k(self.X_, [self.k + 1])[0]
        return (self.y_ - fitted) / (1 - self._own_weights(self.k + 1))

    def _own_weights(self, k: int) -> Floats:
        point_of_row = self.model_.point_of_row_
        return 1 / np.maximum(k, np.bincount(point_of_row)[point_of_row])


class KernelSmoother(Smoother):
    """The Nadaraya–Watson mean: w(xᵢ, x) ∝ exp(−‖(x − xᵢ) / h‖² / 2), normalised to sum to 1.

    `bandwidth` is h, in the unit of x. With None, h is the multiple of each feature's standard
    deviation that has the least leave-one-out error. `bandwidth_` holds h for each feature.

    >>> KernelSmoother(bandwidth=1).fit([[0], [1], [2]], [0, 0, 3]).weights([[1]]).round(3)
    array([[0.274, 0.452, 0.274]])
    """

    _rules: ClassVar = {"bandwidth": POSITIVE | NONE}

    def __init__(self, bandwidth: float | None = None) -> None:
        self.bandwidth = bandwidth

    @property
    def tunes_itself(self) -> bool:
        return self.bandwidth is None

    def fit(self, X: Any, y: Any) -> Self:
        X, y = self._remember(X, y)
        if self.bandwidth is None:
            self.bandwidth_ = kernel.best_bandwidths(X, y)
        else:
            self.bandwidth_ = np.full(self.n_features_in_, float(self.bandwidth))
        return self

    def predict(self, X: Any) -> Floats:
        return self._map_kernel(self._query_data(X), lambda K: K @ self.y_ / K.sum(axis=1))

    def _weights(self, X: Floats) -> Floats:
        return self._map_kernel(X, lambda K: K / K.sum(axis=1, keepdims=True))

    def _leverages(self) -> Floats:
        return self._map_kernel(self.X_, lambda K: 1 / K.sum(axis=1))

    def _loo_residuals(self) -> Floats:
        return self.y_ - self._map_kernel(None, lambda K: K @ self.y_ / K.sum(axis=1))

    def _map_kernel(self, X: Floats | None, work: Callable[[Floats], Floats]) -> Floats:
        return kernel.map_kernel(work, self.X_, X, self.bandwidth_)
