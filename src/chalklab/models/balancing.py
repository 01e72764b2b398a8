"""Predicting a class other than the likeliest: to balance the classes, or at a threshold."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from chalklab.arrays import Floats
from chalklab.features.weights import checked_weights
from chalklab.models.base import Estimator
from chalklab.models.weights import fit_weighted

MIN_ROWS = 5


def class_sizes(sizes: NDArray[Any]) -> NDArray[Any]:
    """Return the sizes to balance by: a class of a few rows counts as the smallest proper one.

    Otherwise one mistyped label would weigh as much as a whole class.

    >>> class_sizes(np.array([500, 50, 1])), class_sizes(np.array([500, 3]))
    (array([500,  50,  50]), array([500,   3]))
    """
    proper = sizes[sizes >= MIN_ROWS]
    return np.maximum(sizes, proper.min()) if len(proper) >= 2 else sizes


class BalancedClassifier(ClassifierMixin, Estimator):
    """Predict the class whose probability has risen most: the largest P(c | x) / P(c).

    This rule has the best mean recall, where the likeliest class may never be the rare one. The
    probabilities stay those of `model`, so the prediction need not have the largest. A model with
    none must be the least-squares classifier, whose scores estimate them.

    >>> from chalklab.models import KNNClassifier
    >>> X, y = [[0], [1], [2], [3], [4], [5]], ["well"] * 5 + ["ill"]
    >>> model = BalancedClassifier(KNNClassifier(k=4)).fit(X, y)
    >>> model.predict([[5]]).tolist(), model.predict_proba([[5]]).tolist()
    (['ill'], [[0.25, 0.75]])
    """

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        weights = checked_weights(sample_weight, np.asarray(y).size)
        self.model_ = fit_weighted(clone(self.model), X, y, weights)
        if hasattr(self.model_, "n_features_in_"):
            self.n_features_in_ = self.model_.n_features_in_
        classes, codes = np.unique(np.asarray(y), return_inverse=True)
        self.classes_ = getattr(self.model_, "classes_", classes)  # perhaps none of weight 0
        sizes = np.bincount(codes.ravel(), weights)[np.isin(classes, self.classes_)]
        self.priors_ = class_sizes(sizes) / sizes.sum()
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        if hasattr(self, "predict_proba"):
            return self.decide(self.predict_proba(X))
        scores = self.model_.decision_function(X)
        return self.decide(scores if scores.ndim == 2 else np.c_[1 - scores, 1 + scores])

    @available_if(lambda self: hasattr(self.model, "predict_proba"))
    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.model_.predict_proba(X)

    def decide(self, probabilities: Floats) -> NDArray[Any]:
        """Return the class for each row of `probabilities`, of shape (rows, classes)."""
        return self.classes_[(probabilities / self.priors_).argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.model).input_tags
        return tags


class ThresholdClassifier(BalancedClassifier):
    """Of two classes, predict `positive` where its probability is above `threshold`.

    This is balancing by the priors `threshold` and 1 − `threshold`, in place of the classes' own.

    >>> from chalklab.models import KNNClassifier
    >>> X, y = [[0], [1], [2], [3], [4], [5]], ["well"] * 5 + ["ill"]
    >>> model = ThresholdClassifier(KNNClassifier(k=4), "ill", 0.2).fit(X, y)
    >>> model.predict([[0], [5]]).tolist()
    ['well', 'ill']
    """

    def __init__(self, model: Any, positive: Any, threshold: float) -> None:
        self.model = model
        self.positive = positive
        self.threshold = threshold

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        is_positive = super().fit(X, y, sample_weight).classes_ == self.positive
        if sorted(is_positive) != [False, True]:
            raise ValueError(f"A threshold needs two classes, of which {self.positive!r} is one.")
        self.priors_ = np.where(is_positive, self.threshold, 1 - self.threshold)
        return self

    def decide(self, probabilities: Floats) -> NDArray[Any]:
        place = int(self.classes_[1] == self.positive)
        return self.classes_[np.where(probabilities[:, place] > self.threshold, place, 1 - place)]


def unwrapped(model: Any) -> Any:
    """Return a fitted model without any of these rules around it."""
    return model.model_ if isinstance(model, BalancedClassifier) else model
