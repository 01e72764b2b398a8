"""Finding what separates the columns of a text file."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from chalklab.data.limits import LIMITS
from chalklab.data.tables.cells import MISSING
from chalklab.data.tables.cells.numbers import number_form
from chalklab.data.tables.reading import Reading
from chalklab.errors import ChalklabError
from chalklab.spelling import canonical_name

ONE_COLUMN = "\x1f"  # a separator that no file has
_SEPARATORS = ",;\t|"
_CELL = re.compile(r'[^,;\t|"\n]+')
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 60, 30_000


def find_separator(content: bytes, reading: Reading) -> str:
    """Return the separator of UTF-8 text. CleverCSV chooses where several could be."""
    if given := reading.options.separator_character:
        return given
    wanted, earlier = reading.wanted, reading.training_dialect.get("separator")
    lines: list[str] = []
    for line in islice(filter(str.strip, lines_of(content)), _SAMPLE_LINES):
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
    offered = [mark for mark in offered if mark in sample]
    if len(offered) == 1 and all(offered[0] in line for line in lines):
        return offered[0]
    from clevercsv import Detector

    dialect = Detector().detect(sample, delimiters=offered)
    if dialect is None:
        raise ChalklabError("It is not clear what separates the columns. Give --separator.")
    return dialect.delimiter or ONE_COLUMN


def _outline(cell: re.Match[str]) -> str:
    return cell[0] if re.fullmatch(r"[0-9 .:/+-]{1,24}", cell[0]) else "a"


def _is_spaced(lines: list[str]) -> bool:
    """Tell whether spaces separate the columns, as from R's write.table or in the UCI archive."""
    lines = [line for line in lines if not line.startswith("#")]
    below_header = lines[1:] if len(lines) > 2 else lines
    tabs = {line.count("\t") for line in below_header}  # a header may have one fewer
    if len(tabs) == 1 and tabs != {0} and not all(re.search(r"\d  +-?\d", line) for line in lines):
        return False
    rows = [next(split_lines([line], " ", escapechar="\\")) for line in lines]
    if not rows or (width := len(rows[-1])) < 2 or len(rows[0]) not in (width, width - 1):
        return False
    body = rows[1:] or rows
    if any(len(cells) != width for cells in body):
        return False
    has_numbers = any(all(map(_is_number, cells)) for cells in zip(*body, strict=True))
    return has_numbers or all('" "' in line for line in lines)


def _is_number(cell: str) -> bool:
    return cell in MISSING or bool(number_form(cell))


def lines_of(content: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", newline="")


def split_lines(lines: Iterable[str], separator: str, **dialect: Any) -> Iterator[list[str]]:
    """Split lines into cells. The separator " " stands for any run of blanks."""
    if separator == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    csv.field_size_limit(LIMITS["bytes"])
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, **dialect)
