"""A folder of results that is replaced whole, without harm to anything that a user put there."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from chalklab.errors import ChalklabError
from chalklab.files import files_below, read_json, replacing, write_json

INVENTORY = ".chalklab-files.json"  # its presence marks the folder as ours
_LEFT_BY_FILE_BROWSERS = {".DS_Store", "Thumbs.db", "desktop.ini"}


def check_folder(folder: Path) -> set[str]:
    """Refuse a folder that may not be replaced. Otherwise return the files that we wrote there."""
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
    if existing != place or {each.name for each in place.iterdir()} <= _LEFT_BY_FILE_BROWSERS:
        return set()
    try:
        return {INVENTORY, *read_json(place / INVENTORY)["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        raise ChalklabError(
            f"{folder} is not empty, and Chalklab did not make it. Choose another --out."
        ) from None


@contextmanager
def replacing_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty folder that takes the place of `folder`, along with the user's own files."""
    place = folder.resolve()
    with replacing(place) as scratch:
        scratch.mkdir()
        yield scratch
        written = files_below(scratch)
        write_json(scratch / INVENTORY, {"files": written})
        ours = check_folder(folder)  # again, since the work may have taken minutes
        if clashes := [n for n in written if n not in ours and os.path.lexists(place / n)]:
            raise ChalklabError(f"{folder / clashes[0]} is not Chalklab's to replace. Move it.")

        def outdated(parent: str, names: list[str]) -> list[str]:
            return [n for n in names if Path(parent, n).relative_to(place).as_posix() in ours]

        if place.exists():
            shutil.copytree(place, scratch, symlinks=True, ignore=outdated, dirs_exist_ok=True)
