"""Columns that describe the bookkeeping and not the rows: identifiers and constants."""

import re

import numpy as np
import pandas as pd

from chalklab.features.roles import CATEGORY, DATE, NUMBER, TEXT

_IDENTIFIER_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|identifier))$|[a-z]I[dD]$|(?i:^id[\W_])")
# These also name measurements ("heat index"), so they count only if no value repeats.
_SERIAL_NAME = re.compile(
    r"(?i)(^|[\W_])(index|key|no|nr|lp|number|row|code)\.?$|^unnamed|^#$"
    r"|^(account|case|client|customer|invoice|order|patient|record|sample|serial|subject|user)$"
)
_YEAR_NAME = re.compile(r"(?i)(^|[\W_])(year|yr|rok|jahr)$")
IDENTIFIER = "is a row identifier"
MOSTLY = 0.9
FEWEST_ENTITIES = 20


def useless_columns(table: pd.DataFrame, roles: dict[str, str], rows: int) -> dict[str, str]:
    """Return why each is useless. `rows` counts the table's rows without their exact copies."""
    reasons = {}
    for name, column in table.items():
        if column.count() == 0:
            reasons[name] = "is empty"
        elif _is_constant(column):
            reasons[name] = "is constant"
        elif _is_identifier(column, roles[name], rows):
            reasons[name] = IDENTIFIER
    if list(reasons.values()) == [IDENTIFIER] and table.shape[1] == 1:
        only = table.iloc[:, 0]
        if _is_whole(only) and not is_coded(only):
            return {}  # x = 1, 2, 3… is all there is, so it is the variable
    return reasons


def is_coded(column: pd.Series) -> bool:
    """Return whether the column is named as an identifier, and holds text or whole numbers."""
    named = bool(_IDENTIFIER_NAME.search(str(column.name)))
    return named and (column.dtype.kind == "O" or _is_whole(column))


def names_entities(column: pd.Series) -> bool:
    """Return whether a column such as `patient_id` has many values, of a few rows each."""
    if not is_coded(column):
        return False
    distinct, filled = column.nunique(), column.count()
    return FEWEST_ENTITIES <= distinct < filled and filled / distinct < max(distinct, 50)


def _is_constant(column: pd.Series) -> bool:
    # The first rows nearly always settle it. One value beside gaps is a tick box, and does vary.
    return all(part.nunique(dropna=False) == 1 for part in (column.iloc[:50], column))


def _is_identifier(column: pd.Series, role: str, rows: int) -> bool:
    if role == DATE or (role == NUMBER and not _is_whole(column)):
        return False
    distinct, filled = column.nunique(), min(rows, column.count())
    if distinct <= max(MOSTLY * filled, 5):
        return False
    name = str(column.name)
    if role == CATEGORY or _IDENTIFIER_NAME.search(name):
        return True
    if role == TEXT or _YEAR_NAME.search(name) or distinct < 0.99 * filled:
        return False
    is_running = float(column.max()) - float(column.min()) < distinct / MOSTLY
    return is_running or bool(_SERIAL_NAME.search(name))


def _is_whole(column: pd.Series) -> bool:
    if column.dtype.kind != "f":
        return column.dtype.kind in "iu"
    values = column.to_numpy(np.float64, na_value=np.nan)
    return not any((part > np.floor(part)).any() for part in (values[:50], values))
