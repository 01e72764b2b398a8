"""Files whose columns have types: Feather, Stata and JSON Lines.

All can be far smaller than the table that they stand for, so its size is checked first.
"""

import io
import json
import re
import struct
import warnings
from dataclasses import replace

import pandas as pd
import pyarrow as pa

from chalklab.data.limits import check_size
from chalklab.data.tables.formats.frames import arrow_grid, frame_grid
from chalklab.data.tables.formats.refused import JSON_DOCUMENT, refusal
from chalklab.data.tables.grid import Grid
from chalklab.data.tables.reading import Reading
from chalklab.errors import ChalklabError

# In a Feather file, each LZ4 or Zstandard frame follows its unpacked size.
_PACKED_BUFFER = re.compile(rb"\0\0(?:\x04\x22\x4d\x18|\x28\xb5\x2f\xfd)")
_STATA_DAMAGE = ValueError, LookupError, StopIteration, MemoryError, OverflowError, struct.error


def read_feather(content: bytes, reading: Reading) -> Grid:
    starts = [found.start() - 6 for found in _PACKED_BUFFER.finditer(content, 8)]
    check_size(bytes=sum(int.from_bytes(content[at : at + 8], "little") for at in starts))
    table = pa.ipc.open_file(pa.BufferReader(content)).read_all()
    table.validate(full=True)  # Arrow's kernels trust the file's offsets
    return arrow_grid(table, reading)


def read_stata(content: bytes, reading: Reading) -> Grid:
    try:
        # As Python's strings, the cells that share a long text share its memory.
        with pd.option_context("mode.string_storage", "python"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            frame = pd.read_stata(io.BytesIO(content), order_categoricals=False)
    except _STATA_DAMAGE as error:
        reason = " ".join(str(error).split())[:150].rstrip(".") or "it is cut short"
        raise ChalklabError(f"It cannot be read as Stata data ({reason}).") from None
    for name in frame.select_dtypes("category"):
        if frame[name].cat.categories.inferred_type != "string":  # only some values have labels
            frame[name] = frame[name].astype(object)
    check_size(bytes=frame.memory_usage(deep=True).sum())
    return frame_grid(frame.set_axis(range(1, len(frame) + 1)), reading)


def read_json_lines(text: str, reading: Reading) -> Grid:
    check_size(lines=text.count("\n"))
    records = {}
    for number, line in enumerate(io.StringIO(text, newline=None), start=1):
        try:
            if line.strip():
                records[number] = {**json.loads(line)}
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
