"""The rows of a CSV or TSV file."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from chalklab.data.limits import LIMITS, check_size
from chalklab.data.tables.cells import MISSING, Row
from chalklab.data.tables.numbers import parse_number
from chalklab.data.wording import counted
from chalklab.errors import ChalklabError
from chalklab.spelling import canonical_name

ONE_COLUMN = "\x1f"  # a separator that no file has
SHORTCUT_BYTES = 500_000  # a smaller file is not worth starting Arrow's threads for
_SEPARATORS = ",;\t|"
_CELL = re.compile(r'[^,;\t|"\n]+')
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 60, 30_000


def find_separator(content: bytes, wanted: Collection[str], earlier: str | None) -> str:
    """Ask CleverCSV for the separator of UTF-8 text.

    `wanted` holds canonical column names, and `earlier` is the training file's separator.
    """
    lines: list[str] = []
    for line in islice(filter(str.strip, _lines(content)), _SAMPLE_LINES):
        lines.append(line.rstrip("\r\n")[: 10 * _SAMPLE_CHARACTERS])
        if len(lines) > 4 and sum(map(len, lines)) > _SAMPLE_CHARACTERS:
            break
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?', lines[0])):  # Excel's own hint
        return declared[1]
    if lines and len(wanted) == 1 and canonical_name(lines[0].strip('"')) in wanted:
        return ONE_COLUMN
    # Only the cells' outlines matter, and CleverCSV's patterns take minutes over a long one.
    sample = _CELL.sub(_outline, "\n".join(lines).replace("\0", ""))
    unquoted = re.sub(r'"[^"]*"', "", sample).split("\n")
    split = [line for line in unquoted if any(mark in line for mark in _SEPARATORS)]
    is_one_column = len(wanted) == 1 and earlier not in (None, " ")  # and "1 234" is one number
    if not is_one_column and not re.search("[,;|]", "".join(split)) and _is_spaced(lines):
        return " "
    if not split:
        return ONE_COLUMN
    # Beside a tab or semicolon on every line, commas are decimal marks, however regular.
    offered = [mark for mark in "\t;" if all(mark in line for line in split)] or list(_SEPARATORS)
    if len(offered := [mark for mark in offered if mark in sample]) == 1 and all(
        offered[0] in line for line in lines
    ):
        return offered[0]
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=offered)
    if dialect is None:
        raise ChalklabError("It is not clear what separates the columns. Give --separator.")
    return dialect.delimiter or ONE_COLUMN


def _outline(cell: re.Match[str]) -> str:
    return cell[0] if re.fullmatch(r"[0-9 .:/+-]{1,24}", cell[0]) else "a"


def _is_spaced(lines: list[str]) -> bool:
    """Tell whether blanks part the columns, as from R's write.table or in the UCI archive."""
    lines = [line for line in lines if not line.startswith("#")]
    tabs = {line.count("\t") for line in lines[len(lines) > 2 :]}  # a header may have one fewer
    if len(tabs) == 1 and tabs != {0} and not all(re.search(r"\d  +-?\d", line) for line in lines):
        return False
    rows = [next(_reader([_single_spaced(line)], " ", escapechar="\\")) for line in lines]
    if not rows or (width := len(rows[-1])) < 2 or len(rows[0]) not in (width, width - 1):
        return False
    body = rows[1:] or rows
    if any(len(cells) != width for cells in body):
        return False
    has_numbers = any(all(map(_is_figure, cells)) for cells in zip(*body, strict=True))
    return has_numbers or all('" "' in line for line in lines)


def _is_figure(cell: str) -> bool:
    return cell in MISSING or bool(parse_number(cell))


def delimited_rows(
    content: bytes, separator: str, notes: list[str], line: int = 1
) -> Iterator[Row]:
    """Yield each row of UTF-8 text with the line on which it starts. The last adds to `notes`."""
    check_size(lines=max(content.count(b"\n"), content.count(b"\r")))
    if separator != " ":
        check_size(cells=content.count(separator.encode()))
    quoting = quoting_of(content, separator)
    source: list[str] = []  # the lines of the row being read

    def remembered() -> Iterator[str]:
        for text in _lines(content):
            source.append(text)
            yield _single_spaced(text) if separator == " " else text

    labels = cache(partial(_usual_labels, content, separator))
    spanning: list[int] = []
    for cells in _reader(remembered(), separator, **quoting):
        # A stray quote is harmless within a line, but across lines it swallows rows.
        if len(source) > 1 and _are_rows(source, separator, len(cells), labels):
            yield from enumerate(_reader(source, separator, quotechar=None), line)
            notes.append(f'Read the quote (") on line {line} as text: the lines below are rows.')
        elif len(source) > 1 and not _quotes_pair(source, separator, **quoting):
            raise ChalklabError(f'Line {line} opens a quote (") that is not closed. Correct it.')
        elif line > 1 or not source[0].lstrip('"').startswith("sep="):
            spanning += range(line + 1, line + len(source))
            yield line, cells
        line += len(source)
        source.clear()
    if spanning:
        count = counted(len(spanning), "line")
        notes.append(f"Joined {count} to the row above, inside quotes (first: line {spanning[0]}).")


