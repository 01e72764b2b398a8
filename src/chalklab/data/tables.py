"""Reading a user's table."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from chalklab.data.dataset import Dataset
from chalklab.data.options import ReadOptions
from chalklab.errors import ChalklabError, suggestion

__all__ = ["ReadOptions", "find_column", "kinds", "read_table"]

WORK_IT_OUT = ReadOptions()


def read_table(
    path: Path | str,
    options: ReadOptions = WORK_IT_OUT,
    *,
    target: str | None = None,
    like: Mapping[str, str] | None = None,
) -> Dataset:
    """Read a table, with each row's line in the file as its index."""
    table = pd.read_csv(path, sep=None, engine="python", header=None, dtype=str)
    first_line = 1
    if options.header != 0 and pd.to_numeric(table.iloc[0], errors="coerce").isna().all():
        names, first_line = list(table.iloc[0]), 2
        table = table.iloc[1:]
    else:
        names = [f"column_{place + 1}" for place in range(table.shape[1])]
    table = table.set_axis(names, axis=1).set_axis(range(first_line, first_line + len(table)))
    for name in names:
        if pd.to_numeric(table[name], errors="coerce").count() == table[name].count():
            whole = table[name].str.fullmatch(r"-?\d+").all()
            table[name] = table[name].astype(int if whole else float)
    if target is not None:
        find_column(table, target)
    return Dataset(table.rename(columns={find_column(table, name): name for name in like or {}}))


def kinds(table: pd.DataFrame) -> dict[str, str]:
    """Return each column's kind: "number", "boolean", "date" or "text"."""
    by_code = {"f": "number", "i": "number", "b": "boolean", "M": "date"}
    return {name: by_code.get(dtype.kind, "text") for name, dtype in table.dtypes.items()}


def find_column(table: pd.DataFrame, name: str) -> str:
    """Return the column that `name` means, whatever its letter case and spacing."""
    for column in table.columns:
        if column.casefold().split() == name.casefold().split():
            return column
    raise ChalklabError(f"There is no column {name!r}. {suggestion(name, list(table.columns))}")
