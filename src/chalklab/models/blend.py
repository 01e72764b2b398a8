"""A weighted mean of several models' answers. Where they err differently, it errs less."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from chalklab.arrays import Floats
from chalklab.models.base import Estimator, LikeliestClass


class _Blend(Estimator):
    """Each of `models` is a pipeline of an encoder and an estimator. `weights` add up to 1."""

    def __init__(self, models: Sequence[Pipeline], weights: Sequence[float]) -> None:
        self.models = models
        self.weights = weights

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        fitted = []
        for model in self.models:
            steps = [] if sample_weight is None else model.named_steps
            options = {f"{step}__sample_weight": sample_weight for step in steps}
            fitted.append(clone(model).fit(X, y, **options))
        return self.with_fitted(fitted)

    def with_fitted(self, models: list[Pipeline]) -> Self:
        """Take `models` as they were fitted elsewhere."""
        self.models_ = models
        return self


class BlendRegressor(RegressorMixin, _Blend):
    """Predict Σ wₘ · fₘ(x), with each model's prediction first brought within `bounds`."""

    def __init__(
        self,
        models: Sequence[Pipeline],
        weights: Sequence[float],
        bounds: tuple[float | None, float | None] = (None, None),
    ) -> None:
        super().__init__(models, weights)
        self.bounds = bounds

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        pairs = zip(self.weights, self.models_, strict=True)
        return np.sum([w * np.clip(model.predict(X), *self.bounds) for w, model in pairs], axis=0)


class BlendClassifier(LikeliestClass, ClassifierMixin, _Blend):
    """Predict the likeliest class under the probabilities Σ wₘ · Pₘ(class | x)."""

    def with_fitted(self, models: list[Pipeline]) -> Self:
        self.classes_ = np.unique(np.concatenate([model.classes_ for model in models]))
        return super().with_fitted(models)

    def predict_proba(self, X: Any) -> Floats:
        check_is_fitted(self)
        total = np.zeros((len(X), len(self.classes_)))
        for weight, model in zip(self.weights, self.models_, strict=True):
            places = pd.Index(self.classes_).get_indexer(model.classes_)  # a sample may lack some
            total[:, places] += weight * model.predict_proba(X)
        return total
