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
    metadata = table.schema.pandas_metadata or {}
    for index in metadata.get("index_columns", []):
        if isinstance(index, dict) and index["name"]:  # a range, of which only the ends are stored
            values = index["start"] + index["step"] * (rows.to_numpy() - 1)
            table = table.append_column(str(index["name"]), [values])
    types = {each.get("field_name"): each for each in metadata.get("columns", [])}
    columns = [
        _with_pandas_type(column, types.get(name, {}))
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    return _grid(table.column_names, columns, rows, True, reading)


def well_formed(text: str) -> str:
    """Replace any lone half of a surrogate pair, which Arrow cannot hold."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _with_pandas_type(column: pa.ChunkedArray, described: dict[str, Any]) -> pa.ChunkedArray:
    """Restore what only pandas' metadata says: that numbers are periods, or categories."""
    if (dtype := str(described.get("numpy_type"))).startswith("period["):
        ordinals = column.cast(pa.int64()).fill_null(np.iinfo(np.int64).min)  # which is NaT
        periods = pd.PeriodIndex.from_ordinals(ordinals.to_numpy(), freq=dtype[7:-1])
        return _arrow_column(pd.Series(periods))
    if described.get("pandas_type") == "categorical" and pa.types.is_primitive(column.type):
        return column.dictionary_encode()
    return column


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
    except (pa.ArrowException, OverflowError, UnicodeError):  # such as mixed types
        texts = column.astype(object).map(lambda cell: well_formed(str(cell)), na_action="ignore")
        cells = pa.array(texts.astype("str"))
    return cells if isinstance(cells, pa.ChunkedArray) else pa.chunked_array([cells])


def _standard_type(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Return one of the types that a `Grid` may hold."""
    given = column.type
    if pa.types.is_dictionary(given):
        if pa.types.is_temporal(given.value_type):
            return _standard_type(column.cast(given.value_type))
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
