"""A table's cells as its file spells them, before they are given a meaning."""

from dataclasses import dataclass

import numpy as np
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
    """Named columns of strings (or of numbers, from Parquet), and the line of each row."""

    names: list[str]
    columns: list[pa.ChunkedArray]
    lines: np.ndarray
    has_header: bool = True


def sample_of(cells: pa.ChunkedArray, size: int) -> list[str]:
    """Return evenly spaced cells that are not null."""
    cells = cells.drop_null()
    return cells.take(np.arange(0, len(cells), max(1, len(cells) // size))).to_pylist()
