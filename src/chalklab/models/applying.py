"""Applying a model to a table whose columns are matched by name."""

from typing import Any

import pandas as pd

from chalklab.models.base import predict_with_probabilities


def predict_table(model: Any, table: pd.DataFrame) -> pd.DataFrame:
    """Return a `prediction` for each row and, if the model has them, `probability_<class>`."""
    predicted, probabilities = predict_with_probabilities(model, table)
    answers = {"prediction": predicted}
    if probabilities is not None:
        names = [f"probability_{label}" for label in model.classes_]
        answers |= dict(zip(names, probabilities.T, strict=True))
    return pd.DataFrame(answers, index=table.index)
