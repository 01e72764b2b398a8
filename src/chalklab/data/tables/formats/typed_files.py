"""Files whose columns have types: Feather and JSON Lines.

Both can be far smaller than the table that they stand for, so its size is checked first.
"""

import io
import json
import re
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from chalklab.data.limits import check_size
from chalklab.data.tables.formats.frames import arrow_grid, frame_grid, well_formed
from chalklab.data.tables.formats.refused import JSON_DOCUMENT, refusal
from chalklab.data.tables.grid import Grid
from chalklab.data.tables.reading import Reading
from chalklab.errors import ChalklabError

# In a Feather file, each LZ4 or Zstandard frame follows its unpacked size.
_PACKED_BUFFER = re.compile(rb"\0\0(?:\x04\x22\x4d\x18|\x28\xb5\x2f\xfd)")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read_feather(content: bytes, reading: Reading) -> Grid:
    starts = [found.start() - 6 for found in _PACKED_BUFFER.finditer(content, 8)]
    check_size(bytes=sum(int.from_bytes(content[at : at + 8], "little") for at in starts))
    try:
        table = pa.ipc.open_file(pa.BufferReader(content)).read_all()
    except TypeError:  # Arrow writes the bins of `pandas.cut`, and cannot read them back
        raise ChalklabError("A column's type cannot be read. Save any intervals as text.") from None
    table.validate(full=True)  # Arrow's kernels trust the file's offsets
    return arrow_grid(table, reading)


def read_json_lines(text: str, reading: Reading) -> Grid:
    check_size(lines=text.count("\n"))
    records = {}
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        try:
            if line.strip():
                records[number] = {**_parsed(line)}
        except (ValueError, TypeError, RecursionError):
            raise ChalklabError(
                f"Line {number} is not a JSON object. JSON Lines has one on each line."
            ) from None
    first, *others = records.values()
    if not others and all(isinstance(value, dict | list) for value in first.values()):
        raise refusal(JSON_DOCUMENT)
    width = len(set(first).union(*others))
    check_size(columns=width, cells=width * len(records))
    frame = pd.DataFrame([first, *others], list(records), dtype=object)
    return replace(frame_grid(frame, reading), unit="line")


def _parsed(line: str) -> Any:
    """A text that was cut off inside an emoji ends in half a surrogate pair."""
    record = json.loads(line)
    if _SURROGATE.search(line):
        return json.loads(well_formed(json.dumps(record, ensure_ascii=False)))
    return record
