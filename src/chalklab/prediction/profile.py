"""What a model's file keeps of its training columns: a typical value and a range, and no row."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from chalklab.data.dataset import kind_of
from chalklab.features.encoder import TableEncoder
from chalklab.features.roles import NUMBER, TEXT, as_measurements
from chalklab.spelling import source_column

Profile = Mapping[str, Mapping[str, Any]]  # column -> its "typical" cell, "range" and "gap"

MARGIN = 0.5  # of a range's width: a value this far beyond either end is far outside
ASSUMED_DEVIATIONS = 5  # either side of the mean, where a file records no range
ALL_EMPTY = "every cell is empty"
_SAMPLE_ROWS = 20_000  # enough to find the commonest category


def profile_of(table: pd.DataFrame, roles: Mapping[str, str]) -> Profile:
    """Summarise each column but free text. Dates are measured in days, and durations in seconds."""
    profile: dict[str, dict[str, Any]] = {}
    for name, column in table.items():
        kind = kind_of(column.dtype)
        if roles[name] == TEXT or not column.count():
            continue
        if is_measured(column, roles[name]):
            values = as_measurements(column)
            low, high = np.nanmin(values), np.nanmax(values)
            profile[name] = {"typical": _cell(float(np.nanmean(values)), kind, high - low)}
            if kind != "time":  # the clock goes round
                profile[name]["range"] = _rounded_outward(low, high)
        else:
            filled = column.dropna()
            commonest = filled.iloc[:: -(-len(filled) // _SAMPLE_ROWS)].mode().tolist()[0]
            profile[name] = {"typical": commonest if kind == "number" else str(commonest)}
            # pandas reads the category None as a gap. Where training had no other gap, that is it.
            if len(filled) == len(column) and column.isin(["None"]).any():
                profile[name]["gap"] = "None"
    return profile


def profile_from(encoder: Any, columns: Mapping[str, str]) -> Profile:
    """Make do with the scaler's means and deviations, for a file that has no profile."""
    if not isinstance(encoder, TableEncoder):
        return {name: {"typical": 0.0} for name, kind in columns.items() if kind == "number"}
    profile: dict[str, dict[str, Any]] = {}
    for place, name in enumerate(name for name, role in encoder.roles_.items() if role == NUMBER):
        mean, variance = (getattr(encoder.scaler_, key)[place] for key in ("mean_", "var_"))
        reach = ASSUMED_DEVIATIONS * np.sqrt(variance)
        if columns.get(name) == "boolean":
            profile[name] = {"typical": str(mean > 0.5)}
        elif columns.get(name) == "number":
            profile[name] = {"typical": mean, "range": [mean - reach, mean + reach]}
    return profile


def is_measured(column: pd.Series, role: str) -> bool:
    """Tell whether a column's values have an order that the model uses."""
    return role in ("number", "date") and column.dtype.kind != "b"


def row_warnings(table: pd.DataFrame, profile: Profile) -> pd.Categorical:
    """Say of each row why its answer is a guess, or nothing.

    >>> rows = pd.DataFrame({"age": [70, 400, None], "kg": [80, -5, None]})
    >>> row_warnings(rows, {"age": {"range": [18, 64]}, "kg": {"range": [50, 99]}}).tolist()
    [nan, 'far outside the training data: age, kg', 'every cell is empty']
    """
    is_empty, codes = np.ones(len(table), bool), np.zeros(len(table), np.intp)
    far: list[list[str]] = [[]]  # for each code, the columns in which its rows are far out
    for name, column in table.items():
        limits, gap = map(profile.get(name, {}).get, ("range", "gap"))
        if is_empty.any() and source_column(name) == name:  # a limit's mark is never empty
            is_empty &= _is_blank(column, gap)
        if limits and (is_far := _is_far(column, *limits)).any():
            earlier, places = np.unique(codes[is_far], return_inverse=True)
            codes[is_far] = len(far) + places
            far += [[*far[code], name] for code in earlier]
    texts = [f"far outside the training data: {', '.join(names)}" for names in far[1:]]
    return pd.Categorical([ALL_EMPTY, *texts]).take(
        np.where(is_empty | (codes > 0), codes, -1), allow_fill=True
    )


def _is_blank(column: pd.Series, gap: str | None) -> Any:
    if column.dtype.kind != "O":
        return column.isna().to_numpy()
    return column.astype("str").fillna("").str.strip().isin(["", gap]).to_numpy()


def _is_far(column: pd.Series, low: float, high: float) -> Any:
    is_plain = column.dtype in (np.float64, np.int64)
    values = column.to_numpy() if is_plain else as_measurements(column)
    margin = MARGIN * (high - low)
    return (values < low - margin) | (values > high + margin)


def _rounded_outward(low: float, high: float) -> list[float]:
    """Keep two digits of the width, so that the ends are nobody's own values."""
    if low == high:
        return [low, high]
    step = 10.0 ** (np.floor(np.log10(high - low)) - 1)
    return [np.floor(low / step) * step, np.ceil(high / step) * step]


def _cell(value: float, kind: str, width: float) -> float | str:
    """Write a measurement as the reader takes it."""
    if kind == "number":
        return value
    if kind == "duration":
        return str(pd.Timedelta(np.timedelta64(round(value * 1000), "ms")))
    moment = np.datetime64(round(value * 86_400), "s")
    if kind == "time":
        return str(moment)[-8:]
    return str(moment.astype("datetime64[D]") if width > 7 else moment)
