"""Handing a model the table itself, for one that does its own encoding."""

from typing import Any, Self

import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from chalklab.features.roles import require_columns


class TableColumns(TransformerMixin, BaseEstimator):
    """Pick the columns of training by name, in training's order, and leave them as they are."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.columns_ = list(X.columns)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        require_columns(X, self.columns_)
        return X[self.columns_]
