"""The cells of a table whose columns have types already: a DataFrame, or an Arrow table."""

import re
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chalklab.data.limits import check_size
from chalklab.data.tables.grid import Grid
from chalklab.data.tables.reading import Reading
from chalklab.errors import ChalklabError
from chalklab.spelling import tidy

_NAMELESS = re.compile(r"Unnamed: \d+")  # what pandas calls a column with no name


def frame_grid(frame: pd.DataFrame, reading: Reading) -> Grid:
    """Return a frame's cells under its own index."""
    # Numbered columns stand for a file with no header, if that is how they are asked for.
    has_header = not (reading.wants_by_position and frame.columns.dtype.kind == "i")
    names = [_name(label) if has_header else "" for label in frame.columns]
    columns = [_arrow_column(column) for _, column in frame.items()]
    return _grid(names, columns, frame.index, has_header, reading)


def arrow_grid(table: pa.Table, reading: Reading, first_row: int = 1) -> Grid:
    """Return a table's cells, with its rows numbered."""
    named = [not name.startswith("__index_level_") for name in table.column_names]  # pandas' labels
    table = table.select(np.flatnonzero(named).tolist())
    check_size(lines=len(table), columns=table.num_columns, cells=len(table) * table.num_columns)
    check_size(bytes=sum(text_bytes(chunk) for column in table.columns for chunk in column.chunks))
    rows = pd.Index(first_row + np.arange(len(table)))
    return _grid(table.column_names, table.columns, rows, True, reading)


def text_bytes(cells: pa.Array) -> int:
    """Return the size of the cells once each has its own copy of its text."""
    if pa.types.is_dictionary(cells.type) and not pa.types.is_primitive(cells.type.value_type):
        lengths = pc.binary_length(cells.dictionary.cast(pa.string()))
        return pc.sum(lengths.take(cells.indices)).as_py() or 0
    if cells.type in (pa.string_view(), pa.binary_view()) and len(cells):
        return int(np.frombuffer(cells.buffers()[1], np.uint32)[::4].sum())  # each view's length
    return cells.nbytes


def _grid(
    names: list[str],
    columns: list[pa.ChunkedArray],
    rows: pd.Index,
    has_header: bool,
    reading: Reading,
) -> Grid:
    if rows.empty:
        raise ChalklabError("There are no rows of data.")
    grid = Grid([], [], rows, has_header, "row")
    for name, column in zip(names, columns, strict=True):
        try:
            grid.columns.append(_standard_type(column))
            grid.names.append(tidy(name))
        except pa.ArrowException:
            note_left_out(name, column.type, reading)
    return grid


def note_left_out(name: str, holds: pa.DataType, reading: Reading) -> None:
    reading.notes.add(f"Left out the column {name!r}, which holds {holds}.")


def _name(label: Any) -> str:
    parts = map(str, label if isinstance(label, tuple) else [label])
    return " ".join(part for part in parts if not _NAMELESS.match(part))


def _arrow_column(column: pd.Series) -> pa.ChunkedArray:
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    elif isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    try:
        cells = pa.array(column, from_pandas=True)
        if isinstance(cells.type, pa.ExtensionType | pa.DictionaryType):
            _standard_type(cells[:1])
    except (pa.ArrowException, OverflowError):  # mixed types, or one that Arrow cannot spell
        cells = pa.array(column.astype(object).astype("str"))
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def _standard_type(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return one of the types that a `Grid` may hold."""
    given = column.type
    if pa.types.is_dictionary(given):
        labels = column.cast(given.value_type).cast(pa.string())
        return labels.dictionary_encode()
    if pa.types.is_signed_integer(given) or given in (pa.float64(), pa.bool_()):
        return column
    if pa.types.is_timestamp(given) or pa.types.is_date(given):
        return column.cast(pa.timestamp("us", getattr(given, "tz", None)), safe=False)
    if pa.types.is_time(given) or pa.types.is_duration(given):
        unit = pa.time64("us") if pa.types.is_time(given) else pa.duration("us")
        return column.cast(unit, safe=False)
    strings = column.cast(pa.string())
    # By way of its digits, a 32-bit 0.1 stays 0.1.
    is_number = pa.types.is_floating(given) or pa.types.is_decimal(given)
    return strings.cast(pa.float64()) if is_number else strings
