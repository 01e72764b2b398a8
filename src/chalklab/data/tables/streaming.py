"""New rows for a model, a block at a time, so that a file of any length fits in memory.

The blocks hold what `read_table` would give. Where that depends on rows far apart, as when the
order of day and month shows only late, the file is read whole if the limits allow.
"""

import codecs
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from chalklab.data.decoding import CODE_PAGES, detect_encoding, encoding_notes
from chalklab.data.limits import LIMITS
from chalklab.data.options import ReadOptions
from chalklab.data.tables import read_table
from chalklab.data.tables.columns import read_columns
from chalklab.data.tables.formats import PARQUET, may_be_delimited
from chalklab.data.tables.formats.blocks import row_blocks
from chalklab.data.tables.formats.compression import decompressing, reporting_damage
from chalklab.data.tables.formats.delimited import Delimited
from chalklab.data.tables.formats.separators import find_separator
from chalklab.data.tables.grid import Grid
from chalklab.data.tables.reading import Reading
from chalklab.data.tables.rows.layout import find_layout
from chalklab.data.tables.rows.totals import candidate_totals, without_totals
from chalklab.errors import ChalklabError

Result = TypeVar("Result")

BLOCK_BYTES, BLOCK_CELLS = 2**23, 2**21  # of text, and of a Parquet file
_OPTION_OF = {"decimal": "--decimal", "day_first": "--day-first or --no-day-first"}


class _NeedsWholeFileError(Exception):
    """The blocks so far are to be thrown away."""


def stream_table(
    path: Path,
    options: ReadOptions,
    like: Mapping[str, str],
    dialect: Mapping[str, Any],
    consume: Callable[[Iterable[pd.DataFrame]], Result],
) -> tuple[Result, list[str]]:
    """Give `consume` the table's blocks. Return its result, and the reader's notes.

    If the blocks end in an exception, it must undo its work: it may be called a second time.
    """
    reading = Reading(options, None, like, dialect)
    try:
        with closing(_read_ahead(_Stream(path, reading).tables())) as tables:
            return consume(tables), reading.notes.worded()
    except _NeedsWholeFileError:
        pass
    whole = read_table(path, options, like=like, dialect=dialect)
    return consume([whole.table]), whole.notes


@dataclass
class _Stream:
    path: Path
    reading: Reading
    rows: int = 0  # of a Parquet file, and its columns
    columns: int = 0

    def tables(self) -> Iterator[pd.DataFrame]:
        if not self.path.is_file():  # a pipe cannot be read twice
            raise _NeedsWholeFileError
        try:
            with reporting_damage():
                with self.path.open("rb") as stream:
                    is_parquet = stream.read(len(PARQUET)) == PARQUET
                grids = self._parquet_grids() if is_parquet else self._text_grids()
                for grid, following in pairwise(chain(grids, [None])):
                    assert grid is not None
                    yield self._table(self._without_totals(grid, is_last=following is None))
        except ChalklabError as error:
            self._prefer_whole()  # a run of odd cells may be few among all the rows
            raise ChalklabError(f"{self.path}: {error}") from None

    def _without_totals(self, grid: Grid, is_last: bool) -> Grid:
        rows = [row for row, label in candidate_totals(grid, self.reading).items() if label]
        kept = without_totals(grid, self.reading) if rows or is_last else grid
        # Many such labels that never add up are words. A few may sum up earlier blocks.
        if kept is not grid or (rows and (len(rows) <= 2 or rows[-1] >= len(grid.lines) - 2)):
            self._prefer_whole()
        return kept

    def _table(self, grid: Grid) -> pd.DataFrame:
        table = read_columns(grid, self.reading)
        for key, values in self.reading.conventions.items():
            if values and values - self.reading.earlier_conventions.setdefault(key, values):
                raise ChalklabError(
                    f"The {grid.unit}s from {grid.lines[0]} on write numbers or dates in another "
                    f"way than those above seemed to. Give {_OPTION_OF[key]}."
                )
        self.reading.conventions.clear()
        return table

    def _text_grids(self) -> Iterator[Grid]:
        chunks, reading = self._utf8_chunks(), self.reading
        if not may_be_delimited(first := next(chunks)):
            raise _NeedsWholeFileError
        reading.separator = separator = find_separator(first, reading)
        layout, line, quotings = None, 1, set()
        for content in row_blocks(chain([first], chunks), separator, BLOCK_BYTES // 8):
            block = Delimited(content, separator, line)
            if b'"' in content:
                quotings.add(str(block.quoting))
            if len(quotings) > 1:
                self._prefer_whole()
            rows = block.rows(reading.notes)
            if layout is None:
                layout, rows = find_layout(rows, reading)
            yield block.grid(layout, rows)
            line = block.next_line

    def _utf8_chunks(self) -> Iterator[bytes]:
        given, page = self.reading.options.encoding, self.reading.training_dialect.get("encoding")
        with decompressing(self.path) as stream:
            start = stream.read(BLOCK_BYTES) + stream.readline(BLOCK_BYTES)
            if not (more := stream.read(BLOCK_BYTES)) or not may_be_delimited(start):
                raise _NeedsWholeFileError
            encoding = given or detect_encoding(start, page).replace("ascii", "utf-8")
            if not given and encoding in CODE_PAGES:
                if encoding != page:
                    self._prefer_whole()  # more text may suggest another code page
                self.reading.notes.add(*encoding_notes(start.decode(encoding), encoding))
            chunks = chain([start, more], iter(partial(stream.read, BLOCK_BYTES), b""))
            try:
                yield from map(str.encode, codecs.iterdecode(chunks, encoding))
            except (LookupError, UnicodeError):
                raise ChalklabError(f"It is not all {encoding} text. Give --encoding.") from None

    def _parquet_grids(self) -> Iterator[Grid]:
        from chalklab.data.tables.formats.parquet import parquet_blocks, parquet_shape

        self.rows, self.columns = parquet_shape(self.path)
        if self.rows * self.columns <= BLOCK_CELLS:
            raise _NeedsWholeFileError
        return parquet_blocks(self.path, max(100, BLOCK_CELLS // self.columns), self.reading)

    def _prefer_whole(self) -> None:
        if self._fits_in_limits:
            raise _NeedsWholeFileError

    @cached_property
    def _fits_in_limits(self) -> bool:
        size, lines, cells = 0, self.rows, self.rows * self.columns
        try:
            with reporting_damage(), decompressing(self.path) as stream:
                while size <= LIMITS["bytes"] and (chunk := stream.read(BLOCK_BYTES)):
                    size += len(chunk)
                    if separator := self.reading.separator:
                        lines += Delimited(chunk, separator).line_count
                        cells += chunk.count(separator.encode())
        except ChalklabError:
            return False
        return size <= LIMITS["bytes"] and lines <= LIMITS["lines"] and cells <= LIMITS["cells"]


def _read_ahead(tables: Iterator[pd.DataFrame]) -> Generator[pd.DataFrame, None, None]:
    """Read the next block on another core while this one is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, tables, None)
        while (table := coming.result()) is not None:
            coming = pool.submit(next, tables, None)
            yield table
