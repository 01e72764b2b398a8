"""One column's cells, with the notes and errors that reading them gives."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chalklab.data.tables.cells import MISSING, Grid, sample_of
from chalklab.data.tables.conventions import Conventions
from chalklab.data.wording import counted, shown
from chalklab.errors import ChalklabError

STRAY_SHARE = 0.1  # with more cells than this that are not numbers or dates, a column is text

DIGIT = re.compile("[0-9]")
_MIXED_CODE = re.compile("[A-Za-z0-9]+|[A-Z0-9 /-]+")  # C541, SW1A 1AA, 12345-6789
_PADDING = " \t\r\n\0\u00a0\u202f\u2009\u3000\u200b\ufeff"
_NO_CELL = pa.scalar(None, pa.string())
_MISSING = pa.array(sorted(MISSING))


@dataclass
class RawColumn:
    """A cell is picked out by its spelling, and reported with its line."""

    name: str
    raw: pa.ChunkedArray
    grid: Grid
    conventions: Conventions
    kind: str | None = None  # when it is settled beforehand
    is_target: bool = False
    notes: list[str] = field(default_factory=list)
    gap_marks: Counter[str] = field(default_factory=Counter)  # such as NA

    def as_written(self) -> Any:
        """Return the values of a column that is not to be interpreted."""
        return pd.array(self.written, dtype="str") if self.is_text else self.raw.to_pandas().array

    @property
    def is_text(self) -> bool:
        return pa.types.is_string(self.raw.type) or pa.types.is_dictionary(self.raw.type)

    @cached_property
    def written(self) -> pa.ChunkedArray:
        """The cells as strings without their padding, and null where empty."""
        cells = self.raw.cast(pa.string())
        if pa.types.is_boolean(self.raw.type) and self.conventions.is_frame:
            cells = pc.ascii_capitalize(cells)
        cells = pc.utf8_trim(cells, _PADDING)
        return without(cells, pc.equal(cells, ""))

    @cached_property
    def cells(self) -> pa.ChunkedArray:
        """The written cells, without the user's codes for a missing value."""
        if not self.conventions.missing_codes:
            return self.written
        is_code = pc.is_in(self.written, pa.array(self.conventions.missing_codes))
        self.gap_marks.update(value_counts(self.written.filter(is_code)))
        return without(self.written, is_code)

    @cached_property
    def filled(self) -> pa.ChunkedArray:
        return without(self.cells, pc.is_in(self.cells, _MISSING))

    @property
    def size(self) -> int:
        return len(self.filled) - self.filled.null_count

    @cached_property
    def sample(self) -> list[str]:
        return sample_of(self.filled, 16)

    @cached_property
    def counts(self) -> dict[str, int]:
        """Each spelling is parsed once, however often it occurs."""
        return value_counts(self.filled)

    def strays(self, parsed: dict[str, Any]) -> dict[str, int]:
        return {text: count for text, count in self.counts.items() if text not in parsed}

    def are_few(self, strays: dict[str, int]) -> bool:
        count = sum(strays.values())
        return count <= STRAY_SHARE * self.size or (count == 1 and self.size >= 4)

    def accept(self, strays: dict[str, int], kind: str) -> bool:
        """Decide what the cells that are not of this kind mean for the column."""
        if not strays:
            return True
        are_few, where = self.are_few(strays), self.among(list(strays))
        # "Not measured" is one more way to leave a gap, but "<0.5" and "1O.5" hold a value.
        valued = [text for text in strays if DIGIT.search(text)]
        if are_few and not valued and not self.is_target:
            self.note(where, f"read as missing for not being a {kind}")
            return True
        are_codes = kind == "number" and len(valued) > 2 and all(map(_MIXED_CODE.fullmatch, valued))
        if (are_few and (self.is_target or not are_codes)) or self.kind:
            where = self.among(valued) if valued else where
            raise self.error(where, f"is not a {kind}. Correct it, or give --missing or --as.")
        if sum(strays.values()) <= self.size / 2:
            self.note(where, f"not a {kind} like the rest, so the column is text")
        return False

    def among(self, texts: list[str]) -> pa.ChunkedArray:
        return pc.is_in(self.cells, pa.array(texts, pa.string()))

    def spread(self, texts: list[str], values: pa.Array) -> pa.ChunkedArray:
        """Give each row the value of its spelling, or null."""
        return pc.take(values, pc.index_in(self.cells, pa.array(texts, pa.string())))

    def note(self, where: pa.ChunkedArray, what: str) -> None:
        line, cell = self._first(where)
        cells = counted(pc.sum(where).as_py(), "cell")
        self.notes.append(f"Column {self.name!r}: {cells} {what} (first: {cell}, {line}).")

    def error(self, where: pa.ChunkedArray, problem: str) -> ChalklabError:
        line, cell = self._first(where)
        return ChalklabError(f"{line[0].upper()}{line[1:]}, column {self.name!r}: {cell} {problem}")

    def _first(self, where: pa.ChunkedArray) -> tuple[str, str]:
        row = pc.index(where, True).as_py()
        return f"{self.grid.unit} {self.grid.lines[row]}", shown(self.written[row].as_py())


def without(cells: pa.ChunkedArray, unwanted: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(unwanted, _NO_CELL, cells) if pc.any(unwanted).as_py() else cells


def value_counts(cells: pa.ChunkedArray) -> dict[str, int]:
    texts, counts = cells.drop_null().value_counts().flatten()
    return dict(zip(texts.to_pylist(), counts.to_pylist(), strict=True))
