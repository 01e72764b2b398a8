"""One table as it is being read: what was asked for, and what has been found so far."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import pyarrow as pa

from chalklab.data.decoding import CODE_PAGES
from chalklab.data.options import ReadOptions
from chalklab.data.tables.cells.numbers import parse_numbers
from chalklab.data.wording import counted
from chalklab.spelling import canonical_name


class ReadingNotes:
    """What was left out or reinterpreted. Each thing is said once, with its total."""

    def __init__(self) -> None:
        self.missing_markers = Counter[str]()  # such as NA
        self._notes: dict[str | tuple[str, str, str], tuple[int, str]] = {}

    def add(self, *notes: str) -> None:
        self._notes |= dict.fromkeys(notes, (0, ""))

    def count(self, before: str, count: int, noun: str, after: str, first: str) -> None:
        """Add to a note such as "Left out 3 rows: blank (first: line 6)."."""
        earlier, first = self._notes.get((before, noun, after), (0, first))
        self._notes[before, noun, after] = earlier + count, first

    def worded(self) -> list[str]:
        notes = []
        for note, (count, first) in self._notes.items():
            if not isinstance(note, str):
                before, noun, after = note
                note = f"{before} {counted(count, noun)}{after} (first: {first})."
            notes.append(note)
        if marks := self.missing_markers:
            spelt = ", ".join(f"{mark!r} ({count:,})" for mark, count in sorted(marks.items()))
            notes.append(f"Read {counted(marks.total(), 'cell')} as missing: {spelt}.")
        return notes


@dataclass
class Reading:
    """The first four fields are the arguments of `read_table`. Its steps fill in the others."""

    options: ReadOptions
    target: str | None
    like: Mapping[str, str] | None
    training_dialect: Mapping[str, Any]

    notes: ReadingNotes = field(default_factory=ReadingNotes)
    source: Literal["file", "workbook", "frame"] = "file"
    separator: str | None = None
    encoding: str | None = None
    declared: dict[str, str] = field(default_factory=dict)  # the user's kinds, by exact names
    utc_offsets: dict[str, list[int]] = field(default_factory=dict)
    dialect_entries: dict[str, Any] = field(default_factory=dict)  # for reading new rows alike
    # The values of "decimal" and "day_first" in these columns, and in a stream's earlier blocks.
    conventions: dict[str, set[Any]] = field(default_factory=lambda: defaultdict(set))
    earlier_conventions: dict[str, set[Any]] = field(default_factory=dict)

    @property
    def is_for_new_rows(self) -> bool:
        return self.like is not None

    @cached_property
    def wanted(self) -> set[str]:
        """The canonical names of the columns that must be there."""
        names = [*(self.like or {}), self.target]
        return {canonical_name(name) for name in names if name is not None}

    @property
    def wants_by_position(self) -> bool:
        return any(re.fullmatch(r"column\d+", name) for name in self.wanted)

    @cached_property
    def missing_codes(self) -> list[str]:
        return list(
            dict.fromkeys([*self.training_dialect.get("missing", []), *self.options.missing_codes])
        )

    @cached_property
    def missing_numbers(self) -> list[float]:
        """The codes that are numbers, so that -999 also stands for -999.0."""
        if not self.missing_codes:
            return []
        numbers = parse_numbers(pa.chunked_array([self.missing_codes]))
        is_bare = numbers.fitting() & (numbers.units == "")
        return numbers.values(self.options.decimal or ".")[is_bare].tolist()

    def known_conventions(self, key: str) -> set[Any]:
        """Return what earlier blocks showed, or else what training did."""
        # Another separator suggests another country's file, so nothing can carry over.
        training = self.training_dialect
        applies = key in training and training.get("separator") == self.separator
        return self.earlier_conventions.get(key) or ({training[key]} if applies else set())

    def dialect(self) -> dict[str, Any]:
        """Return how the file was written, which settles what a file of new rows leaves open."""
        agreed = {key: min(values) for key, values in self.conventions.items() if len(values) == 1}
        page = {"encoding": self.encoding} if self.encoding in CODE_PAGES else {}
        codes = {"missing": self.missing_codes} if self.missing_codes else {}
        found = dict(sorted((agreed | self.dialect_entries).items()))
        return {"separator": self.separator} | page | codes | found
