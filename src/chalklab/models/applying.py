"""Applying a model to a table whose columns are matched by name."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin

from chalklab.errors import ChalklabError
from chalklab.models.base import Estimator, Floats, predict_with_probabilities
from chalklab.models.columns import require_columns


class NumericColumns(TransformerMixin, Estimator):
    """Hand a table's numeric columns to a model unchanged, in the order that it was fitted on."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> "NumericColumns":
        self.columns_ = list(X.columns)
        return self

    def transform(self, X: Any) -> Floats:
        if not isinstance(X, pd.DataFrame):
            return np.asarray(X, dtype=np.float64)
        require_columns(X, self.columns_)
        values = np.column_stack([X[name].to_numpy(np.float64) for name in self.columns_])
        for name, gaps in zip(self.columns_, np.isnan(values).sum(axis=0), strict=True):
            if gaps:
                raise ChalklabError(
                    f"Column {name!r} is empty in {gaps:,} of {len(X):,} rows. With data.kind "
                    "'numbers' nothing is filled in: fill the cells, or train with 'table'."
                )
        return values

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        return np.array(self.columns_, dtype=object)


def predict_table(model: Any, table: pd.DataFrame) -> pd.DataFrame:
    """Return a `prediction` for each row and, if the model has them, `probability_<class>`."""
    predicted, probabilities = predict_with_probabilities(model, table)
    answers = {"prediction": predicted}
    if probabilities is not None:
        names = [f"probability_{label}" for label in model.classes_]
        answers |= dict(zip(names, probabilities.T, strict=True))
    return pd.DataFrame(answers, index=table.index)
