"""A generalised linear model for counts and amounts, on scikit-learn's solvers."""

import math
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse
from sklearn.base import RegressorMixin
from sklearn.linear_model import TweedieRegressor
from sklearn.utils import Tags

from chalklab.arrays import Floats
from chalklab.features.weights import without_zero_weights
from chalklab.models.base import Estimator
from chalklab.models.linear import numeric_target
from chalklab.models.losses import AUTO, DEVIANCES, POWERS, ChoosesLoss, check_target
from chalklab.parallel import one_thread
from chalklab.rules import NOT_NEGATIVE, one_of

MAX_FACTORISED = 300  # features; with more, L-BFGS is quicker than Newton's method


class GeneralisedLinearModel(ChoosesLoss, RegressorMixin, Estimator):
    """The mean is exp(θ₀ + Σ θⱼ xⱼ), so exp θⱼ is the rate ratio for one unit more of xⱼ.

    θ minimises Σ w·deviance / 2 + l2/2 · Σθⱼ², with the target in units of its own mean.

    Parameters
    ----------
    loss : "auto", "poisson", "gamma" or "tweedie"
        For counts, amounts above 0, and amounts with zeros. "auto" is Poisson's, unless a
        pipeline or a comparison knows better.
    l2 : float
        The penalty. The intercept is free.

    Attributes
    ----------
    coef_ : (features,)
    intercept_ : float
        Makes the training predictions add up to the total, which by itself only Poisson's does.
    ceiling_ : float
        The logarithm of the largest target, which no prediction exceeds however far out its row.

    >>> model = GeneralisedLinearModel().fit([[0], [0], [1], [1]], [0, 2, 1, 5])
    >>> np.exp(model.coef_).round(3), model.predict([[0], [1]]).round(3)
    (array([3.]), array([1., 3.]))
    """

    losses = DEVIANCES
    _rules: ClassVar = {"loss": one_of(AUTO, *losses), "l2": NOT_NEGATIVE}

    def __init__(self, loss: str = AUTO, l2: float = 0.0) -> None:
        self.loss = loss
        self.l2 = l2

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y = self._training_data(X, y, accept_sparse="csr", y_numeric=True)
        X, y, weights = without_zero_weights(X, numeric_target(y), sample_weight)
        check_target(y, self._loss)
        mean = np.average(y, weights=weights)
        origin = np.zeros(X.shape[1]) if sparse.issparse(X) else np.average(X, 0, weights)
        solver = TweedieRegressor(
            power=POWERS[self._loss],
            alpha=self.l2 / (len(y) if weights is None else weights.sum()),
            link="log",
            solver="newton-cholesky" if X.shape[1] <= MAX_FACTORISED else "lbfgs",
            max_iter=300,
            tol=1e-6,
        )
        with one_thread():
            solver.fit(X - origin if origin.any() else X, y / mean, weights)
        self.coef_, self.ceiling_ = solver.coef_, math.log(y.max())
        self.intercept_ = float(solver.intercept_ - origin @ self.coef_ + math.log(mean))
        self.intercept_ += math.log(mean / np.average(self._means(X), weights=weights))
        return self

    def predict(self, X: Any) -> Floats:
        return self._means(self._query_data(X, accept_sparse="csr"))

    def _means(self, X: Any) -> Floats:
        return np.exp(np.minimum(X @ self.coef_ + self.intercept_, self.ceiling_))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.positive_only = True
        return tags
