"""Finding the table among a file's rows: its header, and the titles, gaps and remarks around it."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from statistics import median_high, mode

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chalklab.data.limits import check_size
from chalklab.data.tables.cells import MISSING, Grid, Row
from chalklab.data.tables.dates import parse_date, parse_duration, parse_time
from chalklab.data.tables.numbers import parse_number
from chalklab.data.wording import counted
from chalklab.errors import ChalklabError
from chalklab.spelling import canonical_name, tidy

HEAD_ROWS = 60  # the header is looked for among these
NO_HEADER = "No header: the columns are column_1, column_2, … (--header)."
_PROBED_COLUMNS = 100
_BATCH_CELLS = 100_000

# (first line, width) -> the columns from that line on, or None if the rows are not all alike
Shortcut = Callable[[int, int], list[pa.ChunkedArray] | None]


class Head:
    """The first rows of a file, and what they say about its columns. `wanted` is canonical."""

    def __init__(self, rows: Iterable[Row], wanted: Collection[str]) -> None:
        self.rows = [(line, cells) for line, cells in rows if _filled(cells)]
        self.wanted = wanted
        # Titles are at the top, so the lower half shows what data looks like.
        body = [cells for _, cells in self.rows[len(self.rows) // 2 :]]
        self.usual_length = mode([len(cells) for cells in body] or [0])
        self.usual_filled = median_high([_filled(cells) for cells in body] or [0])
        self.value_columns: dict[int, str] = {}  # and the kind of value that each holds
        for place in range(min(self.usual_length, _PROBED_COLUMNS)):
            kinds = [_kind(cell) for cell in _telling(r[place] for r in body if place < len(r))]
            if len(values := list(filter(None, kinds))) > len(kinds) / 2:
                self.value_columns[place] = mode(values)

    def header(self) -> Row | None:
        """Return the row of column names, if there is one."""
        least = min(2, max(_filled(cells) for _, cells in self.rows))
        candidates = []
        for row in self.rows:
            filled = _filled(row[1])
            if filled >= least and (filled > self.usual_filled / 2 or self.hits(row) > 1):
                candidates.append(row)
                if filled >= self.usual_filled and not self.words(row):
                    break
        # A header that names what was asked for counts even below rows that look like data.
        candidates += [row for row in self.rows if self.hits(row) and self.words(row)]
        # An index column has no name, so the first cell does not count.
        best = max(candidates, key=lambda r: (self.hits(r), self.words(r), _filled(r[1][1:])))
        return best if self._is_header(best) else None

    def first_data(self) -> Row:
        """Return the first row that is not a title: a lone piece of text above fuller rows."""
        return next(
            (line, cells)
            for line, cells in self.rows
            if _filled(cells) >= min(2, self.usual_filled) or _kind("".join(cells).strip())
        )

    def hits(self, row: Row) -> int:
        return (
            len({canonical_name(cell) for cell in row[1]}.intersection(self.wanted))
            if self.wanted
            else 0
        )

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
        if not marks or any(map(_kind, marks)):
            return False
        if self.words(row) > 1 or all(mark[0] in "[(" for mark in marks):
            return True
        return len(marks) == _filled(row[1]) and (self.words(row) > 0 or set(marks) == {"-"})

    def _in_value_columns(self, row: Row) -> list[str]:
        return [row[1][place] for place in self.value_columns if place < len(row[1])]

    def words(self, row: Row) -> int:
        """Count the words that stand where the rows below have numbers or dates."""
        cells = zip(self._in_value_columns(row), self.value_columns.values(), strict=False)
        # Months may head columns of numbers, but a number may be a date that lost its format.
        return sum(
            _kind(text) not in (kind, "number") for cell, kind in cells for text in _telling([cell])
        )

    def _is_header(self, row: Row) -> bool:
        values = list(filter(_kind, _telling(self._in_value_columns(row))))
        # One word among measurements is a slip in a row of data.
        is_slip = self.words(row) == 1 < len(values) and not all(map(str.isdecimal, values))
        if (self.words(row) and not is_slip) or _counts_up(values):
            return True
        below = [cells for line, cells in self.rows if line > row[0] and cells != row[1]]
        recurring = {
            canonical_name(cell)
            for place, cell in enumerate(row[1])
            if cell.strip() and any(cells[place : place + 1] == [cell] for cells in below)
        }
        if self.hits(row):
            return not self.value_columns or recurring.isdisjoint(self.wanted)
        by_position = any(re.fullmatch(r"column\d+", name) for name in self.wanted)
        has_index = list(self.value_columns) == [0] and not row[1][0].strip()
        return (has_index or not self.value_columns) and not (recurring or by_position)


@dataclass
class Body:
    """Sorts the rows below the header into data and what is left out."""

    header: list[str] | None
    lengths: set[int]  # a trailing separator can make the header and the rows differ
    width: int
    keep_gaps: bool
    dropped: dict[str, list[int]]

    def columns(
        self, rows: Iterator[Row], first_line: int, quick: list[pa.ChunkedArray] | None
    ) -> tuple[list[pa.ChunkedArray], np.ndarray]:
        """Return the data and its lines. `quick` has the same rows, if each is one line."""
        if quick and self.is_all_data(quick):
            return quick, first_line + np.arange(len(quick[0]))
        return _columns(self.data(rows), self.width)

    def take_notes(self) -> list[str]:
        """Say what has been left out since the last call."""
        dropped, self.dropped = self.dropped, {}
        return [
            f"Left out {counted(len(lines), 'row')}: {what} (first: line {lines[0]})."
            for what, lines in dropped.items()
        ]

    def data(self, rows: Iterable[Row]) -> Iterator[Row]:
        held: list[Row] = []  # gaps and remarks: a footer, unless more data follows
        for row in rows:
            cells = row[1]
            if not any(map(str.strip, cells)) or self._is_remark(cells, after_gap=bool(held)):
                held.append(row)
                continue
            if held:
                yield from self._between_data(held)
                held = []
            if cells == self.header:
                self._drop("repeating the header", row)
            else:
                yield row if len(cells) == self.width else self._fitted(row)
        for row in held:
            if row[1]:  # empty lines at the end are not worth a note
                self._drop("below the table", row)

    def is_all_data(self, columns: list[pa.ChunkedArray]) -> bool:
        """Tell whether `data` would let every row through: none is blank or repeats the header."""
        for unwanted in filter(None, ([""] * self.width, self.header)):
            suspects = np.arange(len(columns[0]))
            for column, cell in zip(columns, unwanted, strict=True):
                cells = column.take(suspects) if len(suspects) < len(column) else column
                if pa.types.is_string(column.type):
                    alike = pc.equal(pc.utf8_trim_whitespace(cells), cell.strip()).to_numpy()
                else:  # numbers, which a header is only if its name reads as one
                    alike = cells.is_null().to_numpy() | bool(parse_number(cell))
                suspects = suspects[alike]
                if not suspects.size:
                    break
            else:
                return False
        return True

    def _is_remark(self, cells: list[str], after_gap: bool) -> bool:
        return (
            (after_gap or len(cells) == 1)
            and self.width > 1
            and _filled(cells) == 1
            and not _kind(text := "".join(cells).strip())
            and (after_gap or text.startswith(("#", "```", "\x1a")))
        )

    def _between_data(self, rows: list[Row]) -> Iterator[Row]:
        for line, cells in rows:
            if len(cells) == 1 and cells[0].startswith("#"):
                self._drop("comment", (line, cells))
            elif _filled(cells):
                yield self._fitted((line, cells))
            elif self.keep_gaps and (len(cells) > 1 or self.width == 1):
                yield line, [""] * self.width
            else:
                self._drop("blank", (line, cells))

    def _fitted(self, row: Row) -> Row:
        line, cells = row
        if len(cells) not in self.lengths or _filled(cells[self.width :]):
            raise ChalklabError(
                f"Line {line} has {counted(len(cells), 'cell')} where the table has {self.width}. "
                "Correct the row, or give --separator or --header."
            )
        return line, (cells + [""] * self.width)[: self.width]

    def _drop(self, what: str, row: Row) -> None:
        self.dropped.setdefault(what, []).append(row[0])


def find_table(
    rows: Iterator[Row],
    header: int | None,
    wanted: Collection[str],
    keep_gaps: bool,
    shortcut: Shortcut | None = None,
) -> tuple[Grid, list[str]]:
    """Return the table, and notes on the rows left out.

    With `keep_gaps`, a row of empty cells inside the table stays a row.
    """
    grid, body = find_body(rows, header, wanted, keep_gaps, shortcut)
    return grid, [NO_HEADER] * (not grid.has_header) + body.take_notes()


def find_body(
    rows: Iterator[Row],
    header: int | None,
    wanted: Collection[str],
    keep_gaps: bool,
    shortcut: Shortcut | None,
) -> tuple[Grid, Body]:
    """Return the table, and what can sort further rows in the same way."""
    top = _top_rows(rows, header or 0)
    head = Head((row for row in top if row[0] >= (header or 0)), wanted)
    if header and (not head.rows or head.rows[0][0] != header):
        raise ChalklabError(f"--header is {header}, but no row starts on that line.")
    if not head.rows:
        raise ChalklabError("The file is empty.")
    names_row = head.header() if header is None else head.rows[0] if header else None
    first = names_row or head.first_data()
    if keep_gaps and not names_row and first == head.rows[0]:  # data may start with a gap
        first = min(first, next(row for row in top if len(row[1]) == head.usual_length))

    dropped: dict[str, list[int]] = {}
    if above := [line for line, cells in top if line < first[0] and cells]:
        dropped["above the table"] = above
    top = [row for row in top if row[0] >= first[0] and row != names_row]
    if names_row and top and head.is_units(top[0]) and (not keep_gaps or head.words(top[0])):
        dropped["units"] = [top.pop(0)[0]]

    names = [tidy(cell) for cell in names_row[1]] if names_row else [""] * head.usual_length
    if names_row and head.has_row_names(names_row):
        names.insert(0, "")
    if canonical_name(names[0]) not in wanted:
        names[0] = names[0].removeprefix("# ")  # as NumPy writes a header
    lengths = {len(names)} if any(names[head.usual_length :]) else {len(names), head.usual_length}
    has_header = names_row is not None
    body = Body(first[1] if has_header else None, lengths, len(names), keep_gaps, dropped)
    start = top[0][0] if top else 0
    quick = shortcut(start, len(names)) if shortcut and top else None
    columns, lines = body.columns(chain(top, rows), start, quick)
    return Grid(names, columns, pd.Index(lines), has_header, header=[*first[1]] * has_header), body


def _top_rows(rows: Iterator[Row], from_line: int) -> list[Row]:
    """Take rows until enough of them, from this line on, hold something."""
    top, useful = [], 0
    while useful < HEAD_ROWS and (row := next(rows, None)):
        check_size(columns=len(row[1]))
        top.append(row)
        useful += row[0] >= from_line and _filled(row[1]) > 0
    return top


def _columns(rows: Iterator[Row], width: int) -> tuple[list[pa.ChunkedArray], np.ndarray]:
    """Move the rows into Arrow a batch at a time: Python's strings take five times the memory."""
    lines, batches = [], []
    while batch := list(islice(rows, max(100, _BATCH_CELLS // width))):
        lines.append(np.array([line for line, _ in batch]))
        batches.append(pa.array([cells for _, cells in batch], pa.list_(pa.string())))
    if not batches:
        raise ChalklabError(
            "There is a header but no rows of data. If it is data, give --header 0."
        )
    table = pa.chunked_array(batches)
    return [pc.list_element(table, place) for place in range(width)], np.concatenate(lines)


def _filled(cells: list[str]) -> int:
    return sum(map(bool, map(str.strip, cells)))


def _telling(cells: Iterable[str]) -> list[str]:
    return [cell for cell in map(str.strip, cells) if cell and cell not in MISSING]


def _kind(cell: str) -> str:
    """Return "number" or "moment" for a value, and nothing for a word."""
    if parse_number(cell) or cell.lower() in ("true", "false"):
        return "number"
    is_moment = parse_date(cell) or parse_time(cell) or (":" in cell and parse_duration(cell))
    return "moment" if is_moment else ""


def _counts_up(cells: list[str]) -> bool:
    """Tell whether cells read 0, 1, 2, … as pandas names columns, or 2019, 2020, 2021, …"""
    if len(cells) < 3 or not all(re.fullmatch("[0-9]{1,4}", cell) for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    return (numbers[0] == 0 or numbers[0] > 1800) and all(b == a + 1 for a, b in pairwise(numbers))
