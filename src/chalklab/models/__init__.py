"""The lectures' methods as scikit-learn estimators: arrays in, arrays out.

Each name is imported on first use, so that a pipeline stage loads, and depends on, only the
model that it trains.
"""

from importlib import import_module
from typing import Any

_MODULE_OF = {
    "GaussianNaiveBayes": "naive_bayes",
    "TextNaiveBayes": "naive_bayes",
    "LogisticRegression": "logistic",
    "LeastSquaresClassifier": "least_squares",
    "KNNClassifier": "knn",
    "KNNRegressor": "knn",
    "LinearModel": "linear",
    "KernelSmoother": "smoothers",
    "SplineSmoother": "spline",
    "LeastSquaresSmoother": "smoothers",
    "CategoryMeans": "smoothers",
    "NeighbourSmoother": "smoothers",
    "MentionClassifier": "mentions",
    "TextVectorizer": "vectorizer",
    "TableEncoder": "encoder",
    "load_model": "storage",
    "save_model": "storage",
}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
