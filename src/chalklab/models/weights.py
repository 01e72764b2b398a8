"""Giving row weights to any estimator. `chalklab.features.weights` says what those mean."""

from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from chalklab.models.base import Estimator


def takes_weights(model: Any) -> bool:
    """Say whether `fit_weighted` can pass on weights. A wrapper of ours can if its model does."""
    if isinstance(model, Pipeline):
        return takes_weights(model[-1])
    if isinstance(model, Estimator) and hasattr(model, "model"):
        return takes_weights(model.model)
    return bool(has_fit_parameter(model, "sample_weight"))


def fit_weighted(model: Any, X: Any, y: Any, sample_weight: Any = None) -> Any:
    """Fit the model. In a pipeline, the weights go to the last step."""
    keyword, last = "", model
    while isinstance(last, Pipeline):
        name, last = last.steps[-1]
        keyword += f"{name}__"
    weights = {} if sample_weight is None else {f"{keyword}sample_weight": sample_weight}
    return model.fit(X, y, **weights)
