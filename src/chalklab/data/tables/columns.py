"""Giving each column of cells a kind: number, boolean, date, time, duration or text."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import time
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from chalklab.data.dataset import kind_of
from chalklab.data.tables import dates
from chalklab.data.tables.labels import read_booleans, read_labels
from chalklab.data.tables.number_columns import finished, read_numbers
from chalklab.data.tables.raw_column import FEW_LEVELS, RawColumn, rules_out, value_counts

_FIRST_YEAR = 1969  # of two-digit years, for a model that names none: the POSIX rule


def read_column(column: RawColumn) -> Any:
    """Return the values. Each kind's reader returns None for "not this kind"."""
    if not column.is_text and (values := _typed(column)) is not None:
        return values
    for kind in _possible_kinds(column):
        earlier_notes = len(column.notes)
        if (values := _READERS[kind](column)) is not None:
            del column.notes[:earlier_notes]  # on why it is not of another kind
            if column.filled.null_count > column.cells.null_count:
                column.gap_marks.update(value_counts(column.cells.filter(column.filled.is_null())))
            is_timed = column.is_target and kind == "duration"
            return _in_seconds(column, values) if is_timed else values
    return read_labels(column)


def _possible_kinds(column: RawColumn) -> list[str]:
    kinds = ["number", "duration"] if column.is_target else list(_READERS)
    if column.kind:
        return [column.kind] if column.kind in kinds else []
    if pa.types.is_dictionary(column.raw.type):  # its source calls it categorical
        kinds = [kind for kind in kinds if kind != "number"]
    return kinds if column.sample else []


def _typed(column: RawColumn) -> Any:
    """Return the values of a column whose own type is the kind to be read."""
    raw = column.raw
    if pa.types.is_integer(raw.type) or pa.types.is_floating(raw.type):
        return finished(column, raw.to_numpy()) if column.kind in (None, "number") else None
    values = _to_pandas(raw)
    kind = kind_of(values.dtype)
    if column.kind not in (None, kind):
        return None
    if column.is_target:
        return _in_seconds(column, values) if kind == "duration" else None
    if kind == "date":
        _remember_century(column, values)
    return values


def _to_pandas(values: pa.ChunkedArray) -> Any:
    if pa.types.is_boolean(values.type):
        return pd.BooleanDtype().__from_arrow__(values)
    if pa.types.is_time(values.type):
        return pd.arrays.ArrowExtensionArray(values)
    return values.to_numpy()


def _in_seconds(column: RawColumn, durations: np.ndarray) -> np.ndarray:
    column.notes.append(f"Column {column.name!r}: the durations are predicted in seconds.")
    return durations / np.timedelta64(1, "s")


def _parsed(column: RawColumn, parse: Callable[[str], Any], kind: str) -> dict[str, Any] | None:
    """Return each spelling's value, if the column is of this kind."""
    if not column.kind and rules_out([parse(text) is not None for text in column.sample]):
        return None
    values = {text: value for text in column.counts if (value := parse(text)) is not None}
    return values if column.accept(column.strays(values), kind) else None


def _times(column: RawColumn) -> Any:
    if not column.kind and _outgrows_the_clock(column):
        return None
    parse = _declared_time if column.kind else dates.parse_time
    if (times := _parsed(column, parse, "time")) is None:
        return None
    return _to_pandas(column.spread(times, pa.time64("us")))


def _declared_time(text: str) -> time | None:
    return dates.parse_time(re.sub(r"^(\d\d?)(\d\d)$", r"\1:\2", text))  # 930 is 9:30


def _outgrows_the_clock(column: RawColumn) -> bool:
    """Tell whether what look like times of day include one such as 36:10."""
    return any(map(dates.parse_time, column.sample)) and any(
        dates.parse_time(text) is None and dates.parse_duration(text) for text in column.counts
    )


def _durations(column: RawColumn) -> Any:
    if not column.kind and any(map(dates.parse_duration, column.sample)):
        are_clocks = any(":" in text for text in column.sample) and not column.is_target
        if len(column.counts) <= FEW_LEVELS and column.has_repeats and not are_clocks:
            return None  # "1w", "3m" and "6m" are labels
    if (durations := _parsed(column, dates.parse_duration, "duration")) is None:
        return None
    if short := list(filter(dates.MINUTES_SECONDS.fullmatch, durations)):
        column.note(column.among(short), "read as minutes and seconds")
    return column.spread(durations, pa.duration("us")).to_numpy()


def _dates(column: RawColumn) -> np.ndarray | None:
    if not column.kind and rules_out([dates.parse_date(text) for text in column.sample]):
        return None
    with suppress(pa.ArrowInvalid):  # Arrow reads ISO dates quickly
        return _remember_century(column, column.filled.cast(pa.timestamp("us")).to_numpy())
    if (found := _parsed(column, _date_readings, "date")) is None:
        return None
    order = _day_order(column, found)
    moments = _with_centuries(column, {text: readings[order] for text, readings in found.items()})
    return _remember_century(column, column.spread(moments, pa.timestamp("us")).to_numpy())


def _date_readings(text: str) -> dates.Readings | None:
    return dates.parse_date(text) or dates.parse_date_number(text) or None


def _day_order(column: RawColumn, found: dict[str, dates.Readings]) -> bool:
    order, orders = column.conventions.options.day_first, dates.day_orders(found.values())
    unsure = [text for text, readings in found.items() if len(set(readings.values())) > 1]
    if order is None and unsure:
        orders = (
            orders or column.conventions.day_orders or column.conventions.as_before("day_first")
        )
    if order is None and unsure and len(orders) != 1:
        raise column.error(
            column.among(unsure),
            "may have the day or the month first. Give --day-first or --no-day-first.",
        )
    order = False not in orders if order is None else order
    first = "day" if order else "month"
    if misfits := [text for text, readings in found.items() if order not in readings]:
        raise column.error(
            column.among(misfits), f"cannot have the {first} first, as the other dates are read."
        )
    if unsure or orders:
        column.conventions.shown["day_first"].add(order)
    if unsure:
        column.note(column.among(unsure), f"read with the {first} first")
    return order


def _with_centuries(column: RawColumn, moments: dict[str, Any]) -> dict[str, Any]:
    """Complete the two-digit years: as in training, or else so that the years form one run."""
    if not (short := [text for text, moment in moments.items() if dates.is_short(moment.year)]):
        return moments
    if column.conventions.earlier:
        first = column.recalled("first_year", _FIRST_YEAR)
    else:
        first = dates.century_around({moment.year for moment in moments.values()})
    years = {text: dates.full_year(moments[text].year, first) for text in short}
    run = f"{min(years.values())} to {max(years.values())}"
    column.note(column.among(short), f"with a two-digit year, read as {run}")
    return moments | {text: moments[text].replace(year=year) for text, year in years.items()}


def _remember_century(column: RawColumn, moments: np.ndarray) -> np.ndarray:
    """Keep the hundred years around these dates, for new rows with two-digit years."""
    if (known := moments[~np.isnat(moments)]).size:
        ends = np.array([known.min(), known.max()], "datetime64[Y]").astype(int) + 1970
        column.remember("first_year", dates.century_around(ends.tolist()))
    return moments


_READERS: dict[str, Callable[[RawColumn], Any]] = {
    "number": read_numbers,
    "boolean": read_booleans,
    "date": _dates,
    "time": _times,
    "duration": _durations,
}
