"""Columns that describe the bookkeeping and not the rows: identifiers and constants."""

import re
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from chalklab.data.names import IDENTIFIER_NAME
from chalklab.features.roles import CATEGORY, DATE, NUMBER, TEXT, is_whole

# These also name measurements ("heat index"), so they count only if no value repeats.
_SERIAL_NAME = re.compile(
    r"(?i)(^|[\W_])(index|key|no|nr|lp|number|row|code)\.?$|^unnamed|^#$"
    r"|^(account|case|client|customer|invoice|order|patient|record|sample|serial|subject|user)$"
)
_NO_NAME = re.compile(r"column_\d+")  # as the reader calls it
_YEAR_NAME = re.compile(r"(?i)(^|[\W_])(year|yr|rok|jahr)$")
IDENTIFIER = "is a row identifier"
MOSTLY = 0.9
MIN_ENTITIES = 20
MIN_CODES = 6
CHANCE = 1e-4  # of taking noise for evidence
EVEN_GAPS = 0.065  # a uniform ratio has the variance 1/12


def useless_columns(whole: pd.DataFrame, roles: dict[str, str], rows: int) -> dict[str, str]:
    """Return why each column in `roles` is useless. `rows` counts rows without exact copies."""
    table = whole[list(roles)]
    reasons = {}
    for name, column in table.items():
        if column.count() == 0:
            reasons[name] = "is empty"
        elif _is_constant(column):
            reasons[name] = "is constant"
        elif _is_identifier(column, roles[name], rows, _is_nameless(name, whole)):
            reasons[name] = IDENTIFIER
    if list(reasons.values()) == [IDENTIFIER] and table.shape[1] == 1:
        only = table.iloc[:, 0]
        if is_whole(only) and not is_coded(only) and not _is_nameless(str(only.name), whole):
            return {}  # x = 1, 2, 3… is all there is, so it is the variable
    return reasons


def is_coded(column: pd.Series) -> bool:
    """Return whether the column is named as an identifier, and holds text or whole numbers."""
    named = bool(IDENTIFIER_NAME.search(str(column.name)))
    return named and (column.dtype.kind == "O" or is_whole(column))


def names_entities(column: pd.Series) -> bool:
    """Return whether a column such as `patient_id` has many values, of a few rows each."""
    if not is_coded(column):
        return False
    distinct, filled = column.nunique(), column.count()
    return MIN_ENTITIES <= distinct < filled and filled / distinct < max(distinct, 50)


def _is_constant(column: pd.Series) -> bool:
    # The first rows nearly always settle it. One value beside gaps is a tick box, and does vary.
    return all(part.nunique(dropna=False) == 1 for part in (column.iloc[:50], column))


def _is_identifier(column: pd.Series, role: str, rows: int, is_nameless: bool) -> bool:
    if role == DATE or (role == NUMBER and not is_whole(column)):
        return False
    distinct, filled = column.nunique(), min(rows, column.count())
    if distinct <= max(MOSTLY * filled, 5):
        return False
    name = str(column.name)
    if role == CATEGORY or IDENTIFIER_NAME.search(name):
        return True
    if role == TEXT or _YEAR_NAME.search(name) or distinct < 0.99 * filled:
        return False
    # So many measurements within that range would repeat, by the birthday problem.
    span = float(column.max()) - float(column.min()) + 1
    repeats_expected = filled * (filled - 1) / (2 * span)
    never_repeats = span <= distinct / MOSTLY or (distinct == filled and repeats_expected > 5)
    return never_repeats or bool(_SERIAL_NAME.search(name)) or is_nameless


def is_variable(column: pd.Series, y: NDArray[Any], others: pd.DataFrame) -> bool:
    """Return whether numbers that never repeat are a dose or a week, and no index after all.

    The target must follow them, and not just because the file was sorted before it was numbered.
    """
    if not is_whole(column) or column.hasnans or _is_named_as_index(column, others):
        return False
    order = np.argsort(column.to_numpy(), kind="stable")
    y, steps = y[order], np.diff(column.to_numpy(float)[order])
    numbers = others.iloc[order].select_dtypes(["number", "datetime"])
    if any(_is_sorted(values) and values.nunique() > 2 for _, values in numbers.items()):
        return False  # it counts along another column, which says the same
    if y.dtype.kind == "i":
        priors = np.bincount(y) / len(y)
        by_luck = float(len(y) * (1 - priors @ priors))
        in_blocks = int(np.count_nonzero(np.diff(y))) <= max(len(priors) - 1, 0.05 * by_luck)
        return not in_blocks and _follows((y == priors.argmax()).astype(float))
    if _is_sorted(pd.Series(y)):
        # A sorted sample's neighbouring gaps are in uniform ratio; a curve's are alike.
        gaps = np.abs(np.diff(y))
        ratios = gaps[1:] / np.maximum(gaps[1:] + gaps[:-1], np.finfo(float).tiny)
        return bool(not np.ptp(steps) and np.mean((ratios - 0.5) ** 2) < EVEN_GAPS)
    return _follows(pd.Series(y).rank().to_numpy())


def is_code(column: pd.Series, y: NDArray[Any]) -> bool:
    """Return whether the target depends on whole numbers' values but not on their order.

    So it is with postal codes: each has a mean of its own, and neighbours are no more alike.
    """
    if not is_whole(column) or not MIN_CODES <= column.nunique() <= column.count() / 4:
        return False
    values = pd.Series(y == np.bincount(y).argmax() if y.dtype.kind == "i" else y).rank()
    levels = values.groupby(column.to_numpy(float, na_value=np.nan)).agg(["mean", "size", "var"])
    means, sizes = levels["mean"].to_numpy(), levels["size"].to_numpy()
    spread = sizes @ (means - np.average(means, weights=sizes)) ** 2 / (len(sizes) - 1)
    freedom = sizes.sum() - len(sizes)
    noise = np.nansum(levels["var"] * (sizes - 1)) / freedom
    # Between neighbours, in the same unit as `spread`, which it equals if order means nothing.
    jumps = np.mean(np.diff(means) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1]))
    places = np.arange(len(means))
    curve = np.polynomial.Polynomial.fit(places, means, 2, w=np.sqrt(sizes))(places)
    off_curve = sizes @ (means - curve) ** 2 / (len(sizes) - 3)
    if spread <= 5 * noise or min(jumps, off_curve) < 0.6 * spread:
        return False
    return bool(noise == 0 or special.fdtrc(len(sizes) - 1, freedom, jumps / noise) < CHANCE)


def _follows(values: NDArray[Any]) -> bool:
    """Return whether values rise, fall or bend along their order, beyond chance."""
    if not np.ptp(values):
        return False
    places = np.linspace(-1, 1, len(values))
    residuals = values - np.polynomial.Polynomial.fit(places, values, 3)(places)
    unexplained = min(residuals.var() / values.var(), 1)
    return bool(special.betainc((len(values) - 4) / 2, 3 / 2, unexplained) < 10 * CHANCE)


def _is_sorted(values: pd.Series) -> bool:
    return bool(values.is_monotonic_increasing or values.is_monotonic_decreasing)


def _is_named_as_index(column: pd.Series, others: pd.DataFrame) -> bool:
    name = str(column.name)
    named = IDENTIFIER_NAME.search(name) or _SERIAL_NAME.search(name)
    return bool(named) or _is_nameless(name, others)


def _is_nameless(name: str, table: pd.DataFrame) -> bool:
    """R and pandas write their row numbers under no name, beside columns that have names."""
    return bool(_NO_NAME.fullmatch(name)) and not all(map(_NO_NAME.fullmatch, table.columns))
