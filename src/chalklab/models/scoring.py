"""Classifiers that give each class a score and predict the largest."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from chalklab.arrays import Floats
from chalklab.models.base import Estimator
from chalklab.models.numerics import check_finite, checked_by_result, log_softmax, map_rows, softmax
from chalklab.models.polynomial import expand, multiply_out
from chalklab.parallel import one_blas_thread

# Takes a block of rows and returns (classes, rows): NumPy is far quicker along the long axis.
Scorer = Callable[[Any], Floats]


class ScoringClassifier(ClassifierMixin, Estimator):
    """Predicts the class with the largest score; an exact tie goes to the first in `classes_`."""

    classes_: NDArray[Any]
    _accept_sparse: str | bool = "csr"

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's class, (rows,)."""
        best = self._from_scores(X, lambda scores: scores.argmax(axis=0))
        return self.classes_[best]

    def _scorer(self) -> Scorer:
        raise NotImplementedError

    def _width(self, X: Any) -> int:
        """Return how many numbers are held for each row while it is scored."""
        return len(self.classes_) + X.size // X.shape[0]

    def _from_scores(self, X: Any, finish: Callable[[Floats], NDArray[Any]]) -> NDArray[Any]:
        """Score `X` block by block, and join what `finish` makes of each block's scores."""
        X = self._query_data(X, accept_sparse=self._accept_sparse, ensure_all_finite=False)
        with one_blas_thread():
            score = self._scorer()
            return map_rows(
                lambda block: finish(self._checked(score, block)).T,
                X,
                self._width(X),
                len(self.classes_),
            )

    def _checked(self, score: Scorer, block: Any) -> Floats:
        """Score a block, refusing NaN and infinity."""
        check_finite(block)
        return score(block)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = bool(self._accept_sparse)
        return tags


class ProbabilisticClassifier(ScoringClassifier):
    """A classifier whose scores become log probabilities, which are normalised in log space."""

    def predict_proba(self, X: Any) -> Floats:
        """Return P(class | x), (rows, classes)."""
        return self._from_scores(X, lambda scores: softmax(self._log_joint(scores)))

    def predict_log_proba(self, X: Any) -> Floats:
        """Return log P(class | x), (rows, classes)."""
        return self._from_scores(X, lambda scores: log_softmax(self._log_joint(scores)))

    def _log_joint(self, scores: Floats) -> Floats:
        """Return log probabilities, up to a constant for each row."""
        return scores


class LinearClassifier(ScoringClassifier):
    """Scores are θ·terms(x).

    What is stored is the same polynomial in x − `origin_`, a point inside the data: far from
    zero, as timestamps are, the terms of θ itself would cancel and leave rounding error.
    """

    degree = 1
    origin_: Floats
    centred_theta_: Floats

    @property
    def theta_(self) -> Floats:
        """The parameters in the features' own units, (models, terms), intercept first."""
        return multiply_out(self.centred_theta_, self.origin_, self.degree)

    @property
    def coef_(self) -> Floats:
        """`theta_` without the intercept, (models, terms − 1)."""
        return self.theta_[:, 1:]

    @property
    def intercept_(self) -> Floats:
        """The intercepts, (models,)."""
        return self.theta_[:, 0]

    def decision_function(self, X: Any) -> Floats:
        """Return the scores, (rows, classes); for two classes the second's lead, (rows,)."""
        return self._from_scores(X, lambda s: s[1] - s[0] if len(s) == 2 else s)

    def _width(self, X: Any) -> int:
        return super()._width(X) + (self.centred_theta_.shape[1] if self.degree > 1 else 0)

    def _checked(self, score: Scorer, block: Any) -> Floats:
        return checked_by_result(score, block)

    def _scorer(self) -> Scorer:
        theta, origin = self.centred_theta_, self.origin_
        if self.degree > 1:
            return lambda X: class_scores(theta @ expand(dense(X) - origin, self.degree).T)
        slopes = np.ascontiguousarray(theta[:, 1:].T)
        intercepts = theta[:, :1] - (origin @ slopes)[:, None]
        near_zero = cache(lambda: (np.abs(origin) @ np.abs(slopes)).max() < 1e3)

        def score(X: Any) -> Floats:
            # Near zero, not subtracting first costs under 1e-12. Sparse rows would fill up.
            if sparse.issparse(X):
                return (X @ slopes).T + intercepts
            if near_zero():
                return slopes.T @ X.T + intercepts
            return slopes.T @ (X - origin).T + theta[:, :1]

        return (lambda X: class_scores(score(X))) if len(self.classes_) == 2 else score


def class_scores(scores: Floats) -> Floats:
    """Return a row of scores for each class. A lone model scores class 1 against 0 for class 0."""
    return np.concatenate([np.zeros_like(scores), scores]) if len(scores) == 1 else scores


def dense(X: Any) -> Floats:
    return X.toarray() if sparse.issparse(X) else X
