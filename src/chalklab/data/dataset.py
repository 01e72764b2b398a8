"""The one form that every table and corpus takes once it is read."""

import html
import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import pyarrow as pa

from chalklab.files import replacing

Origin = Literal["original", "stand-in", "simulated", "user"]

# The columns of a corpus. Rows of a challenge's test split have no label.
ID, TEXT, LABEL, SPLIT = "id", "text", "label", "split"
TRAIN, DEV, TEST = "train", "dev", "test"


@dataclass(frozen=True)
class Dataset:
    """Rows, and what is known about them.

    A corpus has the columns `id`, `text`, `label` and `split`. A table has its file's columns,
    and its index holds each row's line in that file. `notes` lists, with counts, whatever the
    reader dropped or reinterpreted. `dialect` says how the file was written, which settles what a
    short file of new rows leaves open. `declared` has the kinds that the user gave to columns.
    Dates are on their local clock, and `utc_offsets` has each row's in minutes, where they differ.
    """

    table: pd.DataFrame
    kind: Literal["table", "corpus"] = "table"
    origin: Origin = "user"
    notes: list[str] = field(default_factory=list)
    dialect: dict[str, Any] = field(default_factory=dict)
    declared: dict[str, str] = field(default_factory=dict)
    utc_offsets: dict[str, list[int]] = field(default_factory=dict)

    def in_utc(self, column: pd.Series) -> pd.Series:
        """Return some rows of a column, in UTC if its local times are not on one clock."""
        if column.name not in self.utc_offsets or not self.table.index.is_unique:
            return column
        minutes = pd.Series(self.utc_offsets[column.name], self.table.index)
        return column - minutes.reindex(column.index, fill_value=0).to_numpy().astype("m8[m]")

    def _repr_html_(self) -> str:
        notes = "".join(f"<li>{html.escape(note)}</li>" for note in self.notes)
        return f"{self.table._repr_html_()}<ul>{notes}</ul>"

    def save(self, path: Path) -> None:
        import pyarrow.parquet as pq

        rows = pa.Table.from_pandas(self.table)
        about = {each.name: getattr(self, each.name) for each in fields(self)[1:]}
        metadata = {**rows.schema.metadata, b"chalklab": json.dumps(about)}
        with replacing(path) as scratch:
            pq.write_table(rows.replace_schema_metadata(metadata), scratch)

    @classmethod
    def load(cls, path: Path) -> "Dataset":
        import pyarrow.parquet as pq

        rows = pq.ParquetFile(path).read()
        return cls(rows.to_pandas(), **json.loads(rows.schema.metadata[b"chalklab"]))


def kinds(table: pd.DataFrame) -> dict[str, str]:
    """Return each column's kind: "number", "boolean", "date", "time", "duration" or "text"."""
    return {name: kind_of(dtype) for name, dtype in table.dtypes.items()}


def kind_of(dtype: Any) -> str:
    if isinstance(dtype, pd.ArrowDtype) and pa.types.is_time(dtype.pyarrow_dtype):
        return "time"
    by_code = dict.fromkeys("fiu", "number") | {"b": "boolean", "M": "date", "m": "duration"}
    return by_code.get(dtype.kind, "text")
