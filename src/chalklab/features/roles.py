"""What a table's column is to a model, and its values in that role."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import time
from typing import Any

import numpy as np
import pandas as pd

from chalklab.arrays import Floats, Indices
from chalklab.errors import ChalklabError
from chalklab.spelling import canonical, spelling

ROLES = NUMBER, DATE, CATEGORY, TEXT = "number", "date", "category", "text"
LARGEST = 1e60  # so that even the variance of squared errors is finite
_NUMERAL = re.compile(r"[+-]?[0-9]{1,30}(\.[0-9]*)?")
_ZERO_DECIMALS = re.compile(r"^(-?[0-9]+)[.,]0{1,2}$")
_VALUES_READ = 1000  # enough to tell phrases from names of categories


def require_columns(table: pd.DataFrame, names: Iterable[str]) -> None:
    if missing := [repr(name) for name in names if name not in table.columns]:
        raise ChalklabError(f"The model needs a column that is missing: {', '.join(missing)}.")


def roles_of(table: pd.DataFrame) -> dict[str, str]:
    """Return the role that each column's values suggest.

    A duration is a number, and a time of day is a date without its day.
    """
    return {
        name: _typed_role(dtype) or (TEXT if _is_free_text(table[name]) else CATEGORY)
        for name, dtype in table.dtypes.items()
    }


def _typed_role(dtype: Any) -> str | None:
    if dtype.kind == "M" or is_time_of_day(dtype):
        return DATE
    return NUMBER if dtype.kind in "fiubm" else None


def is_time_of_day(dtype: Any) -> bool:
    return getattr(dtype, "type", None) is time


def is_whole(column: pd.Series | Floats) -> bool:
    """Return whether these are whole numbers, apart from any missing ones."""
    if column.dtype.kind != "f":
        return column.dtype.kind in "iu"
    values = np.asarray(column, np.float64)
    return not any((part > np.floor(part)).any() for part in (values[:50], values))


def _is_free_text(column: pd.Series) -> bool:
    """Free text has several words, and seldom repeats itself unless it is long."""
    distinct = column.dropna().drop_duplicates().astype("string").sort_values()
    if distinct.empty:
        return False
    stride = -(-len(distinct) // _VALUES_READ)
    words = np.mean([len(value.split()) for value in distinct.iloc[::stride]])
    varied = len(distinct) > min(100, column.count() / 2)
    return bool((words >= 2.5 and varied) or (words >= 5 and len(distinct) > 10))


def as_numbers(table: pd.DataFrame) -> Floats:
    """Return the columns as floats, of shape (rows, columns), with NaN for a missing value.

    Durations are in seconds.
    """
    if any(dtype.kind not in "fiub" for dtype in set(table.dtypes)):
        table = table.apply(lambda column: _converted(column, _numbers, "a number"))
    values = table.to_numpy(np.float64, na_value=np.nan)
    if (beyond := ((values > LARGEST) | (values < -LARGEST)).any(axis=0)).any():
        name = table.columns[beyond.argmax()]
        raise ChalklabError(f"Column {name!r} holds an infinity, or a number beyond ±{LARGEST}.")
    return values


def as_measurements(column: pd.Series) -> Floats:
    """Return a column of either role that has an order, "number" or "date", as floats."""
    is_date = _typed_role(column.dtype) == DATE
    return as_days(column) if is_date else as_numbers(column.to_frame())[:, 0]


def _numbers(column: pd.Series, errors: Any) -> pd.Series:
    is_duration = column.dtype.kind == "m"
    return column.dt.total_seconds() if is_duration else pd.to_numeric(column, errors=errors)


def as_days(column: pd.Series) -> Floats:
    """Return dates as days since 1970 on the local clock, with NaN for a missing one.

    A time of day is a fraction of one day.
    """
    if is_time_of_day(column.dtype):
        microseconds = column.astype("time64[us][pyarrow]").astype("int64[pyarrow]")
        return microseconds.to_numpy(np.float64, na_value=np.nan) / 86_400e6
    if column.dtype.kind != "M":
        column = _converted(column, _iso_dates, "a date such as 2024-03-31")
    moments = column.dt.tz_localize(None).to_numpy("datetime64[us]")
    return (moments - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def _iso_dates(column: pd.Series, errors: Any) -> pd.Series:
    texts = column.astype("string").str.replace(r"^(\d\d?:\d\d)", r"1970-01-01 \1", regex=True)
    return pd.to_datetime(texts, errors=errors, format="ISO8601")


def _converted(column: pd.Series, convert: Any, wanted: str) -> pd.Series:
    converted = convert(column, errors="coerce")
    if len(refused := column[converted.isna() & column.notna()]):
        raise ChalklabError(f"Column {column.name!r} holds {refused.iloc[0]!r}, not {wanted}.")
    return converted


def commonest_categories(column: pd.Series, most: int | None) -> list[str]:
    """Return, sorted, the commonest values that occur twice or more. "" stands for missing."""
    codes, names = _spelt(column)
    distinct, merged = np.unique(np.array(names, dtype=object), return_inverse=True)
    counts = np.bincount(merged[codes], minlength=len(distinct))
    commonest = np.argsort(-counts, kind="stable")[:most]
    return sorted(distinct[commonest[counts[commonest] >= 2]])


def category_places(column: pd.Series, categories: list[str]) -> Indices:
    """Return each row's place among `categories`, or −1. Case counts only where it must.

    A code that pandas or a spreadsheet took for a number is found too, if only one fits.

    >>> category_places(pd.Series([1, 2, 7.5]), ["001", "02", "002", "7.50"]).tolist()
    [0, -1, 3]
    >>> category_places(pd.Series(["1.0", "2,00", "1.5"]), ["1", "02", "3+"]).tolist()
    [0, 1, -1]
    """
    codes, names = _spelt(column)
    place_of = {name: at for at, name in enumerate(categories)}
    if not place_of.keys() >= set(names[:-1]):
        numbers = {at: as_numeral(name) for name, at in place_of.items()}
        counts = Counter(numbers.values())
        by_number = {number: at for at, number in numbers.items() if counts[number] == 1}
        place_of = by_number | {canonical(n): at for n, at in place_of.items()} | place_of

    def place(name: str) -> int:
        whole = _ZERO_DECIMALS.sub(r"\1", name)  # as pandas writes 1 once its column has a gap
        return next((place_of[key] for key in (canonical(name), whole) if key in place_of), -1)

    return np.array([place_of[name] if name in place_of else place(name) for name in names])[codes]


def class_indicators(codes: Indices, classes: int) -> Floats:
    """Return a 0/1 column for each class. Of two classes, the second's column is enough."""
    return (codes[:, None] == np.arange(classes == 2, classes)).astype(float)


def as_numeral(name: str) -> str:
    """Return how a code such as "007" is spelt once it has been a number."""
    if not _NUMERAL.fullmatch(name := _ZERO_DECIMALS.sub(r"\1", name)):
        return name
    return spelling(float(name) if "." in name else int(name))


def _spelt(column: pd.Series) -> tuple[Indices, list[str]]:
    """Return each row's code and each code's text. A missing value's code, −1, finds ""."""
    codes, values = pd.factorize(column)
    return codes, [*map(spelling, values.tolist()), ""]
