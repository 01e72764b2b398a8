"""Boosting as a yardstick: scikit-learn's, for rare classes, row weights and amounts too."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import RegressorMixin, clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from chalklab.arrays import Floats
from chalklab.features.weights import as_copies
from chalklab.models.base import Estimator, LikeliestClass
from chalklab.models.losses import AUTO, DEVIANCES, POWERS, ChoosesLoss, check_target
from chalklab.rules import POSITIVE, one_of, whole

MAX_BINS = 255  # scikit-learn's
PILOT = {"max_iter": 15, "learning_rate": 0.2, "early_stopping": False}
# The gamma loss has no curvature where y is far below the mean, so plain Newton steps diverge.
GAMMA = {"loss": "gamma", "l2_regularization": 1.0}


class BoostingClassifier(HistGradientBoostingClassifier, LikeliestClass):
    """`HistGradientBoostingClassifier`, whose own validation split refuses rare classes.

    Where it would, a class's only row stays in training, and at least one row of each other class
    is held out. Weights count as they do for `BoostingRegressor`.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, y, w = _cases(X, y, sample_weight)
        _, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
        held_out = int(np.ceil(self.validation_fraction * len(y)))
        if self.early_stopping is not True or (sizes.min() > 1 and held_out >= len(sizes)):
            return super().fit(X, y, w)
        shared, train = np.flatnonzero(sizes[codes] > 1), np.ones(len(y), bool)
        if len(shared):
            held_out = np.clip(held_out, np.sum(sizes > 1), len(shared) // 2)
            split = StratifiedShuffleSplit(1, test_size=held_out, random_state=self.random_state)
            train[shared[next(split.split(shared, codes[shared]))[1]]] = False
        train[np.unique(codes, return_index=True)[1][np.bincount(codes, train) == 0]] = True
        stop = train if train.all() else ~train
        w_train, w_val = (None, None) if w is None else (w[train], w[stop])
        validation = {"X_val": X[stop], "y_val": y[stop], "sample_weight_val": w_val}
        return super().fit(X[train], y[train], w_train, **validation)


class BoostingRegressor(HistGradientBoostingRegressor):
    """`HistGradientBoostingRegressor`, but a row of weight 30 fills a leaf as 30 rows would."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        return super().fit(*_cases(X, y, sample_weight))


class LogLinkBoosting(ChoosesLoss, RegressorMixin, Estimator):
    """Boosted trees for the logarithm of a mean, whose predictions add up to the total.

    Counts and amounts are noisy, and trees that follow the noise predict too little. So boosting
    stops early, and one factor then restores the total. scikit-learn has no Tweedie loss, but its
    gradient is Poisson's times mean¹⁻ᵖᵒʷᵉʳ, so we weigh the rows by that, from a short first fit.

    Attributes
    ----------
    trees_ : HistGradientBoostingRegressor
    factor_ : float
    """

    losses = DEVIANCES
    _rules: ClassVar = {
        "loss": one_of(AUTO, *losses),
        "learning_rate": POSITIVE,
        "max_iter": whole(1),
        "max_leaf_nodes": whole(2),
        "random_state": whole(0),
    }

    def __init__(
        self,
        loss: str = AUTO,
        learning_rate: float = 0.1,
        max_iter: int = 300,
        max_leaf_nodes: int = 8,
        random_state: int = 0,
    ) -> None:
        self.loss = loss
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.max_leaf_nodes = max_leaf_nodes
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.check_settings()
        X, y, weights = _cases(X, y, sample_weight)
        check_target(y, self._loss)
        mean = np.average(y, weights=weights)
        y, fitting_weights = y / mean, weights
        settings = self.get_params() | (GAMMA if self._loss == "gamma" else {"loss": "poisson"})
        # The validation rows, a tenth, must not take every target that is above 0.
        trees = HistGradientBoostingRegressor(**settings, early_stopping=np.count_nonzero(y) > 9)
        if self._loss == "tweedie":
            means = clone(trees).set_params(**PILOT).fit(X, y, weights).predict(X)
            fitting_weights = means ** (1 - POWERS["tweedie"]) * (1 if weights is None else weights)
        self.trees_ = trees.fit(X if self._loss != "tweedie" else _binned(X), y, fitting_weights)
        self.factor_ = float(mean / np.average(trees.predict(X), weights=weights))
        self.n_features_in_ = trees.n_features_in_
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        return self.factor_ * self.trees_.predict(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.target_tags.positive_only = True
        return tags


def _cases(X: Any, y: Any, sample_weight: Any) -> tuple[Any, NDArray[Any], Floats | None]:
    X = X if hasattr(X, "shape") else np.asarray(X)
    X, y, weights = as_copies(X, np.asarray(y), sample_weight)
    return X if weights is None else _binned(X), y, weights


def _binned(X: Any) -> Any:
    """Round each number to one of 255 of its quantiles, as the trees would.

    Under weights scikit-learn sorts a column once for each bin, which takes longer than the fit.
    """

    def rounded(column: pd.Series) -> Any:
        if column.dtype.kind not in "fiu" or column.nunique() <= MAX_BINS:
            return column
        values = column.to_numpy(float, na_value=np.nan)
        middles = np.nanquantile(values, (np.arange(MAX_BINS) + 0.5) / MAX_BINS, method="nearest")
        nearest = middles[((middles[1:] + middles[:-1]) / 2).searchsorted(values)]
        return np.where(np.isnan(values), np.nan, nearest)

    table = pd.DataFrame(X).apply(rounded)
    return table if isinstance(X, pd.DataFrame) else table.to_numpy()
