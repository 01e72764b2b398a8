"""Writing a table as CSV that is safe to open in a spreadsheet."""

import codecs
import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from chalklab.files import replacing

Destination = Path | str | IO[Any]

_FORMULA = r"^([\t\r]|[\s\v\x1c-\x1f\x85\p{Z}]*[=+\-@])"
_NUMBER = r"^[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)?$"
_TEXT = pa.large_string()
_BLOCK_CELLS = 2**20
_SPOOL_BYTES = 2**24  # held in memory; more goes to a temporary file


def write_csv(table: pd.DataFrame, destination: Destination, separator: str = ",") -> None:
    """Write the columns, without the index, as UTF-8 to a stream or a file."""
    rows = max(1, _BLOCK_CELLS // max(1, table.shape[1]))
    starts = range(0, max(1, len(table)), rows)
    write_blocks((table.iloc[at : at + rows] for at in starts), destination, separator)


def write_blocks(
    blocks: Iterable[pd.DataFrame], destination: Destination, separator: str = ","
) -> None:
    """Write consecutive parts of one table. If they end in an exception, nothing is written."""
    if isinstance(destination, Path | str) and Path(destination).suffix == ".tsv":
        separator = "\t"
    with _whole_or_nothing(destination) as file, ThreadPoolExecutor(1) as pool:
        lines = pool.submit(bytes)
        for number, block in enumerate(blocks):
            if not number:
                header = pd.DataFrame([list(map(str, block.columns))], dtype=object)
                file.write(_lines(header, separator))
            file.write(lines.result())
            lines = pool.submit(_lines, block, separator)  # while the next block is being made
        file.write(lines.result())


@contextmanager
def _whole_or_nothing(destination: Destination) -> Iterator[IO[bytes]]:
    path = Path(destination) if isinstance(destination, Path | str) else None
    if path and path.parent.is_dir() and (not path.exists() or _is_replaceable(path)):
        with replacing(path.resolve()) as scratch, scratch.open("wb") as file:
            if path.exists():
                shutil.copymode(path, scratch)
            yield file
        return
    with tempfile.SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        yield spool
        spool.seek(0)
        if not isinstance(destination, Path | str):
            _copy_to_stream(spool, destination)
        elif Path(destination).exists():
            with Path(destination).open("wb") as file:
                shutil.copyfileobj(spool, file)
        else:  # its folder is made only now
            with replacing(Path(destination)) as scratch, scratch.open("wb") as file:
                shutil.copyfileobj(spool, file)


def _copy_to_stream(source: IO[bytes], stream: IO[Any]) -> None:
    stream.flush()
    # Windows' text streams would add a CR to each line, and use the local code page.
    stream = getattr(stream, "buffer", stream)
    is_text = isinstance(stream, io.TextIOBase)
    reader: Any = codecs.getreader("utf-8")(source) if is_text else source
    shutil.copyfileobj(reader, stream)
    stream.flush()


def _is_replaceable(path: Path) -> bool:
    """A rename would cut off a pipe, a hard link or /dev/stdout, and ignore a read-only mode."""
    is_plain = path.is_file() and path.stat().st_nlink == 1 and not path.is_relative_to("/dev")
    return is_plain and all(os.access(each, os.W_OK) for each in (path, path.resolve().parent))


def _lines(table: pd.DataFrame, separator: str) -> bytes:
    """Join the cells in Arrow, which is ten times as fast as `to_csv`.

    Arrow's own writer would quote every piece of text.
    """
    if table.empty:
        return b""
    cells = [_cells(column, separator).fill_null("") for _, column in table.items()]
    if len(cells) == 1:  # or the row would be an empty line
        cells[0] = pc.if_else(pc.equal(cells[0], ""), _text('""'), cells[0])
    cells[-1] = _joined(cells[-1], "\r\n")
    rows = pc.binary_join_element_wise(*cells, _text(separator))
    whole = pc.binary_join(pa.LargeListArray.from_arrays([0, len(rows)], rows), _text(""))
    return whole[0].as_buffer()


def _cells(column: pd.Series, separator: str) -> pa.Array:
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.cat.codes.to_numpy()
        return _cells(pd.Series(column.cat.categories), separator).take(
            pa.array(codes, mask=codes < 0)
        )
    if column.dtype.kind in "iuf":
        return _numbers(_array(column))
    if column.dtype == object:  # a file's name may hold bytes that are no text
        column = column.map(_printable, na_action="ignore")
    text = _array(column.astype("str")).cast(_TEXT)
    if pc.any(pc.match_substring_regex(text, _FORMULA)).as_py():
        is_formula = pc.and_not(*(pc.match_substring_regex(text, p) for p in (_FORMULA, _NUMBER)))
        text = pc.if_else(is_formula, _joined("'", text), text)  # so a spreadsheet does not run it
    needs_quotes = pc.match_substring_regex(text, f'["\r\n{re.escape(separator)}]')
    if pc.any(needs_quotes).as_py():
        quoted = _joined('"', pc.replace_substring(text, '"', '""'), '"')
        text = pc.if_else(needs_quotes, quoted, text)
    return text


def _numbers(values: pa.Array) -> pa.Array:
    """Write the shortest digits that read back the same, and 1.0 for a float that is whole."""
    text = values.cast(_TEXT)
    if pa.types.is_floating(values.type):
        numbers = values.to_numpy(zero_copy_only=False)
        if (is_whole := (numbers == np.floor(numbers)) & (np.abs(numbers) < 1e10)).any():
            return pc.if_else(is_whole, _joined(text, ".0"), text)
    return text


def _array(column: pd.Series) -> pa.Array:
    cells = pa.array(column, from_pandas=True)
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _printable(value: Any) -> str:
    return str(value).encode(errors="backslashreplace").decode()


def _joined(*parts: pa.Array | str) -> pa.Array:
    texts = [_text(part) if isinstance(part, str) else part for part in parts]
    return pc.binary_join_element_wise(*texts, _text(""))


def _text(text: str) -> pa.Scalar:
    return pa.scalar(text, _TEXT)
