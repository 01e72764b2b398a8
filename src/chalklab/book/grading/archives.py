"""The files of a class's folder or zip archive. They are listed at once, and read when needed."""

import io
import os
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from chalklab.data.file_tree import DAMAGE, Name, open_zip, visible_name
from chalklab.errors import ChalklabError, one_line

MAX_FILES, MAX_BYTES = 200_000, 20 * 10**9  # in one folder or archive, once unpacked
SUBMISSION_BYTES = 200 * 10**6
_DEEPEST_ZIP = 3
_LONGEST_NAME = 180  # bytes
_NOT_HANDED_IN = {"__pycache__", "site-packages", "node_modules", "venv"}


class File(NamedTuple):
    size: int
    reader: Callable[[], bytes]

    @classmethod
    def at(cls, path: Path) -> "File":
        return cls(path.stat().st_size, path.read_bytes)

    def read(self) -> bytes:
        try:
            return self.reader()
        except (*DAMAGE, RuntimeError) as error:  # the latter for a password
            raise ChalklabError(f"A file cannot be read: {one_line(error)}.") from None


Files = dict[Name, File]
EMPTY_FOLDER = File(0, bytes)  # under its folder's name and "", so that its student is not lost


def list_folder(folder: Path, skipped: Path | None = None) -> Files:
    """Return a folder's files, but for those in `skipped`."""
    return _limited(_walk(folder, (), skipped and skipped.resolve()), folder)


def list_zip(archive: Path | File, name: object) -> Files:
    try:
        opened = open_zip(archive if isinstance(archive, Path) else io.BytesIO(archive.read()))
    except (*DAMAGE, NotImplementedError):
        raise ChalklabError(f"{name} is damaged, or is not a zip archive.") from None
    return _limited(_members(opened, name), name)


def is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


def portable_name(name: str) -> str:
    """Return a name that a file can have on any system."""
    name = re.sub(r'[\0-\x1f<>:"/\\|?*]|[. ]$', "_", name)
    name = name.encode(errors="replace")[-_LONGEST_NAME:].decode(errors="ignore")
    return f"_{name}" if re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\.|$)", name) else name


def unpack(files: Files) -> tuple[dict[Name, bytes], str]:
    """Return the content of a student's files, those in zip archives too, and any damage."""
    files, problem = dict(files), ""
    for _ in range(_DEEPEST_ZIP):
        _check_submission(files)
        for name in [name for name in files if is_zip(name[-1])]:
            try:
                inside = list_zip(files.pop(name), name[-1])
                files = {name[:-1] + rest: file for rest, file in inside.items()} | files
            except ChalklabError as error:
                problem = str(error)
    _check_submission(files)
    return {name: file.read() for name, file in files.items() if name[-1]}, problem


def _check_submission(files: Files) -> None:
    if sum(file.size for file in files.values()) > SUBMISSION_BYTES:
        raise ChalklabError(f"It is larger than the limit of {SUBMISSION_BYTES // 10**6} MB.")


def _members(archive: zipfile.ZipFile, archive_name: object) -> Iterator[tuple[Name, File]]:
    for member in archive.infolist():
        if not (name := visible_name(member.filename)) or _NOT_HANDED_IN.intersection(name):
            continue
        if member.flag_bits & 1:
            raise ChalklabError(f"{archive_name} needs a password. Unpack it first.")
        if member.filename.endswith(("/", "\\")):
            yield (*name, ""), EMPTY_FOLDER
        else:
            yield name, File(member.file_size, partial(archive.read, member))


def _walk(folder: Path, name: Name, skipped: Path | None) -> Iterator[tuple[Name, File]]:
    """A link to a folder is followed at the top alone, so that none can lead in a circle."""
    if name:
        yield (*name, ""), EMPTY_FOLDER
    for entry in list(os.scandir(folder)):
        path, part = Path(entry), visible_name(entry.name)
        if not part or entry.name in _NOT_HANDED_IN:
            continue
        if entry.is_dir(follow_symlinks=not name):
            if path.resolve() != skipped and os.access(path, os.R_OK | os.X_OK):
                yield from _walk(path, name + part, skipped)
        elif entry.is_file():
            yield name + part, File.at(path)


def _limited(files: Iterable[tuple[Name, File]], source: object) -> Files:
    found, size = {}, 0
    for name, file in files:
        found[name], size = file, size + file.size
        if len(found) > MAX_FILES or size > MAX_BYTES:
            limit = f"{MAX_BYTES / 1e9:g} GB" if size > MAX_BYTES else f"{MAX_FILES:,} files"
            raise ChalklabError(f"{source} holds more than the limit of {limit}.")
    return dict(sorted(found.items()))
