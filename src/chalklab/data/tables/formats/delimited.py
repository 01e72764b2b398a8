"""The rows of a CSV or TSV file: by Arrow where all are alike, and otherwise by Python's csv."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from chalklab.data.limits import LIMITS, check_size
from chalklab.data.tables.cells.numbers import number_form
from chalklab.data.tables.formats.separators import lines_of, split_lines
from chalklab.data.tables.grid import Grid, Row
from chalklab.data.tables.reading import ReadingNotes
from chalklab.data.tables.rows.layout import TableLayout
from chalklab.errors import ChalklabError

ARROW_BYTES = 200_000  # a smaller file is not worth starting Arrow's threads for
FOOTER_LINES = 30  # left to Python, since blank rows and footnotes gather at the end


@dataclass
class Delimited:
    """A file's text as UTF-8, or a block of it that starts on `first_line`."""

    content: bytes
    separator: str
    first_line: int = 1

    def grid(self, layout: TableLayout, rows: Iterator[Row]) -> Grid:
        """Return the data among `rows`, which run to the end of this text."""
        if len(self.content) < ARROW_BYTES or not (first := next(rows, None)):
            return layout.grid(rows)
        start, end = first[0], self._footer_start()
        footer = Delimited(self.content[end:], self.separator)
        footer_line = self.next_line - footer.line_count
        columns = self._regular_columns(start, end, layout.width) if start < footer_line else None
        if columns and len(columns[0]) == footer_line - start and layout.is_all_data(columns):
            rows = replace(footer, first_line=footer_line).rows(layout.reading.notes)
            return layout.grid(rows, above=[(np.arange(start, footer_line), columns)])
        return layout.grid(chain([first], rows))

    def rows(self, notes: ReadingNotes) -> Iterator[Row]:
        """Yield each row with the line on which it starts."""
        separator, line = self.separator, self.first_line
        check_size(lines=self.line_count)
        if separator != " " and len(self.content) > LIMITS["cells"]:
            check_size(cells=self.content.count(separator.encode()))
        source: list[str] = []  # the lines of the row being read

        def remembered() -> Iterator[str]:
            for text in lines_of(self.content):
                source.append(text)
                yield text

        for cells in split_lines(remembered(), separator, **self.quoting):
            # A stray quote is harmless within a line, but across lines it swallows rows.
            if len(source) > 1 and self._are_rows(source, len(cells)):
                notes.add(f'Read the quote (") on line {line} as text: the lines below are rows.')
                yield from enumerate(split_lines(source, separator, quotechar=None), line)
            elif len(source) > 1 and not self._quotes_pair(source, self.quoting):
                raise ChalklabError(
                    f'Line {line} opens a quote (") that is not closed. Correct it.'
                )
            elif line > 1 or not source[0].lstrip('"').startswith("sep="):
                if len(source) > 1:
                    where = " to the row above, inside quotes"
                    notes.count("Joined", len(source) - 1, "line", where, f"line {line + 1}")
                yield line, cells
            line += len(source)
            source.clear()

    @cached_property
    def line_count(self) -> int:
        """The ends of lines, counted as Python's reader does."""
        codes = np.frombuffer(self.content, np.uint8)  # faster than `bytes.count`
        count = np.count_nonzero(codes == ord("\n"))
        if b"\r" in self.content:
            returns = np.flatnonzero(codes == ord("\r"))
            count += np.count_nonzero(codes.take(returns + 1, mode="clip") != ord("\n"))
        return int(count)

    @property
    def next_line(self) -> int:
        return self.first_line + self.line_count

    @cached_property
    def quoting(self) -> dict[str, Any]:
        """R escapes a quote with a backslash, and many programs write TSV with no quoting."""
        if b'"' not in self.content:
            return {}
        others: list[dict[str, Any]] = [{"escapechar": "\\"}] if self._has_escaped_quotes else []
        if self.separator == "\t":
            others.append({"quotechar": None})
        if not others or self._quotes_pair(lines_of(self.content), {}):
            return {}
        fitting = (each for each in others if self._quotes_pair(lines_of(self.content), each))
        return next(fitting, {})

    @cached_property
    def _has_escaped_quotes(self) -> bool:
        return b"\\" in self.content and b'\\"' in self.content  # one byte is found far faster

    def _quotes_pair(self, lines: Iterable[str], quoting: dict[str, Any]) -> bool:
        try:
            for _ in split_lines(lines, self.separator, strict=True, **quoting):
                pass
        except csv.Error:
            return False
        return True

    def _are_rows(self, lines: list[str], width: int) -> bool:
        """Tell whether the lines between two quotes are each a whole row, and not one cell."""
        rows = [line.rstrip("\r\n").split(self.separator) for line in lines if line.strip()]
        if len(rows[0]) < max(width, 2) or any(len(cells) != len(rows[0]) for cells in rows):
            return False
        # Prose seldom has tabs, but may have a comma on each line. So a column must agree as well.
        return self.separator == "\t" or any(
            all((place, cell) in self._usual_labels for cell in cells)
            or (len(rows) * len(rows[0]) > 4 and all(map(number_form, cells)))
            for place, cells in enumerate(zip(*rows, strict=True))
        )

    @cached_property
    def _usual_labels(self) -> set[tuple[int, str]]:
        """The cells of the first rows that span no lines, each with its column."""
        rows = split_lines(islice(lines_of(self.content), 1000), self.separator)
        return {pair for cells in rows if "\n" not in "".join(cells) for pair in enumerate(cells)}

    def _footer_start(self) -> int:
        end = len(self.content)
        for _ in range(FOOTER_LINES + 1):
            end = max(self.content.rfind(b"\n", 0, end), 0)
        return end and end + 1

    def _regular_columns(self, line: int, end: int, width: int) -> list[pa.ChunkedArray] | None:
        """Return the cells from `line` up to the byte `end`, if Arrow reads them as `rows` does."""
        content, separator = self.content, self.separator
        if separator == " " or not separator.isascii():
            return None
        if has_quotes := b'"' in content:
            if separator == "\t" or b' "' in content or self._has_escaped_quotes:
                return None
            if not self._quotes_pair(
                lines_of(content[content.rfind(b"\n", 0, end - 1) + 1 : end]), {}
            ):
                return None  # a cell runs on into the footer
        names, skipped = [str(place) for place in range(width)], line - self.first_line
        try:
            return pyarrow.csv.read_csv(
                pa.BufferReader(pa.py_buffer(content)[:end]),
                # A block is a thread's task, and must hold the longest row.
                pyarrow.csv.ReadOptions(skip_rows=skipped, column_names=names, block_size=2**22),
                pyarrow.csv.ParseOptions(
                    delimiter=separator, ignore_empty_lines=False, newlines_in_values=has_quotes
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            ).columns
        except pa.ArrowInvalid:
            return None
