"""What one cell can say: a missing value, a number, a date or a time."""

from collections.abc import Iterable

from chalklab.data.tables.cells.dates import parse_date, parse_duration, parse_time
from chalklab.data.tables.cells.numbers import number_form

# Markers of a missing value even among words. "None", "-" and "Na" can be real categories.
MISSING_TEXT = (
    *("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "?"),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#N/D", "#NV"),
)
# Markers of a missing value among numbers, dates and booleans.
MISSING = frozenset(
    spell(mark)
    for mark in (
        *MISSING_TEXT,
        *("none", "nil", "missing", "unknown", "n.a.", "n.d.", "NaT", "brak", "b.d.", "b/d"),
        *("-", "--", "---", "–", "—", ".", "..", "...", "…", "0000-00-00"),
    )
    for spell in (str, str.lower, str.upper, str.title)
)


def non_missing(cells: Iterable[str]) -> list[str]:
    """Return the cells that are not missing, without their padding."""
    return [cell for cell in map(str.strip, cells) if cell and cell not in MISSING]


def value_kind(cell: str) -> str:
    """Return "number" or "datetime" for a value, and nothing for a word."""
    if number_form(cell) or cell.lower() in ("true", "false"):
        return "number"
    is_datetime = parse_date(cell) or parse_time(cell) or (":" in cell and parse_duration(cell))
    return "datetime" if is_datetime else ""