def quoting_of(content: bytes, separator: str) -> dict[str, Any]:
    """R escapes a quote with a backslash, and many programs write TSV with no quoting at all."""
    others: list[dict[str, Any]] = [{"escapechar": "\\"}] * (b'\\"' in content)
    others += [{"quotechar": None}] * (separator == "\t" and b'"' in content)
    fitting = (each for each in [{}, *others] if _quotes_pair(_lines(content), separator, **each))
    return next(fitting, {}) if others else {}


def _are_rows(
    lines: list[str], separator: str, width: int, labels: Callable[[], set[tuple[int, str]]]
) -> bool:
    """Tell whether the lines between two quotes are each a whole row, and not one cell."""
    rows = [line.rstrip("\r\n").split(separator) for line in lines if line.strip()]
    if len(rows[0]) < max(width, 2) or any(len(cells) != len(rows[0]) for cells in rows):
        return False
    # Prose seldom has tabs, but may have a comma on each line. So a column must agree as well.
    return separator == "\t" or any(
        all((place, cell) in labels() for cell in cells)
        or (len(rows) * len(rows[0]) > 4 and all(map(parse_number, cells)))
        for place, cells in enumerate(zip(*rows, strict=True))
    )


def _usual_labels(content: bytes, separator: str) -> set[tuple[int, str]]:
    """Return the cells of the first rows that have no quotes, each with its column."""
    rows = _reader(islice(_lines(content), 1000), separator)
    return {pair for cells in rows if "\n" not in "".join(cells) for pair in enumerate(cells)}


def first_cells(content: bytes, separator: str) -> list[str]:
    """Return the first line's cells with the spaces after each separator, which pandas keeps."""
    return next(csv.reader(islice(_lines(content), 1), delimiter=separator), [])


def regular_columns(
    content: bytes,
    separator: str,
    first_line: int,
    width: int,
    numbers: Collection[int] = (),
    mark: str | None = None,
) -> list[pa.ChunkedArray] | None:
    """Read at Arrow's speed if each line from `first_line` on is one row of `width` cells.

    The cells are those of `delimited_rows`, apart from their padding. The columns at the places
    in `numbers` must hold gaps and bare numbers, with this decimal `mark` or else whole.
    """
    has_quotes = b'"' in content
    if len(content) < SHORTCUT_BYTES or separator == " " or not separator.isascii():
        return None
    if has_quotes and (separator == "\t" or b' "' in content or b'\\"' in content):
        return None
    end = len(content) - len(tail := content[-100:]) + len(tail.rstrip(b"\r\n"))
    names = [str(place) for place in range(width)]
    block = 2**20 if numbers else 2**23  # each is a thread's task, and holds the longest row
    number = pa.float64() if mark else pa.int64()
    types = {name: number if int(name) in numbers else pa.string() for name in names}
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(content)[:end]),
            pyarrow.csv.ReadOptions(skip_rows=first_line - 1, column_names=names, block_size=block),
            pyarrow.csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values=has_quotes
            ),
            pyarrow.csv.ConvertOptions(
                column_types=types, null_values=["", *MISSING], decimal_point=mark or "."
            ),
        )
    except pa.ArrowInvalid:
        return None
    table = table.combine_chunks() if numbers else table
    for place in numbers:  # the slow path keeps the digits of long codes, and names an infinity
        values = table[place].to_numpy()
        if np.fmax.reduce(values) >= 2**53 or np.fmin.reduce(values) <= -(2**53):
            return None
    breaks = np.count_nonzero(np.frombuffer(content, np.uint8, end) == ord("\n"))
    return table.columns if len(table) == breaks + 2 - first_line else None


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="")


def _single_spaced(line: str) -> str:
    return line.strip().replace("\t", " ") + "\n"


def _reader(lines: Iterable[str], separator: str, **dialect: Any) -> Iterator[list[str]]:
    csv.field_size_limit(LIMITS["bytes"])
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)


def _quotes_pair(lines: Iterable[str], separator: str, **dialect: Any) -> bool:
    try:
        for _ in _reader(lines, separator, strict=True, **dialect):
            pass
    except csv.Error:
        return False
    return True
