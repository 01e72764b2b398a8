"""Files whose columns have types: Parquet, Feather, Stata, ARFF and JSON Lines.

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
from chalklab.data.tables.cells import Grid
from chalklab.data.tables.frames import arrow_grid, frame_grid, text_bytes
from chalklab.errors import ChalklabError

Found = tuple[Grid, list[str]]  # and notes

# In a Feather file, each LZ4 or Zstandard frame follows its unpacked size.
_PACKED_BUFFER = re.compile(rb"\0\0(?:\x04\x22\x4d\x18|\x28\xb5\x2f\xfd)")
_ARFF_DATE = re.compile(r"""(?im)^(\s*@attribute\s+(?:'[^']*'|"[^"]*"|\S+)\s+)date\b.*""")


def read_parquet(content: bytes) -> Found:
    file = pq.ParquetFile(pa.BufferReader(content))
    about, rows = file.metadata, file.metadata.num_rows
    groups = [about.row_group(group) for group in range(about.num_row_groups)]
    check_size(lines=rows, columns=about.num_columns, cells=rows * about.num_columns)
    check_size(bytes=(stored := sum(group.total_byte_size for group in groups)))
    if not rows:
        raise ChalklabError("There are no rows of data.")
    check_size(bytes=rows * sum(column.length for column in file.schema))  # of fixed-size values
    flat = [field for field in file.schema_arrow if not pa.types.is_nested(field.type)]
    names = [field.name for field in flat]
    if not names:
        raise ChalklabError("There are no columns of data.")
    try:  # a string that is stored once stays in its dictionary until its size in full is known
        table = _batches(
            pq.ParquetFile(pa.BufferReader(content), read_dictionary=names), names, rows
        )
    except (OSError, pa.ArrowException):  # one that is stored as a change to the last has none
        table = _batches(file, names, max(100, LIMITS["bytes"] // 4 // max(stored, 1)))
    columns = [column.cast(field.type) for column, field in zip(table.columns, flat, strict=True)]
    grid, notes = arrow_grid(pa.table(columns, names))
    nested = [field for field in file.schema_arrow if pa.types.is_nested(field.type)]
    return grid, notes + [f"Left out the column {f.name!r}, which holds {f.type}." for f in nested]


def parquet_blocks(path: Path, rows: int) -> Iterator[Found]:
    """Yield a long file's rows, so many at a time."""
    schema = pq.read_schema(path)
    flat = pa.schema(field for field in schema if not pa.types.is_nested(field.type))
    with pq.ParquetFile(path, read_dictionary=flat.names, pre_buffer=False) as file:
        check_size(bytes=rows * sum(column.length for column in file.schema))
        for batch in file.iter_batches(rows, columns=flat.names, use_threads=False):
            check_size(bytes=sum(map(text_bytes, batch.columns)))
            yield arrow_grid(pa.Table.from_batches([batch]).cast(flat))


def _batches(file: pq.ParquetFile, names: list[str], batch_rows: int) -> pa.Table:
    batches, size = [], 0
    for batch in file.iter_batches(batch_rows, columns=names, use_threads=False):
        check_size(bytes=(size := size + sum(map(text_bytes, batch.columns))))
        batches.append(batch)
    return pa.Table.from_batches(batches)


def read_feather(content: bytes) -> Found:
    starts = [found.start() - 6 for found in _PACKED_BUFFER.finditer(content, 8)]
    check_size(bytes=sum(int.from_bytes(content[at : at + 8], "little") for at in starts))
    table = pa.ipc.open_file(pa.BufferReader(content)).read_all()
    table.validate(full=True)  # Arrow's kernels trust the file's offsets
    return arrow_grid(table)


def read_stata(content: bytes) -> Found:
    try:
        # As Python's strings, the cells that share a long text share its memory.
        with pd.option_context("mode.string_storage", "python"), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            frame = pd.read_stata(io.BytesIO(content), order_categoricals=False)
    except (
        ValueError,
        LookupError,
        StopIteration,
        MemoryError,
        OverflowError,
        struct.error,
    ) as error:
        raise ChalklabError(f"It cannot be read as Stata data ({_brief(error)}).") from None
    for name in frame.select_dtypes("category"):
        if frame[name].cat.categories.inferred_type != "string":  # only some values have labels
            frame[name] = frame[name].astype(object)
    check_size(bytes=frame.memory_usage(deep=True).sum())
    return frame_grid(frame.set_axis(range(1, len(frame) + 1)))


def read_arff(text: str) -> Found:
    # SciPy's reader takes no string attributes, sparse rows or accented labels. OpenML's does.
    from sklearn.externals import _arff

    lines, width = text.count("\n"), len(re.findall(r"(?im)^[ \t]*@attribute", text))
    check_size(lines=lines, columns=width, cells=(lines - width) * width)
    try:
        found = _arff.loads(_ARFF_DATE.sub(r"\1string", text.replace("\t", " ")))
    except (_arff.ArffException, ValueError, LookupError) as error:
        raise ChalklabError(f"It cannot be read as ARFF ({_brief(error)}).") from None
    names = [name for name, _ in found["attributes"]]
    frame = pd.DataFrame(found["data"], range(1, len(found["data"]) + 1), names, dtype=object)
    nominal = [name for name, kind in found["attributes"] if isinstance(kind, list)]
    return frame_grid(frame.astype(dict.fromkeys(nominal, "category")))


def read_json_lines(text: str) -> Found:
    check_size(lines=text.count("\n"))
    records = {}
    for number, line in enumerate(text.split("\n"), start=1):
        try:
            if line.strip():
                records[number] = {**json.loads(line)}
        except (ValueError, TypeError, RecursionError):
            raise ChalklabError(
                f"Line {number} is not a JSON object. JSON Lines has one on each line."
            ) from None
    if len(records) == 1 and all(
        isinstance(v, dict | list) for v in records[min(records)].values()
    ):
        raise format_refusal("a JSON document (not JSON Lines)")
    width = len(set().union(*records.values()))
    check_size(columns=width, cells=width * len(records))
    grid, notes = frame_grid(pd.DataFrame(list(records.values()), list(records), dtype=object))
    return replace(grid, unit="line"), notes


def format_refusal(name: str) -> ChalklabError:
    return ChalklabError(f"This is {name}, which is not read. Save the table as CSV or Parquet.")


def _brief(error: Exception) -> str:
    return " ".join(str(error).split())[:150].rstrip(".") or "it is cut short"
