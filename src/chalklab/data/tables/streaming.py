"""New rows for a model, a block at a time, so that a file of any length fits in memory.

The blocks hold what `read_table` would give. Where that depends on rows far apart, as when the
order of day and month shows only late, the file is read whole if the limits allow.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from chalklab.data.dataset import Dataset
from chalklab.data.decoding import CODE_PAGES, encoding_notes
from chalklab.data.limits import LIMITS
from chalklab.data.options import ReadOptions
from chalklab.data.tables import formats, interpret, pieces, read_table, totals, typed_files
from chalklab.data.tables.cells import Grid
from chalklab.data.tables.conventions import Conventions
from chalklab.data.tables.delimited import (
    delimited_rows,
    find_separator,
    quoting_of,
    regular_columns,
)
from chalklab.data.tables.layout import NO_HEADER, find_body
from chalklab.data.wording import counted
from chalklab.errors import ChalklabError
from chalklab.spelling import canonical_name, source_column

Result = TypeVar("Result")

BLOCK_CELLS = 2**21  # of a Parquet file
_OPTION_OF = {"decimal": "--decimal", "day_first": "--day-first or --no-day-first"}
_COUNT = re.compile(r"([0-9,]+) (cell|row|line)s?\b")


class _NeedsWholeFileError(Exception):
    """The blocks so far are to be thrown away."""


class _Block(NamedTuple):
    grid: Grid
    notes: list[str]
    is_last: bool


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
    reader = _Reader(path, options, like, dialect)
    try:
        with closing(_read_ahead(reader.tables())) as tables:
            return consume(tables), _merged(reader.notes)
    except _NeedsWholeFileError:
        pass
    whole = read_table(path, options, like=like, dialect=dialect)
    return consume([whole.table]), whole.notes


@dataclass
class _Reader:
    path: Path
    options: ReadOptions
    like: Mapping[str, str]
    dialect: Mapping[str, Any]
    separator: str | None = None
    notes: list[str] = field(default_factory=list)
    shown: dict[str, set[Any]] = field(default_factory=dict)  # as in `Conventions`, so far
    names: list[str] = field(default_factory=list)  # of the first block's columns, once read

    def tables(self) -> Iterator[pd.DataFrame]:
        if not self.path.is_file():  # a pipe cannot be read twice
            raise _NeedsWholeFileError
        try:
            with formats.reporting_damage():
                for block in self._parquet_blocks() if self._is_parquet else self._text_blocks():
                    yield self._interpreted(block).table
        except ChalklabError as error:
            self._prefer_whole()  # a run of odd cells may be few among all the rows
            raise ChalklabError(f"{self.path}: {error}") from None

    def _interpreted(self, block: _Block) -> Dataset:
        grid, declared = block.grid, self.options.declared_names
        if (rows := totals.candidate_rows(grid, declared)) or block.is_last:
            grid, dropped = totals.without_totals(grid, declared)
            # Many such labels that never add up are words. A few may sum up earlier blocks.
            if dropped or 0 < len(rows) <= 2 or max(rows, default=0) >= len(grid.lines) - 2:
                self._prefer_whole()
            block.notes.extend(dropped)
        conventions = Conventions(grid.columns, self.options, self._earlier, self.separator)
        found = interpret(grid, conventions, block.notes, None, self.like)
        for key, values in conventions.shown.items():
            if self.shown.get(key) and values - self.shown[key]:
                raise ChalklabError(
                    f"The {grid.unit}s from {grid.lines[0]} on write numbers or dates in another "
                    f"way than those above seemed to. Give {_OPTION_OF[key]}."
                )
            self.shown[key] = self.shown.get(key) or values
        self.names = self.names or list(found.table)
        self.notes += found.notes
        return found

    @property
    def _earlier(self) -> dict[str, Any]:
        """Training's dialect, under what this file has shown of its own."""
        if not self.dialect and not self.shown:
            return {}
        is_alike = self.dialect.get("separator") == self.separator
        kept = {
            key: each for key, each in self.dialect.items() if is_alike or key not in _OPTION_OF
        }
        settled = {key: min(values) for key, values in self.shown.items() if len(values) == 1}
        return kept | settled | {"separator": self.separator}

    def _text_blocks(self) -> Iterator[_Block]:
        with formats.unpacking(self.path) as stream:
            start = stream.read(pieces.PIECE_BYTES)
            if not stream.read(1) or not formats.may_be_delimited(start):
                raise _NeedsWholeFileError
        with formats.unpacking(self.path) as stream:
            text = pieces.Text(stream, self.options.encoding, self.dialect.get("encoding"))
            chunks = iter(text)
            if not formats.may_be_delimited(first := next(chunks)):
                raise _NeedsWholeFileError
            self.separator = self.options.separator_character or find_separator(
                first, self._wanted, self.dialect.get("separator")
            )
            for block in self._delimited(pieces.pieces(chain([first], chunks), self._is_data)):
                is_guess = text.encoding not in (
                    self.options.encoding,
                    self.dialect.get("encoding"),
                )
                if is_guess and text.encoding in CODE_PAGES:
                    self._prefer_whole()  # more text may suggest another code page
                yield block
            if text.encoding and not self.options.encoding:
                self.notes += encoding_notes(text.sample, text.encoding)

    def _delimited(self, contents: Iterator[bytes]) -> Iterator[_Block]:
        separator, line, quotings = str(self.separator), 1, set()
        for content, following in pairwise(chain(contents, [None])):
            assert content is not None
            notes: list[str] = []
            if b'"' in content:
                quotings.add(str(quoting_of(content, separator)))
            if len(quotings) > 1 or (line == 1 and following is None):
                self._prefer_whole()
            rows = delimited_rows(content, separator, notes, line)
            quick = None
            if line == 1:
                shortcut = partial(regular_columns, content, separator)
                head, body = find_body(rows, self.options.header, self._wanted, True, shortcut)
                grid = head
                notes += [NO_HEADER] * (not head.has_header)
            else:
                quick = self._quickly(content, head)
                columns, lines = body.columns(rows, line, quick)
                grid = replace(head, columns=columns, lines=pd.Index(lines))
            yield _Block(grid, notes + body.take_notes(), following is None)
            line += _line_count(content) if quick is None else len(quick[0])

    def _quickly(self, content: bytes, head: Grid) -> list[pa.ChunkedArray] | None:
        """Have Arrow parse the model's numbers too, if they are written as those so far were."""
        read = partial(regular_columns, content, str(self.separator), 1, len(head.names))
        marks = {self.options.decimal} if self.options.decimal else self.shown.get("decimal", set())
        names = [name for name in self.names if source_column(name) == name or name in head.names]
        is_aligned = len(names) == len(head.names) or all(head.names[: len(names)])
        numbers = [place for place, name in enumerate(names) if self.like.get(name) == "number"]
        if numbers and is_aligned and len(marks) < 2:
            return read(numbers, min(marks, default=None)) or read()
        return read()

    def _is_data(self, line: bytes) -> bool:
        """Tell a row from a gap or a remark, which mean something else at the end of a file."""
        cells = line.split(str(self.separator).encode())
        filled = sum(bool(cell.strip().strip(b'"').strip()) for cell in cells)
        return filled >= min(2, len(cells)) and not line.startswith((b"#", b"```"))

    def _parquet_blocks(self) -> Iterator[_Block]:
        about = pq.read_metadata(self.path)
        if about.num_rows * about.num_columns <= BLOCK_CELLS:
            raise _NeedsWholeFileError
        start, rows = 1, max(100, BLOCK_CELLS // about.num_columns)
        for grid, notes in typed_files.parquet_blocks(self.path, rows):
            lines = pd.RangeIndex(start, start := start + len(grid.lines))
            yield _Block(replace(grid, lines=lines), notes, start > about.num_rows)

    def _prefer_whole(self) -> None:
        if self._fits_in_limits:
            raise _NeedsWholeFileError

    @cached_property
    def _fits_in_limits(self) -> bool:
        counts = dict.fromkeys(LIMITS, 0)
        try:
            with formats.reporting_damage():
                if self._is_parquet:
                    about = pq.read_metadata(self.path)
                    counts |= {"lines": about.num_rows, "cells": about.num_rows * about.num_columns}
                with formats.unpacking(self.path) as stream:
                    while counts["bytes"] <= LIMITS["bytes"] and (chunk := stream.read(2**22)):
                        counts["bytes"] += len(chunk)
                        if self.separator:
                            counts["lines"] += _line_count(chunk)
                            counts["cells"] += chunk.count(self.separator.encode())
        except ChalklabError:
            return False
        return all(counts[unit] <= limit for unit, limit in LIMITS.items())

    @cached_property
    def _is_parquet(self) -> bool:
        with self.path.open("rb") as stream:
            return stream.read(5) == b"PAR1\x15"

    @cached_property
    def _wanted(self) -> set[str]:
        return set(map(canonical_name, self.like))


def _line_count(content: bytes) -> int:
    """Count the ends of lines as Python's reader does."""
    codes = np.frombuffer(content, np.uint8)
    count = np.count_nonzero(codes == ord("\n"))
    if b"\r" in content:
        after = np.flatnonzero(codes[:-1] == ord("\r")) + 1
        count += np.count_nonzero(codes[after] != ord("\n"))
    return int(count)


def _read_ahead(tables: Iterator[pd.DataFrame]) -> Any:
    """Read the next block on another core while this one is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, tables, None)
        while (table := coming.result()) is not None:
            coming = pool.submit(next, tables, None)
            yield table


def _merged(notes: list[str]) -> list[str]:
    """Add up the counts of the notes that several blocks gave, and keep the first example."""
    first, counts = dict[str, str](), dict[str, int]()
    for note in notes:
        if re.match(r"Read \S+ cells? as missing", note):  # Arrow does not count the ones it reads
            continue
        key = _COUNT.sub("", note, count=1).partition(" (first: ")[0]
        first.setdefault(key, note)
        if found := _COUNT.search(note):
            counts[key] = counts.get(key, 0) + int(found[1].replace(",", ""))
    return [
        _COUNT.sub(lambda found: counted(counts[key], found[2]), note, count=1)  # noqa: B023
        for key, note in first.items()
    ]
