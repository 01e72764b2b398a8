"""Each new row's `low` and `high`: an interval that covers, or else none."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from chalklab.arrays import Floats
from chalklab.prediction.guesses import GAP, UNSEEN, Guesses
from chalklab.prediction.intervals import half_widths
from chalklab.prediction.profile import Profile
from chalklab.prediction.target import About, bounded

FILLINGS = 9  # values that an empty cell is tried at, over its column's range


def interval_limits(
    about: About,
    predict: Callable[[pd.DataFrame], Floats],
    table: pd.DataFrame,
    predicted: Floats,
    profile: Profile,
    guesses: Guesses,
    level: float,
) -> tuple[Floats, Floats]:
    """Return the limits. The held-out errors say nothing of a guess, so most guesses get NaN.

    A row that only lacks one number gets the widest limits over all that the number could be.
    """

    def limits(rows: pd.DataFrame, centres: Floats) -> Floats:
        reach = half_widths(about["errors"], level, rows, centres)
        return np.array([centres - reach, centres + reach])

    low, high = limits(table, predicted)
    for code, reasons in enumerate(guesses.reasons):
        if all(reason == UNSEEN and profile[name].get("open") for reason, name in reasons):
            continue
        rows, (reason, name) = guesses.codes == code, reasons[0]
        is_lone_gap = len(reasons) == 1 and reason == GAP
        if is_lone_gap and about["columns"][name] == "number" and "range" in profile[name]:
            least, most = profile[name]["range"]
            values = np.linspace(least, most, FILLINGS)
            filled = (table[rows].assign(**{name: value}) for value in values)
            tried = np.array([limits(each, predict(each)) for each in filled])
            low[rows] = np.minimum(low[rows], tried[:, 0].min(axis=0))
            high[rows] = np.maximum(high[rows], tried[:, 1].max(axis=0))
        else:
            low[rows] = high[rows] = np.nan
    if exposure := about.get("exposure"):  # in no time, nothing happens
        high[(table[exposure] == 0).to_numpy()] = 0
    if about.get("counts"):  # rounding inward loses no count
        low = np.minimum(np.ceil(low - 1e-9), predicted)
        high = np.maximum(np.floor(high + 1e-9), predicted)
    return bounded(about, low) + 0.0, bounded(about, high)  # −0.0 + 0.0 is 0.0
