"""One column's cells, with the notes and errors that reading them gives."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chalklab.data.tables.cells import MISSING
from chalklab.data.tables.cells.numbers import cast_plain
from chalklab.data.tables.grid import Grid, is_text, sample_of
from chalklab.data.tables.reading import Reading
from chalklab.data.wording import shown
from chalklab.errors import ChalklabError

Where: TypeAlias = pa.ChunkedArray | np.ndarray  # a truth value for each row

FEW_LEVELS = 12  # up to here, 1, 2, 3 and "4+" are categories rather than numbers and a typo
FEW_WORDS = 3  # different ones, such as "trace" and "ND", that many values may have among them
UNPARSED_SHARE = 0.1  # with more cells than this that are not numbers or dates, a column is text

_DIGIT = re.compile("[0-9]")
_LETTER = re.compile("[A-Z]")  # among numbers, one more name: the boats 1 to 16, C and D
_MIXED_CODE = re.compile("[A-Za-z0-9]+|[A-Z0-9 /-]+")  # C541, SW1A 1AA, 12345-6789
PADDING = " \t\r\n\0\x1a\u00a0\u202f\u2009\u3000\u200b\ufeff"


@dataclass
class RawColumn:
    """A cell is picked out by its spelling, and reported with its line."""

    name: str
    raw: pa.ChunkedArray
    grid: Grid
    reading: Reading
    kind: str | None = None  # when it is settled beforehand
    is_target: bool = False
    text_reasons: list[tuple[Where, str]] = field(default_factory=list)  # noted if it stays text
    limit_marks: dict[str, np.ndarray] = field(default_factory=dict)  # by their columns' suffixes
    original: "RawColumn | None" = None

    def with_cells(self, cells: pa.ChunkedArray) -> Self:
        """Return the column with other cells to parse. Its messages still quote these."""
        return replace(self, raw=cells, original=self)

    def as_written(self) -> Any:
        """Return the values of a column that is not to be interpreted."""
        if is_text(self.raw):
            return pd.array(self.written, dtype="str")
        return self.raw.to_pandas().array

    @cached_property
    def strings(self) -> pa.ChunkedArray:
        if pa.types.is_duration(self.raw.type):  # Arrow would give a count of microseconds
            return pa.chunked_array([pa.array(self.raw.to_pandas().astype("str"), pa.string())])
        cells = self.raw.cast(pa.string())
        if pa.types.is_boolean(self.raw.type) and self.reading.source == "frame":
            return pc.ascii_capitalize(cells)  # as Python spells them
        return cells

    @cached_property
    def floats(self) -> np.ndarray | None:
        """The values, if all are bare numbers such as -1.5. Those need no cleaning."""
        if self.reading.missing_codes or cast_plain(self.strings[:20], ".") is None:
            return None
        values = cast_plain(self.strings, ".")
        has_nan = values is not None and np.isnan(values).sum() > self.strings.null_count
        return None if has_nan else values

    @cached_property
    def written(self) -> pa.ChunkedArray:
        """The cells as strings without their padding, and null where empty."""
        if self.floats is not None:
            return self.strings
        return without(pc.utf8_trim(self.strings, PADDING), [""])

    @cached_property
    def cells(self) -> pa.ChunkedArray:
        """The written cells, without the user's codes for a missing value."""
        return without(self.written, self.reading.missing_codes)

    @cached_property
    def filled(self) -> pa.ChunkedArray:
        """The cells without any missing-value marker."""
        has_markers = self.floats is None and not (self.is_categorical and not self.kind)
        return without(self.cells, MISSING if has_markers else ())

    @property
    def is_categorical(self) -> bool:
        """Whether its source declares its cells to be labels."""
        return pa.types.is_dictionary(self.raw.type)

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

    @cached_property
    def spellings(self) -> int:
        return pc.count_distinct(self.filled).as_py()

    @property
    def has_repeats(self) -> bool:
        return self.size >= 2 * self.spellings

    def remember(self, key: str, value: Any) -> None:
        """Keep something about this column in the dialect, for reading new rows alike."""
        self.reading.dialect_entries.setdefault(key, {})[self.name] = value

    def recalled(self, key: str, default: Any) -> Any:
        return self.reading.training_dialect.get(key, {}).get(self.name, default)

    def unparsed(self, parsed: dict[str, Any]) -> dict[str, int]:
        return {text: count for text, count in self.counts.items() if text not in parsed}

    def _are_few(self, unparsed: dict[str, int]) -> bool:
        count = sum(unparsed.values())
        return count <= UNPARSED_SHARE * self.size or (count == 1 and self.size >= 4)

    def accept(self, unparsed: dict[str, int], kind: str) -> bool:
        """Decide what the cells that are not of this kind mean for the column."""
        if not unparsed:
            return True
        count, are_few = sum(unparsed.values()), self._are_few(unparsed)
        where = self.isin(list(unparsed))
        # "Not measured" is one more missing-value marker, but "1O.5" and "5 lb" hold a value.
        # Times are mostly typed by hand, and a typo among them is missing too.
        is_clock = kind in ("time", "duration")
        valued = [t for t in unparsed if _DIGIT.search(t) and not (is_clock and are_few)]
        if not valued and not self.is_target and (are_few or self._are_usual_words(unparsed)):
            self.note(where, f"read as missing for not being a {kind}")
            self.remember(
                "gap_words", sorted(unparsed, key=lambda t: (-unparsed[t], t))[:FEW_LEVELS]
            )
            return True
        if kind == "number":
            are_labels = len(valued) > 2 and all(map(_MIXED_CODE.fullmatch, valued))
        else:  # such as the seasons 2011-12 and 2012-13, of which only the first could be a month
            are_labels = self.has_repeats and count >= 2 * len(unparsed)
        if self.kind or (are_few and (self.is_target or not are_labels)):
            where = self.isin(valued) if valued else where
            raise self.error(where, f"is not a {kind}. Correct it, or give --missing or --as.")
        if count <= self.size / 2:
            self.text_reasons.append((where, f"not a {kind} like the rest, so the column is text"))
        return False

    def _are_usual_words(self, words: dict[str, int]) -> bool:
        """Tell whether words marked missing values in training, or are few among many values."""
        unknown = {t: n for t, n in words.items() if t not in self.recalled("gap_words", [])}
        are_remarks = len(words) <= FEW_WORDS and not any(map(_LETTER.fullmatch, words))
        return self._are_few(unknown) or (are_remarks and self.spellings - len(words) > FEW_LEVELS)

    def isin(self, texts: list[str]) -> pa.ChunkedArray:
        return pc.is_in(self.cells, pa.array(texts, pa.string()))

    def map_values(self, values: dict[str, Any], dtype: pa.DataType) -> pa.ChunkedArray:
        """Give each row the value of its spelling, or null."""
        places = pc.index_in(self.cells, pa.array(list(values), pa.string()))
        return pc.take(pa.array(list(values.values()), dtype), places)

    def note(self, where: Where, what: str) -> None:
        place, cell = self._first(where)
        subject, count = f"Column {self.name!r}:", int(np.count_nonzero(where))
        self.reading.notes.count(subject, count, "cell", f" {what}", f"{cell}, {place}")

    def note_missing(self, kept: pa.ChunkedArray) -> None:
        """Count the markers, such as NA, that are null in `kept`."""
        if kept.null_count > self.written.null_count:
            self.reading.notes.missing_markers.update(
                value_counts(self.written.filter(kept.is_null()))
            )

    def error(self, where: Where, problem: str) -> ChalklabError:
        place, cell = self._first(where)
        place = place[0].upper() + place[1:]
        return ChalklabError(f"{place}, column {self.name!r}: {cell} {problem}")

    def _first(self, where: Where) -> tuple[str, str]:
        row = int(np.argmax(where))
        return self.grid.place(row), shown((self.original or self).written[row].as_py())


def rarely_parsed(sampled: list[Any]) -> bool:
    """Spare a column of words from being parsed in full."""
    return sum(map(bool, sampled)) < len(sampled) / 8


def without(cells: pa.ChunkedArray, texts: Collection[str]) -> pa.ChunkedArray:
    """Return the cells with null in place of these texts."""
    if texts and pc.any(unwanted := pc.is_in(cells, pa.array(list(texts)))).as_py():
        return pc.if_else(unwanted, None, cells)
    return cells


def value_counts(cells: pa.ChunkedArray) -> dict[str, int]:
    texts, counts = cells.drop_null().value_counts().flatten()
    return dict(zip(texts.to_pylist(), counts.to_pylist(), strict=True))
