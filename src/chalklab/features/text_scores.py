"""Free text as a few numbers, for trees, which make little of thousands of rare words."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge

from chalklab.arrays import Floats
from chalklab.features.roles import TEXT, class_indicators
from chalklab.features.selection import TypedColumns
from chalklab.features.tokens import as_texts, whole_words
from chalklab.features.vectorizer import TextVectorizer
from chalklab.features.weights import checked_weights

PARTS = 5
MAX_WORDS = 30_000  # each has a coefficient for each class in a model's file
L2 = 0.5  # rows of TF-IDF have length 1


class ScoredColumns(TypedColumns):
    """`TypedColumns`, with each free text replaced by what a ridge regression makes of its words.

    A number has one such score, and so have two classes; more have one each. As in target
    encoding, `fit_transform` scores each training row by a fit to other rows, or the model that
    follows would trust the scores far too much. New rows get the mean of those fits.
    """

    def __init__(
        self,
        roles: dict[str, str],
        max_categories: int | None = None,
        dates_as_numbers: bool = False,
        classifies: bool = False,
    ) -> None:
        super().__init__(roles, max_categories, dates_as_numbers)
        self.classifies = classifies

    def fit(self, X: pd.DataFrame, y: Any = None, sample_weight: Any = None) -> Self:
        self.fit_transform(X, y, sample_weight)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any, sample_weight: Any = None) -> pd.DataFrame:
        super().fit(X, y, sample_weight)
        weights = checked_weights(sample_weight, len(X))
        if self.classifies:
            classes, codes = np.unique(np.asarray(y), return_inverse=True)
            targets = class_indicators(codes, len(classes))
        else:
            targets = np.asarray(y, float)[:, None]
        targets = targets - np.average(targets, axis=0, weights=weights)
        self.vectorizers_: dict[str, TextVectorizer] = {}
        self.coefficients_: dict[str, Floats] = {}  # (words, scores)
        scores = {}
        for name in self._named(TEXT):
            texts = np.array(as_texts(X[name]), dtype=object)
            if not any(map(whole_words, texts)):
                continue
            self.vectorizers_[name] = TextVectorizer(max_words=MAX_WORDS)
            words = self.vectorizers_[name].fit_transform(texts)
            parts = pd.util.hash_array(texts) % PARTS  # so that equal texts stay together
            coefficients, scores[name] = _cross_fitted(words, targets, weights, parts)
            self.coefficients_[name] = coefficients.astype(np.float32)  # half the file
        return self._joined(X, scores)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        scores = {
            name: vectorizer.transform(X[name]) @ self.coefficients_[name]
            for name, vectorizer in self.vectorizers_.items()
            if name in X  # or `_joined` names the missing column
        }
        return self._joined(X, scores)

    def _joined(self, X: pd.DataFrame, scores: dict[str, Floats]) -> pd.DataFrame:
        columns = {
            f"{name} (text score {at})": score
            for name, matrix in scores.items()
            for at, score in enumerate(matrix.T, 1)
        }
        return super().transform(X).assign(**columns)


def _cross_fitted(
    words: Any, targets: Floats, weights: Floats | None, parts: Any
) -> tuple[Floats, Floats]:
    """Return the mean coefficients of the fits without each part, and the parts' own scores."""
    total, scores = np.zeros((words.shape[1], targets.shape[1])), np.zeros_like(targets)
    distinct = np.unique(parts)
    for part in distinct if len(distinct) > 1 else ():
        rest = parts != part
        ridge = Ridge(L2, fit_intercept=False, solver="lsqr", tol=1e-3)
        ridge.fit(words[rest], targets[rest], None if weights is None else weights[rest])
        coefficients = np.atleast_2d(ridge.coef_).T
        scores[~rest] = words[~rest] @ coefficients
        total += coefficients
    return total / len(distinct), scores
