"""The least-squares classifier: linear regression on an indicator of each class."""

from typing import Any, ClassVar, Self

import numpy as np

from chalklab.features.weights import as_copies
from chalklab.models._solvers.ridge import centred_ridge
from chalklab.models.base import encode_labels
from chalklab.models.linear_classifier import LinearClassifier
from chalklab.rules import NOT_NEGATIVE


class LeastSquaresClassifier(LinearClassifier):
    """Regress every class's indicator on the features in one solve; predict the largest score.

        Θ = (XᵀX + λI)⁻¹ XᵀY

    X has a leading column of ones, which λ leaves alone, and Y is 1 where the row is of the
    column's class. The scores of a row sum to 1 but are not probabilities, and a class that lies
    between two others can be masked by them.

    Parameters
    ----------
    l2 : float
        The penalty λ.

    Attributes
    ----------
    classes_ : (classes,)
    theta_ : (classes, 1 + features)
        Θᵀ, intercept first; `intercept_` and `coef_` are its parts.

    Examples
    --------
    >>> model = LeastSquaresClassifier().fit([[0], [1], [2], [3]], ["a", "a", "b", "b"])
    >>> model.theta_.round(2)
    array([[ 1.1, -0.4],
           [-0.1,  0.4]])
    """

    _rules: ClassVar = {"l2": NOT_NEGATIVE}

    def __init__(self, l2: float = 0.0) -> None:
        self.l2 = l2

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to `X`, (rows, features), sparse or dense, and the labels `y`, (rows,)."""
        X, y, weights = as_copies(*self._training_data(X, y, accept_sparse="csr"), sample_weight)
        self.classes_, codes = encode_labels(y)
        indicators = codes == np.arange(len(self.classes_))[:, None]
        self.origin_, self.centred_theta_ = centred_ridge(X, indicators, self.l2, weights)
        return self
