"""What logistic regression and the least-squares classifier share: a linear score per class."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import ClassifierMixin
from sklearn.utils import Tags

from chalklab.arrays import Floats
from chalklab.models._solvers.blocks import map_rows
from chalklab.models._solvers.linalg import dense
from chalklab.models._solvers.softmax import class_scores
from chalklab.models.base import Estimator
from chalklab.models.polynomial import expand, multiply_out


class LinearClassifier(ClassifierMixin, Estimator):
    """Scores each class by θ·terms(x), and predicts the largest; of equal ones, the first.

    What is stored is the same polynomial in x − `origin_`, a point inside the data: far from
    zero, as timestamps are, the terms of θ itself would cancel and leave rounding error.
    """

    degree = 1
    classes_: NDArray[Any]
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

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each row's class, (rows,)."""
        best = self._scores(X).argmax(axis=0)
        return self.classes_[best]

    def decision_function(self, X: Any) -> Floats:
        """Return the scores, (rows, classes); for two classes the second's lead, (rows,)."""
        scores = self._scores(X)
        return scores[1] - scores[0] if len(scores) == 2 else scores.T

    def _scores(self, X: Any) -> Floats:
        """Return θ·terms(x), (classes, rows)."""
        X = self._query_data(X, accept_sparse="csr")
        theta = self.centred_theta_

        def score(rows: Any) -> Floats:
            centred = dense(rows) - self.origin_
            terms = centred if self.degree == 1 else expand(centred, self.degree)[:, 1:]
            return terms @ theta[:, 1:].T + theta[:, 0]

        if sparse.issparse(X) and self.degree == 1:  # centring would fill the zeros in
            scores = X @ self.coef_.T + self.intercept_
        else:
            scores = map_rows(score, X, theta.shape[1])
        scores = np.ascontiguousarray(scores.T)
        return class_scores(scores) if len(self.classes_) == 2 else scores

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
