"""The lectures' methods as scikit-learn estimators: arrays in, arrays out.

Each name is imported on first use, so that a pipeline stage loads, and depends on, only the
model that it trains.
"""

from chalklab.lazy import lazy_getattr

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
    "GeneralisedLinearModel": "models.glm",
    "ForestRegressor": "models.forest",
    "ForestClassifier": "models.forest",
    "MentionClassifier": "models.mentions",
    "TextVectorizer": "features.vectorizer",
    "TableEncoder": "features.encoder",
    "load_model": "prediction.storage",
    "save_model": "prediction.storage",
}
__all__ = list(_MODULE_OF)
__dir__ = __all__.copy
__getattr__ = lazy_getattr(__name__, _MODULE_OF)
