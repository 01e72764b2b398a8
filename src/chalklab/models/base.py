"""What every estimator shares: checked settings and checked input."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from chalklab.rules import Rule, enforce

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


class Estimator(BaseEstimator):
    """Base of our estimators.

    scikit-learn's validation takes longer than a whole fit on 150 rows. So plainly valid arrays
    pass at once, and everything else goes to `validate_data`, which converts or refuses it.
    """

    _rules: ClassVar[Mapping[str, Rule]] = {}

    def check_settings(self) -> None:
        """Raise a `SettingError` that names the first impossible setting."""
        enforce(self, self._rules)

    def _training_data(self, X: Any, y: Any, **options: Any) -> tuple[Any, NDArray[Any]]:
        """Check settings and data for `fit`. Options are those of `validate_data`."""
        self.check_settings()
        if _is_finite(X, ndim=2) and _is_target(y, rows=len(X)):
            self.n_features_in_ = X.shape[1]
            vars(self).pop("feature_names_in_", None)
            return X, y
        return validate_data(self, X, y, dtype=np.float64, **options)

    def _query_data(self, X: Any, **options: Any) -> Any:
        """Check the input of `predict` and its kin against what was fitted."""
        fitted = vars(self)
        if (
            _is_finite(X, ndim=2)
            and X.shape[1] == fitted.get("n_features_in_")
            and "feature_names_in_" not in fitted
        ):
            return X
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False, **options)


def encode_labels(y: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """Return the sorted classes, and each row's position among them."""
    if y.dtype.kind not in "iubU":
        check_classification_targets(y)
    return np.unique(y, return_inverse=True)


def _is_finite(array: Any, ndim: int) -> bool:
    if type(array) is not np.ndarray or array.ndim != ndim or array.dtype != np.float64:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        return array.size > 0 and bool(np.isfinite(array.sum()))


def _is_target(y: Any, rows: int) -> bool:
    if type(y) is not np.ndarray or y.shape != (rows,):
        return False
    return y.dtype.kind in "iubU" or _is_finite(y, ndim=1)
