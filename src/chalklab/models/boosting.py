"""The yardstick for classes: scikit-learn's boosting, with early stopping on any table."""

from typing import Any, Self

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.utils import _safe_indexing as rows_of


class BoostingClassifier(HistGradientBoostingClassifier):
    """`HistGradientBoostingClassifier`, whose own validation split refuses rare classes.

    Where it would, a class's only row stays in training, and at least one row of each other class
    is held out.
    """

    def fit(self, X: Any, y: Any) -> Self:
        y = np.asarray(y)
        _, codes, sizes = np.unique(y, return_inverse=True, return_counts=True)
        held_out = int(np.ceil(self.validation_fraction * len(y)))
        if self.early_stopping is not True or (sizes.min() > 1 and held_out >= len(sizes)):
            return super().fit(X, y)
        shared, train = np.flatnonzero(sizes[codes] > 1), np.ones(len(y), bool)
        if len(shared):
            held_out = np.clip(held_out, np.sum(sizes > 1), len(shared) // 2)
            split = StratifiedShuffleSplit(1, test_size=held_out, random_state=self.random_state)
            train[shared[next(split.split(shared, codes[shared]))[1]]] = False
        train[np.unique(codes, return_index=True)[1][np.bincount(codes, train) == 0]] = True
        stop = train if train.all() else ~train
        return super().fit(rows_of(X, train), y[train], X_val=rows_of(X, stop), y_val=y[stop])

    def decide(self, probabilities: Any) -> Any:
        """Return what `predict` would, given the result of `predict_proba`."""
        return self.classes_[probabilities.argmax(axis=1)]
