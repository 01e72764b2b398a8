"""From a file of any supported format, compressed or not, to a grid of cells."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from chalklab.data.decoding import decode, detect_encoding, encoding_notes
from chalklab.data.file_tree import DAMAGE
from chalklab.data.limits import check_size
from chalklab.data.options import ReadOptions
from chalklab.data.tables import typed_files
from chalklab.data.tables.cells import Grid
from chalklab.data.tables.conventions import Conventions
from chalklab.data.tables.delimited import (
    delimited_rows,
    find_separator,
    first_cells,
    regular_columns,
)
from chalklab.data.tables.layout import find_table
from chalklab.data.tables.workbooks import workbook_rows
from chalklab.errors import ChalklabError
from chalklab.spelling import tidy

# Formats are told by their first bytes, since names are often wrong.
_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda stream: io.BufferedReader(pa.input_stream(stream, "zstd")),
}
_BINARY = {
    rb"PAR1\x15": typed_files.read_parquet,
    rb"ARROW1\0": typed_files.read_feather,
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0": typed_files.read_stata,
}
_TEXT = {
    r'\s*\{ *"': typed_files.read_json_lines,
    r"(?i)(?:\s|%[^\n]*+)*+@relation\s": typed_files.read_arff,
}
_NOT_READ = {
    rb"\$FL[23]@": "an SPSS file",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": "a SAS file",
    rb"RD[AX][23]\n|X\n\0\0\0": "an R data file",
    rb"MATLAB \d": "a MATLAB file",
    rb"\x89HDF": "an HDF5 file",
    rb"CDF[\x01\x02\x05]": "a NetCDF file",
    rb"\x93NUMPY": "a NumPy array",
    rb"\x80(?:[\x04\x05]\x95|[\x02\x03][c}\]])": "a Python pickle",
    rb"SQLite format 3": "an SQLite database",
    rb"(?s).{8}DUCK\x40": "a DuckDB database",
    rb"(?s).{4}Standard (?:Jet|ACE) DB": "an Access database",
    rb"FEA1\0|\xff{4}": "an Arrow stream, or Feather of version 1",
    rb"ORC[\0-\x08\n-\x1f].{0,40}\0": "an ORC file",
    rb"Obj\x01": "an Avro file",
    rb"%PDF-": "a PDF document",
    rb"\{\\rtf": "an RTF document",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": "an image",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive",
    rb"(?i)(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html|table)\b": "an HTML page",
    rb"(?:\xef\xbb\xbf)?\s*<\?xml": "an XML document",
    rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*[{\[]|\{\s*\n\s*")': "a JSON document (not JSON Lines)",
    rb"version https://git-lfs": "a Git LFS pointer",
}
_NOT_READ_ZIPS = {
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint file",
    "Index/Document.iwa": "an Apple Numbers file",
}


def read_grid(
    path: Path,
    options: ReadOptions,
    wanted: Collection[str],
    keep_gaps: bool,
    earlier: Mapping[str, Any],
) -> tuple[Grid, Conventions, list[str]]:
    """Return a file's cells, what its format says about their spelling, and notes."""
    notes: list[str] = []
    separator = encoding = None
    find = partial(find_table, header=options.header, wanted=wanted, keep_gaps=keep_gaps)
    with reporting_damage():
        content = _unpacked(path)
        if name := _by_start(_NOT_READ, content):
            raise typed_files.format_refusal(name)
        if is_workbook := content.startswith((_ZIP, _OLD_EXCEL)):
            rows, notes = workbook_rows(content, options, wanted)
            grid, more = find(rows)
        elif reader := _by_start(_BINARY, content):
            grid, more = reader(content)
        else:
            encoding = options.encoding or detect_encoding(content, earlier.get("encoding"))
            text = decode(content, encoding)
            notes = [] if options.encoding else encoding_notes(text, encoding)
            if reader := _by_start(_TEXT, text):
                grid, more = reader(text)
            else:
                content = content if encoding == "ascii" else text.encode()
                del text
                separator = options.separator_character
                separator = separator or find_separator(content, wanted, earlier.get("separator"))
                shortcut = partial(regular_columns, content, separator)
                grid, more = find(delimited_rows(content, separator, notes), shortcut=shortcut)
                grid.header.extend(first_cells(content, separator))
    conventions = Conventions(grid.columns, options, earlier, separator, encoding, is_workbook)
    return grid, conventions, notes + more


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except ChalklabError:
        raise
    except (*DAMAGE, ValueError, KeyError, RuntimeError, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or f"It is damaged or cut short ({error})"
        raise ChalklabError(f"{tidy(reason)}.") from None


def may_be_delimited(start: bytes) -> bool:
    """Tell whether a file's first bytes leave it open that it is CSV or TSV."""
    is_other = _by_start(_NOT_READ | _BINARY, start) or start.startswith((_ZIP, _OLD_EXCEL))
    return not is_other and not _by_start(_TEXT, start[:100_000].decode(errors="replace"))


@contextmanager
def unpacking(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that can be read twice, through its compression if that is not zip."""
    with path.open("rb") as stream:
        start = stream.peek(8)
        found = [each for magic, each in _DECOMPRESSORS.items() if start.startswith(magic)]
        yield found[0](stream) if found else stream


def _by_start(choices: Mapping[Any, Any], content: bytes | str) -> Any:
    return next((choice for start, choice in choices.items() if re.match(start, content)), None)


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
        names = archive.namelist()
        for name in _NOT_READ_ZIPS.keys() & names:
            raise typed_files.format_refusal(_NOT_READ_ZIPS[name])
        if "mimetype" in names and b"spreadsheet" not in archive.open("mimetype").read(99):
            raise typed_files.format_refusal("an OpenDocument file other than a spreadsheet")
        if "[Content_Types].xml" in names or "content.xml" in names:
            return content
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
