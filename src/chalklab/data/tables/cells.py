"""A table's cells as its file spells them, before they are given a meaning."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa

# Marks of a missing value even among words. "None", "-" and "Na" can be real categories.
MISSING_TEXT = (
    *("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "\\N", "?"),
    *("#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#N/D", "#NV"),
)
# Marks of a missing value among numbers, dates and booleans.
MISSING = frozenset(
    spell(mark)
    for mark in (
        *MISSING_TEXT,
        *("none", "nil", "missing", "unknown", "n.a.", "n.d.", "NaT", "brak", "b.d.", "b/d"),
        *("-", "--", "---", "–", "—", ".", "..", "...", "…", "0000-00-00"),
    )
    for spell in (str, str.lower, str.upper, str.title)
)

Row = tuple[int, list[str]]  # the line on which a row starts, and its cells


@dataclass(frozen=True)
class Grid:
    """Named columns, and the line of each row.

    A text file or a workbook gives strings. Other sources may also give numbers, booleans, dates,
    times, durations, and dictionaries of labels.
    """

    names: list[str]
    columns: list[pa.ChunkedArray]
    lines: pd.Index
    has_header: bool = True
    unit: str = "line"  # what messages call an entry of `lines`
    header: list[str] = field(default_factory=list)  # the names before they were tidied


def sample_of(cells: pa.ChunkedArray, size: int) -> list[str]:
    """Return evenly spaced cells that are not null."""
    cells = cells.drop_null()
    return cells.take(np.arange(0, len(cells), max(1, len(cells) // size))).to_pylist()
