"""Folders of results that users may keep files in. A manifest says which files are ours."""

import filecmp
import glob
import os
import re
import shutil
import sys
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from chalklab.errors import ChalklabError
from chalklab.files import PARTIAL_SUFFIX, files_below, read_json, remove, replacing, write_json
from chalklab.spelling import folded

MANIFEST = ".chalklab-files.json"  # its presence marks the folder as ours
_LEFT_BY_FILE_BROWSERS = {".DS_Store", "Thumbs.db", "desktop.ini"}
_SCRATCH = re.compile(rf"(\..+)?\.[0-9a-f]{{8,32}}(\.old)?{re.escape(PARTIAL_SUFFIX)}")
_LOCK = ".lock"  # in a scratch folder, and held while that is in use


def check_folder(folder: Path) -> None:
    """Refuse a folder that is not fit to take a command's results."""
    place = folder.resolve()
    existing = next(each for each in (place, *place.parents) if each.exists())
    if not existing.is_dir():
        raise ChalklabError(f"{existing} is a file. Give --out a folder.")
    if not all(os.access(each, os.W_OK) for each in (existing, place.parent) if each.exists()):
        raise ChalklabError(f"There is no permission to write {folder}. Choose another --out.")
    if Path.cwd().is_relative_to(place):
        raise ChalklabError(
            f"{folder} holds the working directory. Give --out a folder of its own."
        )
    names = {each.name for each in place.iterdir()} if existing == place else set()
    foreign = [name for name in names - _LEFT_BY_FILE_BROWSERS if not _SCRATCH.fullmatch(name)]
    if foreign and _manifest(place) is None:
        raise ChalklabError(
            f"{folder} is not empty, and Chalklab did not make it. Choose another --out."
        )
    if sys.platform == "win32":
        for name in _manifest(place) or []:
            _check_closed(folder / name)


def _check_closed(file: Path) -> None:
    """Windows cannot replace a file that is open, as in Excel. Say so before the work is done."""
    try:
        with suppress(FileNotFoundError):
            file.rename(file)  # this needs the same access as deleting
    except PermissionError:
        raise ChalklabError(f"{file} is open in another program. Close it.") from None


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files replace ours in `folder` if the block succeeds."""
    from filelock import FileLock

    place = folder.resolve()
    remove_abandoned(each.parent for each in place.parent.glob(f".*{PARTIAL_SUFFIX}/{_LOCK}"))
    scratch = place.with_name(f".{place.name}.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
    remove_abandoned(place.parent.glob(f".{glob.escape(place.name)}.????????{PARTIAL_SUFFIX}"))
    try:
        (scratch / "files").mkdir(parents=True)
        with FileLock(scratch / _LOCK):
            yield scratch / "files"
            check_folder(folder)  # again, since the work may have taken minutes
            remove_abandoned(place.rglob(f".*{PARTIAL_SUFFIX}"))
            mirror(scratch / "files", folder)
    finally:
        remove(scratch)


def mirror(source: Path, folder: Path, *, adopt: bool = False) -> None:
    """Make our files in `folder` equal to those in `source`. No other file is touched.

    With `adopt`, a folder that has no manifest yet gives up its files of the same names.
    """
    wanted = [name for name in files_below(source) if name != MANIFEST]
    listed = _manifest(folder)
    ours = set(wanted if listed is None and adopt else listed or [])
    renamed = set(_renamed_in_case(folder, ours.difference(wanted), wanted))
    ours |= renamed
    changed = [n for n in wanted if n in renamed or not _is_same(source / n, folder / n)]
    if clashes := [n for n in changed if n not in ours and os.path.lexists(folder / n)]:
        raise ChalklabError(f"{folder / clashes[0]} is not Chalklab's to replace. Move it.")
    # In this order an interruption leaves no file unlisted, and never a mix of old and new.
    _delete(folder, ours.difference(wanted).union(changed))
    if wanted != listed:
        write_json(folder / MANIFEST, {"files": wanted})
    for name in changed:
        with replacing(folder / name) as scratch:
            shutil.copyfile(source / name, scratch)


def remove_exported(folder: Path) -> None:
    """Delete our files in a folder, and the folder too unless a user has files there."""
    _delete(folder, [*(_manifest(folder) or []), MANIFEST])
    with suppress(OSError):
        folder.rmdir()


def remove_abandoned(paths: Iterable[Path]) -> None:
    """Among some paths, delete the scratch files and folders that a killed command left."""
    for path in [each for each in paths if _SCRATCH.fullmatch(each.name)]:
        with suppress(OSError):  # it is in use, or another user's
            if (path / _LOCK).exists():
                from filelock import FileLock

                with FileLock(path / _LOCK, timeout=0):
                    pass
            remove(path)


def _manifest(folder: Path) -> list[str] | None:
    try:
        names = read_json(folder / MANIFEST)["files"]
        return [name for name in names if not Path(name).anchor and ".." not in Path(name).parts]
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _renamed_in_case(folder: Path, old: Iterable[str], new: Iterable[str]) -> Iterator[str]:
    """Yield the new names that are old files on Windows or macOS, as Trees.csv is trees.csv."""
    before = {folded(name): name for name in old}
    for name in new:
        with suppress(KeyError, OSError):
            if (folder / before[folded(name)]).samefile(folder / name):
                yield name


def _is_same(source: Path, copy: Path) -> bool:
    filecmp.clear_cache()  # which trusts sizes and times
    return copy.is_file() and filecmp.cmp(source, copy, shallow=False)


def _delete(folder: Path, names: Collection[str]) -> None:
    for name in names:
        (folder / name).unlink(missing_ok=True)
        for parent in Path(name).parents[:-1]:
            with suppress(OSError):  # it has other files
                (folder / parent).rmdir()
