"""What a model's file keeps of its training columns: a typical value and a range, and no row."""

import zlib
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from chalklab.data.dataset import kind_of
from chalklab.features.encoder import TableEncoder
from chalklab.features.roles import NUMBER, TEXT, as_measurements, as_numeral
from chalklab.features.selection import TypedColumns
from chalklab.spelling import canonical, spelling

Profile = Mapping[str, Mapping[str, Any]]  # by column; docs/model-format.md lists the keys

ASSUMED_DEVIATIONS = 5  # either side of the mean, where a file records no range
# pandas, and so MLflow's server, reads these in a CSV file as gaps. They may be labels.
GAP_LABELS = ["None", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null"]
# With this many categories of one row, and this fraction of the rows, new ones are to be expected.
OPEN_ROWS, OPEN_FRACTION = 30, 0.05


def profile_of(
    table: pd.DataFrame, roles: Mapping[str, str], drifting: Collection[str] = ()
) -> Profile:
    """Summarise each column. Dates are measured in days, and durations in seconds."""
    profile: dict[str, dict[str, Any]] = {}
    for name, column in table.items():
        profile[name] = {} if column.hasnans else {"complete": True}
        profile[name] |= {"drifts": True} if name in drifting else {}
        if roles[name] != TEXT and column.count():
            is_number = is_measured(column, roles[name])
            profile[name] |= _of_measurements(column) if is_number else _of_categories(column)
    return profile


def _of_measurements(column: pd.Series) -> dict[str, Any]:
    values, kind = as_measurements(column), kind_of(column.dtype)
    low, high = np.nanmin(values), np.nanmax(values)
    typical = {"typical": _cell(float(np.nanmean(values)), kind, high - low)}
    return typical if kind == "time" else typical | {"range": _rounded_outward(low, high)}


def _of_categories(column: pd.Series) -> dict[str, Any]:
    counts = column.value_counts().loc[lambda each: each > 0]
    commonest = min(counts.index[counts == counts.max()].tolist(), key=str)
    found: dict[str, Any] = {
        "typical": commonest if kind_of(column.dtype) == "number" else str(commonest),
        "categories": sorted(set(category_hashes(counts.index.tolist()))),
    }
    if (counts == 1).sum() >= max(OPEN_ROWS, OPEN_FRACTION * len(column)):
        found["open"] = True
    if not column.hasnans and (label := gap_label(column)):
        found["gap"] = label
    return found


def category_hashes(values: Iterable[Any]) -> list[int]:
    """Return a hash that a category's spellings share. The names of rare ones would be cells."""
    keys = (as_numeral(canonical(spelling(value))) for value in values)
    return [zlib.crc32(key.encode(errors="surrogatepass")) for key in keys]


def gap_label(column: pd.Series) -> str | None:
    """Return the column's label, such as None, that a served model cannot tell from a gap."""
    labels = column[column.isin(GAP_LABELS)] if column.dtype.kind == "O" else column[:0]
    return str(labels.mode().iloc[0]) if len(labels) else None


def completed_profile(saved: Profile | None, encoder: Any, columns: Mapping[str, str]) -> Profile:
    """Return a file's profile. What an earlier format lacks comes from the model's encoder."""
    profile = dict(saved or _profile_from_scaler(encoder, columns))
    if isinstance(encoder, TableEncoder | TypedColumns):
        for name, known in encoder.categories_.items():
            if "categories" not in (entry := dict(profile.get(name, {}))):
                found = {"categories": category_hashes(known), "open": len(known) >= OPEN_ROWS}
                profile[name] = entry | found
    return profile


def _profile_from_scaler(encoder: Any, columns: Mapping[str, str]) -> Profile:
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
