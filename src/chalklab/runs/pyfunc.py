"""What `mlflow.pyfunc.load_model` calls. Stored runs name this module, so it must not move."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException

from chalklab.errors import ChalklabError
from chalklab.prediction.storage import load_model, needs_trust
from chalklab.prediction.table_pipeline import WARNING


class _BadRowsError(MlflowException, ChalklabError):
    """A served model passes on the message only of MLflow's own errors."""


@dataclass
class _Predictor:
    model: Any

    def predict(self, rows: Any, params: dict[str, Any] | None = None) -> Any:
        """Return the predictions or, if `params` ask for it, the whole table of answers."""
        rows, params = _unwrapped(rows), params or {}
        try:
            if not params.get("answers") and params.get("interval") is None:
                return self.model.predict(rows)
            answers = self.model.answers(rows, params.get("interval"))
        except ChalklabError as error:
            raise _BadRowsError.invalid_parameter_value(str(error)) from None
        # JSON has no NaN.
        answers = answers.astype({WARNING: object}).fillna({WARNING: ""})
        for name in answers.columns[answers.isna().any()]:
            answers[name] = answers[name].astype("Float64")
        return answers

    def get_raw_model(self) -> Any:
        return self.model


def _load_pyfunc(path: str) -> _Predictor:
    # Any MLflow model names code to import, so loading one is already a decision to trust it.
    return _Predictor(load_model(path, trusted=needs_trust(path)))


def _unwrapped(value: Any) -> Any:
    """Undo what MLflow does to rows on their way here."""
    if isinstance(value, np.ndarray) and value.ndim == 0:  # its server makes each cell an array
        return value[()]
    if isinstance(value, dict):
        return {name: _unwrapped(cells) for name, cells in value.items()}
    if isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        return [_unwrapped(each) for each in value]
    if isinstance(value, pd.DataFrame) and len(value) == 1:
        # Under a signature with inputs, as 0.2.0 wrote, columns of strings arrive as one row.
        row = value.iloc[0]
        return row.to_dict() if all(isinstance(cell, list) for cell in row) else value
    return value
