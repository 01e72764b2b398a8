"""Where the table starts, and which of the rows below are blank, footnotes or repeated headers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chalklab.data.limits import check_size
from chalklab.data.tables.cells import value_kind
from chalklab.data.tables.grid import Grid, Row
from chalklab.data.tables.reading import Reading
from chalklab.data.tables.rows.header import HEAD_ROWS, Head, count_filled
from chalklab.data.wording import counted
from chalklab.errors import ChalklabError
from chalklab.spelling import canonical_name, tidy

Batch = tuple[np.ndarray, list[pa.ChunkedArray]]  # some rows' lines, and their cells by column

_BATCH_CELLS = 100_000


@dataclass
class TableLayout:
    """A table's columns, by which the rows below its header are sorted into data and the rest."""

    names: list[str]
    header: list[str] | None  # as it is written
    lengths: set[int]  # a trailing separator can make the header and the rows differ
    reading: Reading

    @property
    def width(self) -> int:
        return len(self.names)

    def grid(self, rows: Iterable[Row], above: Iterable[Batch] = ()) -> Grid:
        """Return the data among `rows`, after any batches that are known to be data."""
        if not (batches := [*above, *self._batches(self._data(rows))]):
            raise ChalklabError(
                "There is a header but no rows of data. If it is data, give --header 0."
            )
        lines, cells = zip(*batches, strict=True)
        columns = [
            pa.chunked_array(chunk for part in parts for chunk in part.chunks)
            for parts in zip(*cells, strict=True)
        ]
        return Grid(self.names, columns, pd.Index(np.concatenate(lines)), self.header is not None)

    def is_all_data(self, columns: list[pa.ChunkedArray]) -> bool:
        """Tell whether `grid` would let every row through: none is blank or repeats the header."""
        for unwanted in filter(None, ([""] * self.width, self.header)):
            is_alike = np.ones(len(columns[0]), bool)
            for column, cell in zip(columns, unwanted, strict=False):
                cells = pc.utf8_trim_whitespace(column.filter(is_alike).fill_null(""))
                is_alike[is_alike.nonzero()] = pc.equal(cells, cell.strip())
                if not is_alike.any():
                    break
            else:
                return False
        return True

    def _batches(self, rows: Iterator[Row]) -> Iterator[Batch]:
        """Move rows into Arrow a batch at a time: Python's strings take five times the memory."""
        while batch := list(islice(rows, max(100, _BATCH_CELLS // self.width))):
            lines, cells = zip(*batch, strict=True)
            table = pa.chunked_array([cells], pa.list_(pa.string()))
            yield np.array(lines), [pc.list_element(table, place) for place in range(self.width)]

    def _data(self, rows: Iterable[Row]) -> Iterator[Row]:
        held: list[Row] = []  # blank rows and footnotes: a footer, unless more data follows
        for row in rows:
            cells = row[1]
            if not any(map(str.strip, cells)) or self._is_footnote(cells, after_blank=bool(held)):
                held.append(row)
                continue
            if held:
                yield from self._between_data(held)
                held = []
            if cells == self.header:
                _leave_out(row, "repeating the header", self.reading)
            else:
                yield row if len(cells) == self.width else self._fitted(row)
        for row in held:
            if row[1]:  # empty lines at the end are not worth a note
                _leave_out(row, "below the table", self.reading)

    def _is_footnote(self, cells: list[str], after_blank: bool) -> bool:
        return (
            (after_blank or len(cells) == 1)
            and self.width > 1
            and count_filled(cells) == 1
            and not value_kind(text := "".join(cells).strip())
            and (after_blank or text.startswith(("#", "```", "\x1a")))
        )

    def _between_data(self, rows: list[Row]) -> Iterator[Row]:
        for line, cells in rows:
            if len(cells) == 1 and cells[0].startswith("#"):
                _leave_out((line, cells), "comment", self.reading)
            elif count_filled(cells):
                yield self._fitted((line, cells))
            elif self.reading.is_for_new_rows and (len(cells) > 1 or self.width == 1):
                yield line, [""] * self.width
            else:
                _leave_out((line, cells), "blank", self.reading)

    def _fitted(self, row: Row) -> Row:
        line, cells = row
        if len(cells) not in self.lengths or count_filled(cells[self.width :]):
            raise ChalklabError(
                f"Line {line} has {counted(len(cells), 'cell')} where the table has {self.width}. "
                "Correct the row, or give --separator or --header."
            )
        return line, (cells + [""] * self.width)[: self.width]


def find_layout(rows: Iterator[Row], reading: Reading) -> tuple[TableLayout, Iterator[Row]]:
    """Return the layout that the top rows show, and all the rows below the header."""
    given, keep_blanks = reading.options.header, reading.is_for_new_rows
    top = _top_rows(rows, given or 0)
    head = Head((row for row in top if row[0] >= (given or 0)), reading)
    if given and (not head.rows or head.rows[0][0] != given):
        raise ChalklabError(f"--header is {given}, but no row starts on that line.")
    if not head.rows:
        raise ChalklabError("The file is empty.")
    header = head.header() if given is None else head.rows[0] if given else None
    first = header or head.first_data()
    if not header:
        reading.notes.add("No header: the columns are column_1, column_2, … (--header).")
        if keep_blanks and first == head.rows[0]:  # data may start with a blank row
            first = min(first, next(row for row in top if len(row[1]) == head.usual_length))

    for row in top:
        if row[0] < first[0] and row[1]:
            _leave_out(row, "above the table", reading)
    top = [row for row in top if row[0] >= first[0] and row != header]
    if header and top and head.is_units(top[0]) and (not keep_blanks or head.words(top[0])):
        _leave_out(top.pop(0), "units", reading)

    names = [tidy(cell) for cell in header[1]] if header else [""] * head.usual_length
    if header and head.has_row_names(header):
        names.insert(0, "")
    if canonical_name(names[0]) not in reading.wanted:
        names[0] = names[0].removeprefix("# ")  # as NumPy writes a header
    lengths = {len(names)} if any(names[head.usual_length :]) else {len(names), head.usual_length}
    return TableLayout(names, header[1] if header else None, lengths, reading), chain(top, rows)


def _top_rows(rows: Iterator[Row], from_line: int) -> list[Row]:
    """Take rows until enough of them, from this line on, hold something."""
    top, useful = [], 0
    while useful < HEAD_ROWS and (row := next(rows, None)):
        check_size(columns=len(row[1]))
        top.append(row)
        useful += row[0] >= from_line and count_filled(row[1]) > 0
    return top


def _leave_out(row: Row, what: str, reading: Reading) -> None:
    reading.notes.count("Left out", 1, "row", f": {what}", f"line {row[0]}")
