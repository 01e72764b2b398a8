"""Giving a column its kind: number, boolean, date, time, duration or text."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from chalklab.data.dataset import kind_of
from chalklab.data.tables.columns import dates
from chalklab.data.tables.columns.labels import read_booleans, read_labels
from chalklab.data.tables.columns.numbers import as_number_column, read_numbers
from chalklab.data.tables.columns.raw import RawColumn
from chalklab.data.tables.grid import is_numeric, is_text

# Each returns None for "not this kind".
_READERS: dict[str, Callable[[RawColumn], Any]] = {
    "number": read_numbers,
    "boolean": read_booleans,
    "date": dates.read_dates,
    "time": dates.read_times,
    "duration": dates.read_durations,
}


def read_column(column: RawColumn) -> Any:
    """Return the values, as the first kind that fits them."""
    if not column.kind and not column.is_target and dates.are_date_numbers(column):
        column.kind = "date"
        column.note(column.filled.is_valid(), "read as dates, going by the column's name (--as)")
    if not is_text(column.raw) and (values := _typed(column)) is not None:
        return values
    for kind in _possible_kinds(column):
        if (values := _READERS[kind](column)) is not None:
            column.note_missing(column.filled)
            is_timed = column.is_target and kind == "duration"
            return _in_seconds(column, values) if is_timed else values
    if column.text_reasons:
        column.note(*column.text_reasons[0])
    return read_labels(column)


def _possible_kinds(column: RawColumn) -> list[str]:
    kinds = ["number", "duration"] if column.is_target else list(_READERS)
    if column.kind:
        return [column.kind] if column.kind in kinds else []
    if column.recalled("labels", None) is not None:
        return []
    if column.is_categorical:
        kinds = [kind for kind in kinds if kind == "boolean"]
    return kinds if column.sample else []


def _typed(column: RawColumn) -> Any:
    """Return the values of a column whose own type is the kind to be read."""
    raw = column.raw
    if is_numeric(raw):
        return as_number_column(column, raw.to_numpy()) if column.kind in (None, "number") else None
    values = _to_pandas(raw)
    kind = kind_of(values.dtype)
    if column.kind not in (None, kind):
        return None
    if column.is_target:
        return _in_seconds(column, values) if kind == "duration" else None
    if kind == "date":
        if raw.type.tz:  # pandas knows the zones on every system, and Arrow does not
            local = raw.to_pandas().dt.tz_localize(None).to_numpy()
            values = dates.local_times(column, local, local - values)
        dates.remember_century(column, values)
    return values


def _to_pandas(values: pa.ChunkedArray) -> Any:
    if pa.types.is_boolean(values.type):
        return pd.BooleanDtype().__from_arrow__(values)
    if pa.types.is_time(values.type):
        return pd.arrays.ArrowExtensionArray(values)
    return values.to_numpy()


def _in_seconds(column: RawColumn, durations: np.ndarray) -> np.ndarray:
    column.reading.notes.add(f"Column {column.name!r}: the durations are predicted in seconds.")
    return durations / np.timedelta64(1, "s")
