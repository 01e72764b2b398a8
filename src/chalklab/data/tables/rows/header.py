"""Telling the header, and a row of units, from titles and data."""

import re
from collections.abc import Iterable
from itertools import pairwise
from statistics import median_high, mode

from chalklab.data.tables.cells import non_missing, value_kind
from chalklab.data.tables.grid import Row
from chalklab.data.tables.reading import Reading
from chalklab.spelling import canonical_name

HEAD_ROWS = 60  # the header is looked for among these
_PROBED_COLUMNS = 100


class Head:
    """The first rows of a file, and what they say about its columns."""

    def __init__(self, rows: Iterable[Row], reading: Reading) -> None:
        self.rows = [(line, cells) for line, cells in rows if count_filled(cells)]
        self.wanted, self.by_position = reading.wanted, reading.wants_by_position
        # Titles are at the top, so the lower half shows what data looks like.
        body = [cells for _, cells in self.rows[len(self.rows) // 2 :]]
        self.usual_length = mode([len(cells) for cells in body] or [0])
        self.usual_filled = median_high([count_filled(cells) for cells in body] or [0])
        self.value_columns: dict[int, str] = {}  # and the kind of value that each holds
        for place in range(min(self.usual_length, _PROBED_COLUMNS)):
            kinds = [
                value_kind(cell) for cell in non_missing(r[place] for r in body if place < len(r))
            ]
            if len(values := list(filter(None, kinds))) > len(kinds) / 2:
                self.value_columns[place] = mode(values)

    def header(self) -> Row | None:
        """Return the row of column names, if there is one."""
        least = min(2, max(count_filled(cells) for _, cells in self.rows))
        candidates = []
        for row in self.rows:
            filled = count_filled(row[1])
            if filled >= least and (filled > self.usual_filled / 2 or self.wanted_names(row) > 1):
                candidates.append(row)
                if filled >= self.usual_filled and not self.words(row):
                    break
        # A header that names what was asked for counts even below rows that look like data.
        candidates += [row for row in self.rows if self.wanted_names(row) and self.words(row)]
        # An index column has no name, so the first cell does not count.
        best = max(
            candidates, key=lambda r: (self.wanted_names(r), self.words(r), count_filled(r[1][1:]))
        )
        return best if self._is_header(best) else None

    def first_data(self) -> Row:
        """Return the first row that is not a title: a lone piece of text above fuller rows."""
        return next(
            (line, cells)
            for line, cells in self.rows
            if count_filled(cells) >= min(2, self.usual_filled)
            or value_kind("".join(cells).strip())
        )

    def wanted_names(self, row: Row) -> int:
        """Count the wanted names in a row."""
        return len(self.wanted.intersection(map(canonical_name, row[1]))) if self.wanted else 0

    def has_row_names(self, header: Row) -> bool:
        """Tell whether each row starts with a name that the header skips, as R writes tables."""
        below = [cells for line, cells in self.rows if line > header[0]]
        return (
            len(header[1]) == self.usual_length - 1
            and all(len(cells) == self.usual_length for cells in below)
            and any(cells[-1].strip() for cells in below)
            and len({cells[0] for cells in below if cells[0]}) == len(below)
        )

    def is_units(self, row: Row) -> bool:
        """Tell whether a row has only marks such as "cm" or "[kg]" where the values belong."""
        marks = [cell.strip() for cell in self._in_value_columns(row) if cell.strip()]
        if not marks or any(map(value_kind, marks)):
            return False
        if self.words(row) > 1 or all(mark[0] in "[(" for mark in marks):
            return True
        return len(marks) == count_filled(row[1]) and (self.words(row) > 0 or set(marks) == {"-"})

    def _in_value_columns(self, row: Row) -> list[str]:
        return [row[1][place] for place in self.value_columns if place < len(row[1])]

    def words(self, row: Row) -> int:
        """Count the words that stand where the rows below have numbers or dates."""
        cells = zip(self._in_value_columns(row), self.value_columns.values(), strict=False)
        # Months may head columns of numbers, but a number may be a date that lost its format.
        return sum(
            value_kind(text) not in (kind, "number")
            for cell, kind in cells
            for text in non_missing([cell])
        )

    def _is_header(self, row: Row) -> bool:
        values = list(filter(value_kind, non_missing(self._in_value_columns(row))))
        # One word among measurements is a typo in a row of data.
        is_typo = self.words(row) == 1 < len(values) and not all(map(str.isdecimal, values))
        if (self.words(row) and not is_typo) or _counts_up(values):
            return True
        below = [cells for line, cells in self.rows if line > row[0] and cells != row[1]]
        recurring = {
            canonical_name(cell)
            for place, cell in enumerate(row[1])
            if cell.strip() and any(cells[place : place + 1] == [cell] for cells in below)
        }
        if self.wanted_names(row):
            return not self.value_columns or recurring.isdisjoint(self.wanted)
        has_index = list(self.value_columns) == [0] and not row[1][0].strip()
        return (has_index or not self.value_columns) and not (recurring or self.by_position)


def count_filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _counts_up(cells: list[str]) -> bool:
    """Tell whether cells read 0, 1, 2, … as pandas names columns, or 2019, 2020, 2021, …"""
    if len(cells) < 3 or not all(re.fullmatch("[0-9]{1,4}", cell) for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    return (numbers[0] == 0 or numbers[0] > 1800) and all(b == a + 1 for a, b in pairwise(numbers))
