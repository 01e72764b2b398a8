"""Which estimators take row weights. `chalklab.features.weights` says what those mean."""

from typing import Any

from sklearn.utils.validation import has_fit_parameter

from chalklab.models.balancing import BalancedClassifier


def takes_weights(model: Any) -> bool:
    """Say whether `fit` takes `sample_weight`. A wrapper of ours does if its model does."""
    if isinstance(model, BalancedClassifier):
        return takes_weights(model.model)
    return bool(has_fit_parameter(model, "sample_weight"))
