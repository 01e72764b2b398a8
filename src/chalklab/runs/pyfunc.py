"""What `mlflow.pyfunc.load_model` calls. Stored runs name this module, so it must not move."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException

from chalklab.data.dataset import TEXT
from chalklab.data.tables import read_table
from chalklab.errors import ChalklabError
from chalklab.models.storage import load_model, needs_trust, read_about


class _BadRowsError(MlflowException, ChalklabError):
    """A served model passes on the message only of MLflow's own errors."""


@dataclass
class _Predictor:
    model: Any
    columns: dict[str, str]
    dialect: dict[str, Any]

    def predict(self, rows: Any, params: Any = None) -> Any:
        """Answer as `chalklab predict` does: columns are found by name, and read as in training."""
        table = self._frame(rows)
        if self.columns != {TEXT: "text"} or TEXT not in table:  # a corpus's texts stay as they are
            try:
                table = read_table(table, like=self.columns, dialect=self.dialect).table
            except ChalklabError as error:
                raise _BadRowsError.invalid_parameter_value(str(error)) from None
        return self.model.predict(table[list(self.columns)])

    def get_raw_model(self) -> Any:
        return self.model

    def _frame(self, rows: Any) -> pd.DataFrame:
        if isinstance(rows, Mapping):
            rows = [{name: np.asarray(cells, object).tolist() for name, cells in rows.items()}]
        table = pd.DataFrame(rows)
        if len(table) == 1:  # MLflow, too, makes a dictionary of lists into one row of lists
            lists = [name for name, cell in table.iloc[0].items() if isinstance(cell, list)]
            table = table.explode(lists, ignore_index=True).infer_objects() if lists else table
        is_array = not isinstance(rows, pd.DataFrame) and table.columns.dtype.kind == "i"
        return table.set_axis(list(self.columns), axis="columns") if is_array else table


def _load_pyfunc(path: str) -> _Predictor:
    # Any MLflow model names code to import, so loading one is already a decision to trust it.
    model, about = load_model(path, trusted=needs_trust(path)), read_about(path)
    return _Predictor(model, about["columns"], about.get("habits", {}))
