"""Files whose columns have types: Parquet, Feather, Stata and JSON Lines.

All can be far smaller than the table that they stand for, so its size is checked first.
"""

import io
import json
import re
import struct
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from chalklab.data.limits import LIMITS, check_size
from chalklab.data.tables.formats.frames import arrow_grid, frame_grid, note_left_out, text_bytes
from chalklab.data.tables.formats.refused import JSON_DOCUMENT, refusal
from chalklab.data.tables.grid import Grid
from chalklab.data.tables.reading import Reading
from chalklab.errors import ChalklabError

# In a Feather file, each LZ4 or Zstandard frame follows its unpacked size.
_PACKED_BUFFER = re.compile(rb"\0\0(?:\x04\x22\x4d\x18|\x28\xb5\x2f\xfd)")
_STATA_DAMAGE = ValueError, LookupError, StopIteration, MemoryError, OverflowError, struct.error


def read_parquet(content: bytes, reading: Reading) -> Grid:
    file = pq.ParquetFile(pa.BufferReader(content))
    about, rows = file.metadata, file.metadata.num_rows
    check_size(lines=rows, columns=about.num_columns, cells=rows * about.num_columns)
    stored = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    check_size(bytes=stored)
    if not rows:
        raise ChalklabError("There are no rows of data.")
    flat = _flat_columns(file, rows, reading)
    try:  # a string that is stored once stays in its dictionary until its size in full is known
        packed = pq.ParquetFile(pa.BufferReader(content), read_dictionary=flat.names)
        table = _whole(packed, flat, rows)
    except (OSError, pa.ArrowException):  # one that is stored as a change to the last has none
        table = _whole(file, flat, max(100, LIMITS["bytes"] // 4 // max(stored, 1)))
    return arrow_grid(table, reading)


def parquet_blocks(path: Path, rows: int, reading: Reading) -> Iterator[Grid]:
    """Yield a long file's rows, so many at a time."""
    with pq.ParquetFile(path) as file:
        flat, first_row = _flat_columns(file, rows, reading), 1
    with pq.ParquetFile(path, read_dictionary=flat.names, pre_buffer=False) as file:
        for batch in file.iter_batches(rows, columns=flat.names, use_threads=False):
            check_size(bytes=sum(map(text_bytes, batch.columns)))
            yield arrow_grid(pa.Table.from_batches([batch]).cast(flat), reading, first_row)
            first_row += len(batch)


def _flat_columns(file: pq.ParquetFile, rows: int, reading: Reading) -> pa.Schema:
    """Leave out lists and records, whose size is not known until they are read."""
    check_size(bytes=rows * sum(column.length for column in file.schema))  # of fixed-size values
    flat = []
    for field in file.schema_arrow:
        if pa.types.is_nested(field.type):
            note_left_out(field.name, field.type, reading)
        else:
            flat.append(field)
    if not flat:
        raise ChalklabError("There are no columns of data.")
    return pa.schema(flat)


def _whole(file: pq.ParquetFile, flat: pa.Schema, batch_rows: int) -> pa.Table:
    batches, size = [], 0
    for batch in file.iter_batches(batch_rows, columns=flat.names, use_threads=False):
        check_size(bytes=(size := size + sum(map(text_bytes, batch.columns))))
        batches.append(batch)
    return pa.Table.from_batches(batches).cast(flat)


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
