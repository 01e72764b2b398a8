"""Columns of dates, times of day and durations."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime, time, timedelta
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from chalklab.data.tables.cells import dates
from chalklab.data.tables.columns.raw import FEW_LEVELS, RawColumn, rarely_parsed

_FIRST_YEAR = 1969  # of two-digit years, for a model that names none: the POSIX rule
_DATE_NAME = re.compile(  # but "sales to date" is an amount
    r"(?i:(?<![a-z])(?<!\bto.)(?<!_to_)(date|dob|fecha)(?![a-z])|datum|birthdate)|[a-z](?<!To)Date"
    r"|(?i:^day$|datetime|[_ ]dt$|ed[_ ](at|on)$)"
)


def _parsed(column: RawColumn, parse: Callable[[str], Any], kind: str) -> dict[str, Any] | None:
    """Return each spelling's value, if the column is of this kind."""
    if not column.kind and rarely_parsed([parse(text) is not None for text in column.sample]):
        return None
    values = {text: value for text in column.counts if (value := parse(text)) is not None}
    return values if column.accept(column.unparsed(values), kind) else None


def read_times(column: RawColumn) -> Any:
    if not column.kind and _exceeds_24_hours(column):
        return None
    parse = _declared_time if column.kind else dates.parse_time
    if (times := _parsed(column, parse, "time")) is None:
        return None
    return pd.arrays.ArrowExtensionArray(column.map_values(times, pa.time64("us")))


def _declared_time(text: str) -> time | None:
    return dates.parse_time(re.sub(r"^(\d\d?)(\d\d)$", r"\1:\2", text))  # 930 is 9:30


def _exceeds_24_hours(column: RawColumn) -> bool:
    """Tell whether what look like times of day include one such as 36:10."""
    return any(map(dates.parse_time, column.sample)) and any(
        dates.parse_time(text) is None and dates.parse_duration(text) for text in column.counts
    )


def read_durations(column: RawColumn) -> Any:
    if not column.kind:
        are_zeros = all(_duration_or_zero(text) == timedelta() for text in column.sample)
        if not any(map(dates.parse_duration, column.counts if are_zeros else column.sample)):
            return None
        are_clocks = any(":" in text for text in column.sample) and not column.is_target
        if len(column.counts) <= FEW_LEVELS and column.has_repeats and not are_clocks:
            return None  # "1w", "3m" and "6m" are labels
    if (durations := _parsed(column, _duration_or_zero, "duration")) is None:
        return None
    if short := list(filter(dates.MINUTES_SECONDS.fullmatch, durations)):
        column.note(column.isin(short), "read as minutes and seconds")
    return column.map_values(durations, pa.duration("us")).to_numpy()


def are_durations(texts: Iterable[str]) -> bool:
    return all(_duration_or_zero(text) is not None for text in texts)


def _duration_or_zero(text: str) -> timedelta | None:
    return timedelta() if re.fullmatch(r"0+([.,]0+)?", text) else dates.parse_duration(text)


def read_dates(column: RawColumn) -> np.ndarray | None:
    if not column.kind and rarely_parsed([dates.parse_date(text) for text in column.sample]):
        return None
    with suppress(pa.ArrowInvalid):  # Arrow reads ISO dates quickly
        return remember_century(column, column.filled.cast(pa.timestamp("us")).to_numpy())
    midnights, since = dates.split_timestamps(column.filled)
    column = column.with_cells(midnights)
    if (found := _parsed(column, _date_candidates, "date")) is None:
        return None
    order = _day_order(column, found)
    moments = _with_centuries(
        column, {text: candidates[order] for text, candidates in found.items()}
    )
    offsets = column.map_values({text: dates.utc_offset(text) for text in found}, pa.duration("us"))
    local = column.map_values(moments, pa.timestamp("us")).to_numpy() + since
    return remember_century(column, local_times(column, local, offsets.to_numpy()))


def local_times(column: RawColumn, local: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return the local times, which daily patterns follow. UTC offsets are kept for ordering."""
    if column.reading.training_dialect.get("utc"):  # as a model of format 1 or 2 was trained
        return local - offsets
    known = offsets[~np.isnat(offsets)]
    if not column.reading.is_for_new_rows and (known != known[:1]).any():
        minutes = np.nan_to_num(offsets / np.timedelta64(1, "m"))
        column.reading.utc_offsets[column.name] = minutes.astype(int).tolist()
    return local


def are_date_numbers(column: RawColumn) -> bool:
    """Tell whether a column is named as a date, and has only numbers such as 45306 or 20240115."""
    if not _DATE_NAME.search(column.name) or column.is_categorical:
        return False
    numbers = [text for text in column.counts if re.fullmatch(r"\d{5}([.,]\d+)?|\d{8}", text)]
    if not numbers or len(numbers) < column.spellings:
        return False
    days = [dates.parse_date_number(text).get(True, datetime.min) for text in numbers]
    # R and Stata count days from 1970 and 1960. Read as a spreadsheet's, theirs end before 1970.
    return min(days).year >= 1900 and 1970 <= max(days).year < 2100


def _date_candidates(text: str) -> dates.DateCandidates | None:
    return dates.parse_date(text) or dates.parse_date_number(text) or None


def _day_order(column: RawColumn, found: dict[str, dates.DateCandidates]) -> bool:
    order, orders = column.reading.options.day_first, dates.day_orders(found.values())
    unsure = [text for text, candidates in found.items() if len(set(candidates.values())) > 1]
    if order is None and unsure:
        orders = orders or column.grid.day_orders or column.reading.known_conventions("day_first")
    if order is None and unsure and len(orders) != 1:
        raise column.error(
            column.isin(unsure),
            "may have the day or the month first. Give --day-first or --no-day-first.",
        )
    order = False not in orders if order is None else order
    first = "day" if order else "month"
    if misfits := [text for text, candidates in found.items() if order not in candidates]:
        raise column.error(
            column.isin(misfits), f"cannot have the {first} first, as the other dates are read."
        )
    if unsure or orders:
        column.reading.conventions["day_first"].add(order)
    if unsure:
        column.note(column.isin(unsure), f"read with the {first} first")
    return order


def _with_centuries(column: RawColumn, moments: dict[str, Any]) -> dict[str, Any]:
    """Complete the two-digit years: as in training, or else so that the years form one run."""
    if not (short := [text for text, moment in moments.items() if dates.is_short(moment.year)]):
        return moments
    if column.reading.training_dialect:
        first = column.recalled("first_year", _FIRST_YEAR)
    else:
        first = dates.century_around({moment.year for moment in moments.values()})
    years = {text: dates.full_year(moments[text].year, first) for text in short}
    run = f"{min(years.values())} to {max(years.values())}"
    column.note(column.isin(short), f"with a two-digit year, read as {run}")
    return moments | {text: moments[text].replace(year=year) for text, year in years.items()}


def remember_century(column: RawColumn, moments: np.ndarray) -> np.ndarray:
    """Keep the hundred years around these dates, for new rows with two-digit years."""
    if (known := moments[~np.isnat(moments)]).size:
        ends = np.array([known.min(), known.max()], "datetime64[Y]").astype(int) + 1970
        column.remember("first_year", dates.century_around(ends.tolist()))
    return moments
