"""The files of a folder or an archive, under names that do not depend on how they were stored."""

import lzma
import os
import re
import tarfile
import unicodedata
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from chalklab.data.decoding import decode, detect_encoding, encoding_notes
from chalklab.data.limits import check_text_size
from chalklab.errors import ChalklabError

Name = tuple[str, ...]  # the folders, then the file
Tree = dict[Name, Path | bytes]  # a folder's files stay on disk until they are needed

TAR_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".txz", ".tar.bz2", ".tbz2")
DAMAGE = (OSError, EOFError, lzma.LZMAError, zlib.error, tarfile.TarError, zipfile.BadZipFile)

_SYSTEM_FILES = {"__macosx", "thumbs.db", "desktop.ini"}
_DOS_CODE_PAGES = ("cp850", "cp852", "cp866")  # Western and Central European, and Cyrillic
_UTF8_FLAG = 0x800  # of a zip archive's member


def read_tree(path: Path) -> Tree:
    """Return the visible files, sorted by name. Nothing is extracted to disk."""
    if not path.exists():
        raise ChalklabError(f"{path} does not exist.")
    read_archive = _read_zip if path.suffix.lower() == ".zip" else _read_tar
    files = _read_folder(path) if path.is_dir() else read_archive(path)
    try:
        return dict(sorted(files, key=lambda file: file[0]))
    except DAMAGE as error:
        reason = str(error).partition("\n")[0].rstrip(":")
        raise ChalklabError(f"{path} is not a readable folder or archive: {reason}.") from error


def content_of(file: Path | bytes) -> bytes:
    try:
        return file if isinstance(file, bytes) else file.read_bytes()
    except OSError as error:
        raise ChalklabError(f"Cannot read {error.filename}: {error.strerror}.") from error


def text_of(content: bytes, encoding: str | None, place: str, notes: list[str]) -> str:
    """Decode one of many files, and name it if that fails. Note each guessed code page once."""
    used = encoding or detect_encoding(content)
    try:
        text = decode(content, used)
    except (ValueError, LookupError) as error:
        raise ChalklabError(f"{place}: {error}") from error
    if not encoding and not any(f"Read as {used} " in note for note in notes):
        notes += [f"{place}: {note}" for note in encoding_notes(text, used)]
    return text


def size_of(file: Path | bytes) -> int:
    return len(file) if isinstance(file, bytes) else file.stat().st_size


def visible_name(stored: str) -> Name:
    """Return the parts of a stored path, or none if it is hidden."""
    readable = stored.replace("\\", "/").encode(errors="backslashreplace").decode()
    # macOS stores "ó" as two characters, and other systems as one.
    parts = unicodedata.normalize("NFC", readable).split("/")
    name = tuple(part for part in parts if part not in ("", ".", ".."))
    hidden = any(part.startswith(".") or part.lower() in _SYSTEM_FILES for part in name)
    return () if hidden else name


def _read_folder(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[tuple[Name, Path]]:
    if (real := folder.resolve()) in above:
        raise ChalklabError(f"{folder} is a link to a folder that contains it.")
    for entry in list(os.scandir(folder)):
        if not (name := visible_name(entry.name)):
            continue
        if entry.is_dir():
            for rest, file in _read_folder(Path(entry), (*above, real)):
                yield name + rest, file
        elif entry.is_file():
            yield name, Path(entry)
        else:
            raise ChalklabError(f"{entry.path} is a broken link, or not an ordinary file.")


def _read_tar(path: Path) -> Iterator[tuple[Name, bytes]]:
    size = 0
    with tarfile.open(path, encoding="utf-8") as archive:
        for member in archive:
            if member.isdir() or not (name := visible_name(member.name)):
                continue
            check_text_size(size := size + member.size, path)
            if member.issym() or not (stream := archive.extractfile(member)):
                raise ChalklabError(f"{member.name} in {path} is a link, or not an ordinary file.")
            yield name, stream.read()
        _check_ending(archive)


def _check_ending(archive: tarfile.TarFile) -> None:
    """tarfile takes a cut or spoilt header for the end, and stops short of gzip's checksum."""
    stream: Any = archive.fileobj
    is_cut = stream.tell() < archive.offset + tarfile.BLOCKSIZE
    if is_cut or any(block.strip(b"\0") for block in iter(lambda: stream.read(2**20), b"")):
        raise tarfile.ReadError("it is cut short or damaged")


def _read_zip(path: Path) -> Iterator[tuple[Name, bytes]]:
    with open_zip(path) as archive:
        members = list(zip_members(archive))
        check_text_size(sum(member.file_size for _, member in members), path)
        for name, member in members:
            try:
                yield name, archive.read(member)
            except RuntimeError as error:  # how zipfile reports passwords and unknown methods
                raise ChalklabError(
                    f"{path} needs a password or an unusual kind of compression. Unpack it first."
                ) from error


def open_zip(path: Path | IO[bytes]) -> zipfile.ZipFile:
    try:
        # macOS writes UTF-8 names without saying so.
        return zipfile.ZipFile(path, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return zipfile.ZipFile(path, metadata_encoding=_code_page_of_names(path))


def _code_page_of_names(path: Path | IO[bytes]) -> str | None:
    """Windows writes names in the DOS code page of its country, and does not say which."""
    import chardet

    with zipfile.ZipFile(path, metadata_encoding="latin-1") as archive:
        names = [each.filename for each in archive.infolist() if not each.flag_bits & _UTF8_FLAG]
    words = dict.fromkeys(re.findall(r"[A-Za-z\x80-\xff]+", " ".join(names)))
    accented = " ".join(word for word in words if not word.isascii()).encode("latin-1")
    found = chardet.detect(accented, include_encodings=_DOS_CODE_PAGES, no_match_encoding=None)
    return found["encoding"]


def zip_members(archive: zipfile.ZipFile) -> Iterator[tuple[Name, zipfile.ZipInfo]]:
    for member in archive.infolist():
        if not member.filename.endswith(("/", "\\")) and (name := visible_name(member.filename)):
            yield name, member
