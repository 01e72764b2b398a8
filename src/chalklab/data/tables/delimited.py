"""The rows of a CSV or TSV file."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from chalklab.data.limits import LIMITS, check_size
from chalklab.data.tables.cells import Row
from chalklab.errors import ChalklabError
from chalklab.spelling import canonical_name

ONE_COLUMN = "\x1f"  # a separator that no file has
SHORTCUT_BYTES = 500_000  # a smaller file is not worth starting Arrow's threads for
_SEPARATORS = ",;\t|"
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 60, 30_000


def find_separator(content: bytes, wanted: Collection[str]) -> str:
    """Ask CleverCSV for the separator of UTF-8 text. `wanted` holds canonical column names."""
    from clevercsv import Detector

    lines: list[str] = []
    for line in islice(filter(str.strip, _lines(content)), _SAMPLE_LINES):
        lines.append(line.rstrip("\r\n")[: 10 * _SAMPLE_CHARACTERS])
        if len(lines) > 4 and sum(map(len, lines)) > _SAMPLE_CHARACTERS:
            break
    if lines and (declared := re.fullmatch(r'"?sep=(.)"?', lines[0])):  # Excel's own hint
        return declared[1]
    sample = "\n".join(lines).replace("\0", "")
    unquoted = re.sub(r'"[^"]*"', "", sample).split("\n")
    split = [line for line in unquoted if any(mark in line for mark in _SEPARATORS)]
    if not split or (len(wanted) == 1 and canonical_name(lines[0].strip('"')) in wanted):
        return ONE_COLUMN
    # Beside a tab or semicolon on every line, commas are decimal marks, however regular.
    offered = [mark for mark in "\t;" if all(mark in line for line in split)] or list(_SEPARATORS)
    dialect = Detector().detect(sample, delimiters=offered)
    if dialect is None:
        raise ChalklabError("It is not clear what separates the columns. Give --separator.")
    return dialect.delimiter or ONE_COLUMN


def delimited_rows(content: bytes, separator: str) -> Iterator[Row]:
    """Yield each row of UTF-8 text with the line on which it starts."""
    check_size(lines=max(content.count(b"\n"), content.count(b"\r")))
    if separator != " ":
        check_size(cells=content.count(separator.encode()))
    csv.field_size_limit(LIMITS["bytes"])
    # Many programs write TSV with no quoting, so that a quote is just a character.
    is_literal = separator == "\t" and b'"' in content and not _quotes_pair(_lines(content), "\t")
    source: list[str] = []  # the lines of the row being read

    def remembered() -> Iterator[str]:
        for text in _lines(content):
            source.append(text)
            yield text.strip() + "\n" if separator == " " else text

    quote = None if is_literal else '"'
    line = 1
    for cells in csv.reader(
        remembered(), delimiter=separator, quotechar=quote, skipinitialspace=True
    ):
        # A stray quote is harmless within a line, but across lines it swallows rows.
        if len(source) > 1 and not _quotes_pair(source, separator):
            raise ChalklabError(f'Line {line} opens a quote (") that is not closed. Correct it.')
        if line > 1 or not source[0].lstrip('"').startswith("sep="):
            yield line, cells
        line += len(source)
        source.clear()


def first_cells(content: bytes, separator: str) -> list[str]:
    """Return the first line's cells with the spaces after each separator, which pandas keeps."""
    return next(csv.reader(islice(_lines(content), 1), delimiter=separator), [])


def regular_columns(
    content: bytes, separator: str, first_line: int, width: int
) -> list[pa.ChunkedArray] | None:
    """Read at Arrow's speed if each line from `first_line` on is one row of `width` cells.

    The cells are those of `delimited_rows`, apart from their padding.
    """
    has_quotes = b'"' in content
    if len(content) < SHORTCUT_BYTES or separator == " " or not separator.isascii():
        return None
    if has_quotes and (separator == "\t" or b' "' in content):
        return None
    end = len(content) - len(tail := content[-100:]) + len(tail.rstrip(b"\r\n"))
    names = [str(place) for place in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(content)[:end]),
            pyarrow.csv.ReadOptions(skip_rows=first_line - 1, column_names=names, block_size=2**23),
            pyarrow.csv.ParseOptions(
                delimiter=separator, ignore_empty_lines=False, newlines_in_values=has_quotes
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        return None
    return table.columns if len(table) == content.count(b"\n", 0, end) + 2 - first_line else None


def _lines(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="")


def _quotes_pair(lines: Iterable[str], separator: str) -> bool:
    try:
        for _ in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True):
            pass
    except csv.Error:
        return False
    return True
