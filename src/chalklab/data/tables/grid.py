"""A table's cells as its file spells them, before they are given a meaning."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from chalklab.data.tables.cells import non_missing
from chalklab.data.tables.cells.dates import day_orders, parse_date
from chalklab.data.tables.cells.numbers import decimal_marks, number_form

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

    def place(self, row: int) -> str:
        return f"{self.unit} {self.lines[row]}"

    @cached_property
    def decimal_marks(self) -> set[str]:
        """The marks that some column cannot do without."""
        return decimal_marks(self._evidence(number_form))

    @cached_property
    def day_orders(self) -> set[bool]:
        return day_orders(self._evidence(parse_date))

    def _evidence(self, parse: Callable[[str], Any]) -> list[Any]:
        found = []
        for cells in self.columns:
            if pa.types.is_string(cells.type):
                texts = set(non_missing(sample_of(cells, 200)))
                parsed = list(filter(None, map(parse, texts)))
                found += parsed if len(parsed) > len(texts) / 2 else []
        return found


def is_text(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_string(cells.type) or pa.types.is_dictionary(cells.type)


def is_numeric(cells: pa.ChunkedArray) -> bool:
    return pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)


def sample_of(cells: pa.ChunkedArray, size: int) -> list[str]:
    """Return evenly spaced cells that are not null."""
    rows = np.flatnonzero(cells.is_valid()) if cells.null_count else range(len(cells))
    return [cells[row].as_py() for row in rows[:: max(1, len(rows) // size)]]
