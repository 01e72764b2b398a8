"""Parquet. A file can be far smaller than its table, so the table's size is checked first."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from chalklab.data.limits import LIMITS, check_size
from chalklab.data.tables.formats.frames import arrow_grid, note_left_out, text_bytes
from chalklab.data.tables.grid import Grid
from chalklab.data.tables.reading import Reading
from chalklab.errors import ChalklabError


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


def parquet_shape(path: Path) -> tuple[int, int]:
    about = pq.read_metadata(path)
    return about.num_rows, about.num_columns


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
        if pa.types.is_nested(getattr(field.type, "storage_type", field.type)):
            note_left_out(field.name, field.type, reading)
        else:
            flat.append(field)
    if not flat:
        raise ChalklabError("There are no columns of data.")
    return pa.schema(flat, file.schema_arrow.metadata)


def _whole(file: pq.ParquetFile, flat: pa.Schema, batch_rows: int) -> pa.Table:
    batches, size = [], 0
    for batch in file.iter_batches(batch_rows, columns=flat.names, use_threads=False):
        check_size(bytes=(size := size + sum(map(text_bytes, batch.columns))))
        batches.append(batch)
    return pa.Table.from_batches(batches).cast(flat)
