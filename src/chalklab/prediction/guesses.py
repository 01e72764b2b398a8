"""Which new rows are unlike the training rows, so that their answers are guesses."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from chalklab.arrays import Indices
from chalklab.features.roles import as_measurements
from chalklab.prediction.profile import Profile, category_hashes
from chalklab.spelling import source_column

ALL_EMPTY = "every cell is empty"
FAR = "far outside the training data"
DRIFT = "outside the period of training"
GAP = "empty where training had no gap"
UNSEEN = "category not seen in training"
MARGIN = 0.5  # of a range's width: a value this far beyond either end is far outside

Reasons = tuple[tuple[str, str], ...]  # each of those above, with its column


@dataclass(frozen=True)
class Guesses:
    """Row i is a guess for `reasons[codes[i]]`. The first entry is empty, for an ordinary row."""

    reasons: list[Reasons]
    codes: Indices

    def warnings(self) -> pd.Categorical:
        return pd.Categorical(list(map(_worded, self.reasons[1:]))).take(
            self.codes - 1, allow_fill=True
        )


def find_guesses(table: pd.DataFrame, profile: Profile) -> Guesses:
    """Compare each cell with the profile of its column.

    >>> rows = pd.DataFrame({"age": [70, 400, None, 30], "kg": [80, -5, None, None]})
    >>> profile = {"age": {"range": [18, 64]}, "kg": {"range": [50, 99], "complete": True}}
    >>> print(*find_guesses(rows, profile).warnings(), sep="\\n")
    nan
    far outside the training data: age, kg
    every cell is empty
    empty where training had no gap: kg
    """
    is_empty, codes = np.ones(len(table), bool), np.zeros(len(table), np.intp)
    reasons: list[Reasons] = [(), ((ALL_EMPTY, ""),)]
    for name, column in table.items():
        known = profile.get(name, {})
        if is_empty.any() and source_column(name) == name:  # a limit's mark is never empty
            is_empty &= _is_blank(column, known.get("gap"))
        for reason, is_marked in _unusual(column, known):
            if is_marked.any():
                earlier, places = np.unique(codes[is_marked], return_inverse=True)
                codes[is_marked] = len(reasons) + places
                reasons += [(*reasons[code], (reason, name)) for code in earlier]
    codes[is_empty] = 1
    used, codes = np.unique(np.r_[0, codes], return_inverse=True)
    return Guesses([reasons[code] for code in used], codes[1:])


def _unusual(column: pd.Series, known: Any) -> Iterator[tuple[str, Any]]:
    if known.get("complete"):
        yield GAP, column.isna().to_numpy()
    if "range" in known:
        (low, high), is_plain = known["range"], column.dtype in (np.float64, np.int64)
        values = column.to_numpy() if is_plain else as_measurements(column)
        reason, margin = (DRIFT, 0) if known.get("drifts") else (FAR, MARGIN * (high - low))
        yield reason, (values < low - margin) | (values > high + margin)
    if "categories" in known:
        codes, values = pd.factorize(column)
        is_unseen = ~np.isin(category_hashes(values.tolist()), known["categories"])
        yield UNSEEN, np.append(is_unseen, False)[codes]


def _is_blank(column: pd.Series, gap: str | None) -> Any:
    if column.dtype.kind != "O":
        return column.isna().to_numpy()
    return column.astype("str").fillna("").str.strip().isin(["", gap]).to_numpy()


def _worded(reasons: Reasons) -> str:
    columns: dict[str, list[str]] = {}
    for reason, name in reasons:
        columns.setdefault(reason, []).append(name)
    return "; ".join(
        reason if reason == ALL_EMPTY else f"{reason}: {', '.join(names)}"
        for reason, names in columns.items()
    )
