"""What `mlflow.pyfunc.load_model` calls. Stored runs name this module, so it must not move."""

import pkgutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from chalklab.models.storage import load_model, read_about


@dataclass
class _Predictor:
    model: Any
    columns: list[str]

    def predict(self, rows: Any, params: Any = None) -> Any:
        """Predict from a DataFrame by column name, or from an array in the training order."""
        if not isinstance(rows, pd.DataFrame):
            rows = pd.DataFrame(rows, columns=self.columns)
        return self.model.predict(rows[self.columns])

    def get_raw_model(self) -> Any:
        return self.model


def _load_pyfunc(path: str) -> _Predictor:
    # Any MLflow model names code to import, so loading one is already a decision to trust it.
    named = Path(path).with_name("class.txt")
    trusted = [pkgutil.resolve_name(named.read_text("utf-8"))] if named.exists() else []
    return _Predictor(load_model(path, trusted), list(read_about(path)["columns"]))
