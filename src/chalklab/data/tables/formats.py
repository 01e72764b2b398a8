"""From a file of any supported format, compressed or not, to a grid of cells."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from chalklab.data.decoding import CODE_PAGES, decode, settled_encoding
from chalklab.data.file_tree import DAMAGE
from chalklab.data.limits import check_size
from chalklab.data.options import ReadOptions
from chalklab.data.tables.cells import Grid
from chalklab.data.tables.conventions import Conventions
from chalklab.data.tables.delimited import (
    delimited_rows,
    find_separator,
    first_cells,
    regular_columns,
)
from chalklab.data.tables.frames import arrow_grid
from chalklab.data.tables.layout import find_table
from chalklab.data.tables.workbooks import workbook_rows
from chalklab.errors import ChalklabError
from chalklab.spelling import tidy

# Formats are told by their first bytes, since names are often wrong.
_ZIP, _OLD_EXCEL, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1\x15"
_DECOMPRESSORS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda stream: pa.input_stream(stream, compression="zstd"),
}


def read_grid(
    path: Path,
    options: ReadOptions,
    wanted: Collection[str],
    keep_gaps: bool,
    earlier: Mapping[str, Any],
) -> tuple[Grid, Conventions, list[str]]:
    """Return a file's cells, what its format says about their spelling, and notes."""
    separator = shortcut = encoding = None
    try:
        content = _unpacked(path)
        if content.startswith(_PARQUET):
            grid, notes = _parquet(content)
            return grid, Conventions(grid.columns, options, earlier), notes
        if is_workbook := content.startswith((_ZIP, _OLD_EXCEL)):
            rows, notes = workbook_rows(content, options, wanted)
        else:
            encoding = options.encoding or settled_encoding(content, earlier.get("encoding"))
            notes = []
            if encoding in CODE_PAGES and not options.encoding:
                notes.append(f"Read as {encoding} text. If letters look wrong, give --encoding.")
            if options.encoding or encoding != "ascii":
                content = decode(content, encoding).encode()
            separator = options.separator_character or find_separator(content, wanted)
            rows = delimited_rows(content, separator)
            shortcut = partial(regular_columns, content, separator)
        grid, more = find_table(rows, options.header, wanted, keep_gaps, shortcut)
        grid.header.extend(first_cells(content, separator) if separator else [])
    except (*DAMAGE, UnicodeDecodeError, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or f"It is damaged or cut short ({error})"
        raise ChalklabError(f"{tidy(reason)}.") from None
    return (
        grid,
        Conventions(grid.columns, options, earlier, separator, encoding, is_workbook),
        notes + more,
    )


def _unpacked(path: Path) -> bytes:
    check_size(bytes=path.stat().st_size)
    with path.open("rb") as stream:
        content = _bounded(stream)
    for start, decompressor in _DECOMPRESSORS.items():
        if content.startswith(start):
            return _bounded(decompressor(io.BytesIO(content)))
    return _only_member(content) if content.startswith(_ZIP) else content


def _bounded(stream: Any) -> bytes:
    content = io.BytesIO()
    while block := stream.read(2**22):
        check_size(bytes=content.tell() + len(block))
        content.write(block)
    return content.getvalue()


def _only_member(content: bytes) -> bytes:
    """Return the one file in a zip archive, or the archive itself if it is a workbook."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "[Content_Types].xml" in archive.namelist():
            return content
        if "content.xml" in archive.namelist():
            raise ChalklabError("OpenDocument files are not read. Save it as xlsx or CSV.")
        members = [
            member
            for member in archive.infolist()
            if not member.is_dir() and not Path(member.filename).name.startswith(".")
        ]
        if len(members) != 1:
            raise ChalklabError(f"The archive holds {len(members)} files. Unpack the table first.")
        check_size(bytes=members[0].file_size)
        try:
            return _bounded(archive.open(members[0].filename))
        except RuntimeError as error:  # a password, or a compression method that Python lacks
            raise ChalklabError(f"{error}. Unpack the table first.") from None


def _parquet(content: bytes) -> tuple[Grid, list[str]]:
    file = pq.ParquetFile(pa.BufferReader(content))
    about = file.metadata
    check_size(
        lines=about.num_rows,
        columns=about.num_columns,
        cells=about.num_rows * about.num_columns,
        bytes=sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups)),
    )
    return arrow_grid(file.read(use_threads=False))
