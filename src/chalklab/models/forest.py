"""A forest as a yardstick: scikit-learn's extremely randomised trees, on a mixed table.

They are strong where boosting is weak: on few rows, and where many columns act together.
"""

import math
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.utils import Tags
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from chalklab.arrays import Floats
from chalklab.features.roles import as_numbers
from chalklab.features.weights import as_copies
from chalklab.models.base import Estimator, LikeliestClass, encode_labels
from chalklab.rules import NONE, POSITIVE, Rule, whole

MAX_BYTES = 30_000_000  # of all the trees, in memory and in a file
NODE_BYTES = 80  # and 8 more for each class
MAX_TRIED = 60  # columns at a split
TREES, WORK = (12, 50), 750_000  # the range of their number, and trees × rows × columns tried
SPLIT_ROWS, SPLIT_FRACTION = 5, 1 / 600  # the least that a node needs to be split
# A number's extreme hundredths get a twentieth of its range each, so that no outlier draws the
# thresholds away from the rest.
QUANTILES, POSITIONS = (0, 0.01, 0.99, 1), (0, 0.05, 0.95, 1)
PRIOR_ROWS = 5  # with which the overall mean counts in a category's


class _Forest(Estimator):
    """Turns every column into an order, in which the trees then draw their thresholds."""

    _rules: ClassVar = {
        "n_trees": whole(1) | NONE,
        "max_features": Rule(lambda v: POSITIVE.holds(v) and v <= 1, "above 0 and at most 1"),
        "min_leaf": whole(1),
        "random_state": whole(0),
    }

    def __init__(
        self,
        n_trees: int | None = None,
        max_features: float = 0.7,
        min_leaf: int = 1,
        random_state: int = 0,
    ) -> None:
        self.n_trees = n_trees
        self.max_features = max_features
        self.min_leaf = min_leaf
        self.random_state = random_state

    def _cases(self, X: Any, y: Any, sample_weight: Any) -> tuple[pd.DataFrame, Any, Floats | None]:
        self.check_settings()
        table = self._table(X, reset=True)
        check_consistent_length(table, y)
        return as_copies(table, y, sample_weight)

    def _grow(self, kind: type, table: pd.DataFrame, y: Any, targets: Floats, weights: Any) -> Self:
        """`targets` is y as a matrix: one column of numbers, or an indicator of each class."""
        self.mean_ = np.average(targets, axis=0, weights=weights)
        residuals = targets - self.mean_
        w = np.ones(len(y)) if weights is None else weights
        self.orders_ = [
            _category_order(each, residuals, w) if isinstance(each, pd.Series) else _quantiles(each)
            for each in _columns(table)
        ]
        tried = min(math.ceil(self.max_features * table.shape[1]), MAX_TRIED)
        trees = self.n_trees or int(np.clip(WORK // (len(y) * tried), *TREES))
        leaves = max(2, MAX_BYTES // (2 * trees * (NODE_BYTES + 8 * targets.shape[1])))
        self.trees_ = kind(
            trees,
            max_features=tried,
            min_samples_split=max(SPLIT_ROWS, int(SPLIT_FRACTION * len(y))),
            min_samples_leaf=self.min_leaf,
            max_leaf_nodes=leaves if len(y) > leaves else None,
            random_state=self.random_state,
        ).fit(self._ordered(table), y, weights)
        return self

    def _answers(self, X: Any, method: str) -> Floats:
        """Count the overall mean as half a tree, so that nothing seen in training is ruled out."""
        check_is_fitted(self)
        found = getattr(self.trees_, method)(self._ordered(self._table(X, reset=False)))
        return found + (self.mean_ - found) * (0.5 / (len(self.trees_) + 0.5))

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        is_table = isinstance(X, pd.DataFrame)
        options = {"skip_check_array": is_table, "ensure_all_finite": "allow-nan"}
        return pd.DataFrame(validate_data(self, X, reset=reset, **options))

    def _ordered(self, table: pd.DataFrame) -> NDArray[np.float32]:
        matrix = np.empty(table.shape, np.float32, order="F")
        for out, order, column in zip(matrix.T, self.orders_, _columns(table), strict=True):
            if isinstance(order, dict):
                codes, values = pd.factorize(column)
                scores = [order.get(value, 0.0) for value in [*values, None]]
                out[:] = np.array(scores)[codes]
            else:
                out[:] = np.interp(column, *order)
        return matrix

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class ForestRegressor(RegressorMixin, _Forest):
    """Predict the mean target of the training rows that share a row's leaves.

    X is an array, or a DataFrame of numbers and pandas categories. Both may have gaps.

    Parameters
    ----------
    n_trees : int or None
        None grows 50 on a small table, and as few as 12 on a large one, where each takes long.
    max_features : float
        The fraction of the columns that each split tries, up to 60 of them.
    min_leaf : int
        The fewest rows in a leaf. A noisy target needs several.
    random_state : int

    >>> x = np.linspace(0, 1, 100)[:, None]
    >>> ForestRegressor().fit(x, 10 * (x[:, 0] > 0.5)).predict([[0.1], [0.9]]).round()
    array([ 0., 10.])
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        y = validate_data(self, y=y, y_numeric=True).astype(float)
        table, y, weights = self._cases(X, y, sample_weight)
        return self._grow(ExtraTreesRegressor, table, y, y[:, None], weights)

    def predict(self, X: Any) -> Floats:
        return self._answers(X, "predict")


class ForestClassifier(LikeliestClass, ClassifierMixin, _Forest):
    """Predict the classes' proportions in a row's leaves. All else is as in `ForestRegressor`."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        table, y, weights = self._cases(X, validate_data(self, y=y), sample_weight)
        self.classes_, codes = encode_labels(y)
        indicators = np.eye(len(self.classes_))[codes]
        return self._grow(ExtraTreesClassifier, table, codes, indicators, weights)

    def predict_proba(self, X: Any) -> Floats:
        return self._answers(X, "predict_proba")


def _columns(table: pd.DataFrame) -> list[Any]:
    """Return each column: categories as they are, and numbers as floats."""
    is_category = [isinstance(dtype, pd.CategoricalDtype) for dtype in table.dtypes]
    numbers = iter(as_numbers(table.loc[:, np.logical_not(is_category)]).T)
    return [table.iloc[:, at] if flag else next(numbers) for at, flag in enumerate(is_category)]


def _quantiles(values: Floats) -> Floats:
    """Return the distinct `QUANTILES`, and their positions."""
    known = values[~np.isnan(values)]
    knots, places = np.unique(
        np.quantile(known if len(known) else 0.0, QUANTILES), return_inverse=True
    )
    return np.array([knots, np.bincount(places, POSITIONS) / np.bincount(places)])


def _category_order(column: pd.Series, residuals: Floats, weights: Floats) -> dict[Any, float]:
    """Score each category, and None for a gap, along the direction in which their means differ."""
    codes, values = pd.factorize(column, sort=True)
    codes, size = codes % (len(values) + 1), len(values) + 1
    sums = np.array([np.bincount(codes, weights * each, size) for each in residuals.T]).T
    means = sums / (np.bincount(codes, weights, size)[:, None] + PRIOR_ROWS)
    scores = np.linalg.svd(means, full_matrices=False)[0][:, 0]
    scores *= np.sign(scores[np.abs(scores) > 1e-6][0])  # whatever the order of the classes
    return dict(zip([*values.tolist(), None], scores.tolist(), strict=True))
