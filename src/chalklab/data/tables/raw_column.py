"""One column's cells, with the notes and errors that reading them gives."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chalklab.data.tables.cells import MISSING, sample_of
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
    lines: np.ndarray
    conventions: Conventions
    kind: str | None = None  # when it is settled beforehand
    is_target: bool = False
    notes: list[str] = field(default_factory=list)
    gap_marks: Counter[str] = field(default_factory=Counter)  # such as NA

    def as_written(self) -> Any:
        return pd.array(self.cells, dtype="str")

    @cached_property
    def cells(self) -> pa.ChunkedArray:
        """The cells without their padding, and null where empty."""
        cells = pc.utf8_trim(self.raw.cast(pa.string()), _PADDING)
        return without(cells, pc.equal(cells, ""))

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
            raise self.error(where, f"is not a {kind}. Correct or empty the cell.")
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
        self.notes.append(f"Column {self.name!r}: {cells} {what} (first: {cell}, line {line}).")

    def error(self, where: pa.ChunkedArray, problem: str) -> ChalklabError:
        line, cell = self._first(where)
        return ChalklabError(f"Line {line}, column {self.name!r}: {cell} {problem}")

    def _first(self, where: pa.ChunkedArray) -> tuple[int, str]:
        row = pc.index(where, True).as_py()
        return self.lines[row], shown(self.cells[row].as_py())


def without(cells: pa.ChunkedArray, unwanted: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(unwanted, _NO_CELL, cells) if pc.any(unwanted).as_py() else cells


def value_counts(cells: pa.ChunkedArray) -> dict[str, int]:
    texts, counts = cells.drop_null().value_counts().flatten()
    return dict(zip(texts.to_pylist(), counts.to_pylist(), strict=True))
