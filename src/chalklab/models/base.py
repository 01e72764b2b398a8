"""What every estimator shares: checked settings and checked input."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from chalklab.arrays import Floats, Indices
from chalklab.rules import Checked

_SET_BY_VALIDATION = {"n_features_in_", "feature_names_in_"}  # even if the fit then fails


class Estimator(Checked, BaseEstimator):
    """Base of our estimators.

    What only makes `predict` quick, such as a search tree, is named in `_derived`. It is never
    saved: `_prepare` builds it from the fitted attributes, at the end of `fit` and on loading.
    """

    _derived: ClassVar[set[str]] = set()

    def _training_data(self, X: Any, y: Any, **options: Any) -> tuple[Any, NDArray[Any]]:
        """Check settings and data for `fit`. Options are those of `validate_data`."""
        self.check_settings()
        return validate_data(self, X, y, dtype=np.float64, **options)

    def _query_data(self, X: Any, **options: Any) -> Any:
        """Check the input of `predict` and its kin against what was fitted."""
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False, **options)

    def _prepare(self) -> None:
        """Build the `_derived` attributes."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self._derived}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if any(name.endswith("_") for name in state.keys() - _SET_BY_VALIDATION):
            self._prepare()


def predict_with_probabilities(model: Any, X: Any) -> tuple[NDArray[Any], Floats | None]:
    """Return the predictions, and the probabilities if there are any, with no work done twice.

    An estimator of ours whose predictions follow from its probabilities has a method `decide`.
    """
    if not hasattr(model, "predict_proba"):
        return model.predict(X), None
    if len(getattr(model, "steps", ())) > 1:
        model, X = model[-1], model[:-1].transform(X)
    probabilities = model.predict_proba(X)
    decides = hasattr(model, "decide") and type(model).__module__.startswith("chalklab.")
    return model.decide(probabilities) if decides else model.predict(X), probabilities


def encode_labels(y: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """Return the sorted classes, and each row's position among them."""
    if y.dtype.kind not in "iubU":
        check_classification_targets(y)
    if y.dtype.kind in "iu" and y.size and y.min() >= 0 and y.max() < len(y):  # no need to sort
        positions = y.astype(np.intp, copy=False)
        present = np.bincount(positions) > 0
        return np.flatnonzero(present).astype(y.dtype), (present.cumsum() - 1)[positions]
    return np.unique(y, return_inverse=True)
