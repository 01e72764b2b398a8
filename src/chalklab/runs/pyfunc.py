"""What `mlflow.pyfunc.load_model` calls. Stored runs name this module, so it must not move."""

import pkgutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from chalklab.data.dataset import TEXT
from chalklab.data.tables import read_table
from chalklab.errors import ChalklabError
from chalklab.models.storage import load_model, read_about


@dataclass
class _Predictor:
    model: Any
    columns: dict[str, str]
    dialect: dict[str, Any]

    def predict(self, rows: Any, params: Any = None) -> Any:
        """Predict from a DataFrame by column name, or from an array in the training order."""
        if not isinstance(rows, pd.DataFrame):
            rows = pd.DataFrame(rows).set_axis(list(self.columns), axis="columns")
        is_corpus = list(self.columns) == [TEXT] and TEXT in rows
        table = rows if is_corpus else _as_trained(rows, self.columns, self.dialect)
        return self.model.predict(table[list(self.columns)])

    def get_raw_model(self) -> Any:
        return self.model


def _as_trained(
    rows: pd.DataFrame, columns: dict[str, str], dialect: dict[str, Any]
) -> pd.DataFrame:
    """Read the cells as training did: pandas leaves "yes", "3,5" and "31.01.2024" as text."""
    mixed = {name: "string" for name, dtype in rows.dtypes.items() if dtype.kind == "O"}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "rows.parquet")
        rows.astype(mixed).rename(columns=str).to_parquet(path, index=False)
        try:
            return read_table(path, like=columns, dialect=dialect).table
        except ChalklabError as error:
            raise ChalklabError(str(error).removeprefix(f"{path}: ")) from None


def _load_pyfunc(path: str) -> _Predictor:
    # Any MLflow model names code to import, so loading one is already a decision to trust it.
    named = Path(path).with_name("class.txt")
    trusted = [pkgutil.resolve_name(named.read_text("utf-8"))] if named.exists() else []
    about = read_about(path)
    return _Predictor(load_model(path, trusted), about["columns"], about.get("habits", {}))
