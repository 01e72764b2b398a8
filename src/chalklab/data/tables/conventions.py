"""How a whole file writes its numbers and dates, for the cells that could be read two ways."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pyarrow as pa

from chalklab.data.decoding import CODE_PAGES
from chalklab.data.options import ReadOptions
from chalklab.data.tables.cells import MISSING, sample_of
from chalklab.data.tables.dates import day_orders, parse_date
from chalklab.data.tables.numbers import decimal_marks, parse_number


@dataclass(frozen=True)
class Conventions:
    """What settles 1,234 and 01/02/2024: the user's word, the rest of the file, or training."""

    columns: Sequence[pa.ChunkedArray]
    options: ReadOptions
    earlier: Mapping[str, Any]  # the training file's dialect
    separator: str | None = None
    encoding: str | None = None
    is_workbook: bool = False
    is_frame: bool = False
    shown: dict[str, set[Any]] = field(default_factory=lambda: defaultdict(set))  # by the columns
    by_column: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))

    @property
    def usual_decimal(self) -> str | None:
        """The format's own mark, which says nothing about the other one."""
        return None if self.separator in (";", "\t") else "."

    @cached_property
    def missing_codes(self) -> list[str]:
        return list(dict.fromkeys([*self.earlier.get("missing", []), *self.options.missing_codes]))

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The codes that are numbers, so that -999 also stands for -999.0."""
        numbers = filter(None, map(parse_number, self.missing_codes))
        return [number.value(self.options.decimal or ".") for number in numbers if not number.unit]

    def dialect(self) -> dict[str, Any]:
        agreed = {key: min(values) for key, values in self.shown.items() if len(values) == 1}
        page = {"encoding": self.encoding} if self.encoding in CODE_PAGES else {}
        codes = {"missing": self.missing_codes} if self.missing_codes else {}
        return (
            {"separator": self.separator}
            | page
            | codes
            | dict(sorted((agreed | self.by_column).items()))
        )

    def as_before(self, key: str) -> set[Any]:
        """Another separator suggests another country's file, so nothing can carry over."""
        is_alike = key in self.earlier and self.earlier.get("separator") == self.separator
        return {self.earlier[key]} if is_alike else set()

    @cached_property
    def decimal_marks(self) -> set[str]:
        return decimal_marks(self._evidence(parse_number))

    @cached_property
    def day_orders(self) -> set[bool]:
        return day_orders(self._evidence(parse_date))

    def _evidence(self, parse: Callable[[str], Any]) -> list[Any]:
        found = []
        for cells in self.columns:
            if pa.types.is_string(cells.type):
                texts = {text.strip() for text in sample_of(cells, 200)} - MISSING - {""}
                parsed = list(filter(None, map(parse, texts)))
                found += parsed if len(parsed) > len(texts) / 2 else []
        return found
