"""What every estimator shares: checked settings and checked input."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from chalklab.arrays import Floats, Indices
from chalklab.errors import ChalklabError
from chalklab.parallel import map_blocks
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
        X, y = validate_data(self, X, y, dtype=np.float64, ensure_all_finite=False, **options)
        return self._finite(X), y

    def _query_data(self, X: Any, **options: Any) -> Any:
        """Check the input of `predict` and its kin against what was fitted."""
        check_is_fitted(self)
        options |= {"dtype": np.float64, "ensure_all_finite": False, "reset": False}
        return self._finite(validate_data(self, X, **options))

    def _finite(self, X: Any) -> Any:
        """Return X, or name its first value that is not a finite number."""
        values = (X.data if sparse.issparse(X) else X).ravel(order="K")
        if all(map_blocks(lambda part: np.isfinite(values[part]).all(), len(values), 2**21)):
            return X
        cells = sparse.coo_array(X)
        at = np.isfinite(cells.data).argmin()
        raise ChalklabError(
            f"{type(self).__name__} takes no missing (NaN) or infinite values, and "
            f"X[{cells.row[at]}, {cells.col[at]}] is {cells.data[at]}. "
            "Fill such values in or leave their rows out."
        )

    def _prepare(self) -> None:
        """Build the `_derived` attributes."""

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self._derived}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if any(name.endswith("_") for name in state.keys() - _SET_BY_VALIDATION):
            self._prepare()


class LikeliestClass:
    """A classifier that predicts the class with the largest probability."""

    classes_: NDArray[Any]
    predict_proba: Callable[[Any], Floats]

    def predict(self, X: Any) -> NDArray[Any]:
        return self.decide(self.predict_proba(X))

    def decide(self, probabilities: Floats) -> NDArray[Any]:
        """Return the class for each row of `probabilities`, of shape (rows, classes)."""
        return self.classes_[probabilities.argmax(axis=1)]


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
