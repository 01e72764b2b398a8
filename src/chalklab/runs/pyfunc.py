"""What `mlflow.pyfunc.load_model` calls. Stored runs name this module, so it must not move."""

from dataclasses import dataclass
from typing import Any

from mlflow.exceptions import MlflowException

from chalklab.errors import ChalklabError
from chalklab.models.storage import load_model, needs_trust


class _BadRowsError(MlflowException, ChalklabError):
    """A served model passes on the message only of MLflow's own errors."""


@dataclass
class _Predictor:
    model: Any

    def predict(self, rows: Any, params: Any = None) -> Any:
        try:
            return self.model.predict(rows)
        except ChalklabError as error:
            raise _BadRowsError.invalid_parameter_value(str(error)) from None

    def get_raw_model(self) -> Any:
        return self.model


def _load_pyfunc(path: str) -> _Predictor:
    # Any MLflow model names code to import, so loading one is already a decision to trust it.
    return _Predictor(load_model(path, trusted=needs_trust(path)))
