"""A table file's bytes, out of any compression or zip archive."""

import bz2
import gzip
import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from chalklab.data.file_tree import DAMAGE, zip_members
from chalklab.data.limits import check_size
from chalklab.errors import ChalklabError
from chalklab.spelling import tidy

ZIP = b"PK\x03\x04"
_DOCUMENT_PARTS = {"[Content_Types].xml", "content.xml", "Index/Document.iwa"}
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": lambda stream: io.BufferedReader(pa.input_stream(stream, "zstd")),
}


@contextmanager
def reporting_damage() -> Iterator[None]:
    try:
        yield
    except ChalklabError:
        raise
    except (*DAMAGE, ValueError, KeyError, RuntimeError, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or f"It is damaged or cut short ({error})"
        raise ChalklabError(f"{tidy(reason)}.") from None


@contextmanager
def decompressing(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as stream:
        start = stream.peek(8)
        found = [each for magic, each in _DECOMPRESSORS.items() if start.startswith(magic)]
        yield found[0](stream) if found else stream


def unpacked(path: Path) -> bytes:
    """Return the table's bytes. A workbook is a zip archive too, but stays one."""
    check_size(bytes=path.stat().st_size)
    with decompressing(path) as stream:
        content = _bounded(stream)
    if not content.startswith(ZIP):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return _only_member(archive) if _DOCUMENT_PARTS.isdisjoint(archive.namelist()) else content


def _bounded(stream: Any) -> bytes:
    content = io.BytesIO()
    while block := stream.read(2**22):
        check_size(bytes=content.tell() + len(block))
        content.write(block)
    return content.getvalue()


def _only_member(archive: zipfile.ZipFile) -> bytes:
    members = [member for _, member in zip_members(archive)]
    if len(members) != 1:
        raise ChalklabError(f"The archive holds {len(members)} files. Unpack the table first.")
    check_size(bytes=members[0].file_size)
    try:
        return _bounded(archive.open(members[0].filename))
    except RuntimeError as error:  # a password, or a compression method that Python lacks
        raise ChalklabError(f"{error}. Unpack the table first.") from None
