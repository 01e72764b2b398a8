"""What `mlflow.pyfunc.load_model` calls. Stored runs name this module, so it must not move."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np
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
        return answers.astype({WARNING: object}).fillna({WARNING: ""})  # JSON has no NaN

    def get_raw_model(self) -> Any:
        return self.model


def _load_pyfunc(path: str) -> _Predictor:
    # Any MLflow model names code to import, so loading one is already a decision to trust it.
    return _Predictor(load_model(path, trusted=needs_trust(path)))


def _unwrapped(value: Any) -> Any:
    """MLflow's server puts a cell in an array of its own if the signature lacks its column."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return value[()]
    if isinstance(value, dict):
        return {name: _unwrapped(cells) for name, cells in value.items()}
    if isinstance(value, list) or (isinstance(value, np.ndarray) and value.dtype == object):
        return [_unwrapped(each) for each in value]
    return value


def _enforce_schema(rows: Any, schema: Any, flavor: str | None = None) -> Any:
    """Leave the rows of this loader's models to their own reader, and all others to MLflow.

    MLflow drops each column that a signature does not spell exactly, and refuses an array. It has
    no setting for this. If it renames its function, its own stricter check applies again.
    """
    return rows if flavor == __name__ else _mlflows_enforce_schema(rows, schema, flavor)


_pyfunc: Any = import_module("mlflow.pyfunc")
_mlflows_enforce_schema: Any = getattr(_pyfunc, "_enforce_schema", None)
_pyfunc._enforce_schema = _enforce_schema
