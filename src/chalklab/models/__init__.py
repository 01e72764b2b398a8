"""The lectures' methods as scikit-learn estimators: arrays in, arrays out.

Each name is imported on first use, so that a pipeline stage loads, and depends on, only the
model that it trains.
"""

from importlib import import_module
from typing import Any

_MODULE_OF = {
    "GaussianNaiveBayes": "models.naive_bayes",
    "TextNaiveBayes": "models.naive_bayes",
    "LogisticRegression": "models.logistic",
    "LeastSquaresClassifier": "models.least_squares",
    "KNNClassifier": "models.knn",
    "KNNRegressor": "models.knn",
    "LinearModel": "models.linear",
    "KernelSmoother": "models.smoothers",
    "SplineSmoother": "models.spline",
    "LeastSquaresSmoother": "models.smoothers",
    "CategoryMeans": "models.smoothers",
    "NeighbourSmoother": "models.smoothers",
    "AdditiveRegressor": "models.additive",
    "AdditiveClassifier": "models.additive",
    "MentionClassifier": "models.mentions",
    "TextVectorizer": "features.vectorizer",
    "TableEncoder": "features.encoder",
    "load_model": "models.storage",
    "save_model": "models.storage",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"chalklab.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
