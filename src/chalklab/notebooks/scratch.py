"""The copy of a user's files in which a notebook runs.

Only a real copy is safe: a write through a link of either kind would reach the original.
"""

import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from chalklab.errors import ChalklabError
from chalklab.notebooks.reading import Notebook, code_cells, is_tool_folder
from chalklab.spelling import folded

LEVELS = 4  # how far `..` can lead
MAX_BYTES, MAX_FILES = 20 * 10**9, 200_000
# A notebook may lie among someone's downloads, so what its code does not name must be small.
UNNAMED_BYTES, UNNAMED_FILES = 100 * 10**6, 2_000
_SOURCES = {".py", ".yaml", ".yml", ".toml"}
# Where a file's name can stand: between quotes, in a magic or an import, and in a config's value.
_NAMING = re.compile(r"""['"].*['"]|(?:^\s*|= )[%!].*|^\s*(?:import|from) .*|^[\w -]+: .*""", re.M)
_DIGITS = re.compile(r"\d+")
_STEP_UP = re.compile(r"(?<![.\w])\.\.(?![.\w])|\.parent\b|\bpardir\b|\bdirname\(")

Sizes = dict[Path, int]


def files_for(notebook: Notebook, folder: Path) -> list[Path]:
    """Return the files and empty folders to copy: the folder's, and those named above it."""
    folder = folder.resolve()
    return _files_around(folder, _text_of(notebook, _entries(folder)), UNNAMED_BYTES)


def named_files(notebook: Notebook, folder: Path) -> list[Path]:
    """Return only what the code names, directly or through its modules and configs."""
    found: list[Path] = []
    while (more := _files_around(folder.resolve(), _text_of(notebook, found), 0)) != found:
        found = more
    return found


def _files_around(folder: Path, text: str, unnamed_bytes: int) -> list[Path]:
    names = _Names(text)
    found = _select(folder, names, unnamed_bytes, unnamed_bytes)
    below = folder
    for above in folder.parents[: _levels_up(text, folder)]:
        found |= _select(above, names, 0, unnamed_bytes, without=below)
        below = above
    return _within_limits(found)


def files_at(name: str, folder: Path) -> list[Path]:
    """Return the files at a relative path, with those beside it that differ only in digits."""
    path = Path(os.path.normpath(folder / name))
    if not (path.is_relative_to(base_of(folder)) and os.path.exists(path)):  # noqa: PTH110
        return []
    alike = [
        p for p in _entries(path.parent) if _DIGITS.sub("", p.name) == _DIGITS.sub("", path.name)
    ]
    found = {each: size for entry in alike for each, size in _up_to(entry, MAX_FILES + 1).items()}
    return _within_limits(found)


def _within_limits(found: Sizes) -> list[Path]:
    if sum(found.values()) > MAX_BYTES or len(found) > MAX_FILES:
        raise ChalklabError(
            f"The files that it names are too large to copy: the limits are "
            f"{MAX_BYTES // 10**9} GB and {MAX_FILES:,} files."
        )
    return sorted(found)


def base_of(folder: Path) -> Path:
    """Return the folder that the top of a copy stands for."""
    return [folder, *folder.parents][: LEVELS + 1][-1]


def redirected(code: str, folder: Path, working: Path) -> str:
    """Point absolute paths to a notebook's folder, or to the one above it, at their copies."""
    pairs = [(folder, working), (folder.parent, working.parent)]
    if not (folders := {real: copy for real, copy in pairs if _may_redirect(real)}):
        return code
    either = re.compile("|".join(f"({spelt_in_code(each).pattern})" for each in folders))
    copies = [each.as_posix() for each in folders.values()]
    return either.sub(lambda match: copies[(match.lastindex or 1) - 1], code)


class ScratchCopy:
    """A folder that can be used for one run after another."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files: list[Path] = []
        self._copied: dict[Path, tuple[Path, tuple[int, ...]]] = {}  # by copy: source, signature

    def fill(self, folder: Path, files: list[Path]) -> Path:
        """Return the copy of `folder`. A file that is still as it was copied is kept."""
        base, self.files = base_of(folder), files
        wanted = {self.root / each.relative_to(base): each for each in files}
        try:
            self._clear(self.root, wanted)
        except PermissionError:  # Windows deletes no file that is read-only, or still open
            self.root = Path(tempfile.mkdtemp(prefix="", dir=self.root.parent))
            return self.fill(folder, files)
        for copy, source in wanted.items():
            if not copy.exists():
                (copy if source.is_dir() else copy.parent).mkdir(parents=True, exist_ok=True)
                if source.is_file() and _is_readable(source):
                    shutil.copy2(source, copy)
                    copy.chmod(copy.stat().st_mode | stat.S_IWUSR)  # or Windows would keep it
                    self._copied[copy] = source, _signature(copy)
        (working := self.root / folder.relative_to(base)).mkdir(parents=True, exist_ok=True)
        return working

    def written(self, working: Path) -> list[Path]:
        """Return the files that a run has made or changed in its folder."""
        return [each for each, _ in _walk(working) if each.is_file() and not self._is_intact(each)]

    def _is_intact(self, copy: Path) -> bool:
        return copy in self._copied and self._copied[copy][1] == _signature(copy)

    def _clear(self, folder: Path, wanted: dict[Path, Path]) -> None:
        for path in _entries(folder):
            if path.is_dir() and path.resolve() == path:  # the run may have made a link
                path.chmod(stat.S_IRWXU)
                self._clear(path, wanted)
                with suppress(OSError):  # it has files to keep
                    path.rmdir()
            elif not self._is_intact(path) or self._copied[path][0] != wanted.get(path):
                path.unlink()


class _Names:
    """Which files some code could mean: by a whole name, a stem, a glob or an f-string."""

    def __init__(self, code: str) -> None:
        quoted = "\n".join(_NAMING.findall(folded(code)))
        self.text = re.sub(r"\{[^{}\n'\"]*\}|%\d*[ds]\b", "*", quoted)
        self.words = set(re.findall(r"[\w-]+", self.text))
        parts = re.findall(r"[\w.*-]*\*[\w.*-]*\.[a-z]\w*|(?<=['\"])\.[a-z]\w*", self.text)
        self.globs = {re.sub(r"^\.", "*.", each) for each in parts}

    def __contains__(self, path: Path) -> bool:
        name = folded(path.name)
        if name.partition(".")[0] in self.words:
            return True
        is_phrase = not name.isidentifier() and name in self.text
        return is_phrase or any(fnmatchcase(name, each) for each in self.globs)

    def is_only_passed_through(self, folder: Path) -> bool:
        """Return whether a folder is named only on the way to something in it."""
        whole = rf"(?<![\w-]){re.escape(folded(folder.name))}(?![\w-]|[\\/]+\w)"
        return folder.is_dir() and not folder.is_symlink() and not re.search(whole, self.text)


def _select(
    folder: Path, names: _Names, room: int, inner_room: int, without: Path | None = None
) -> Sizes:
    """Return the entries that are named, and the smallest others that fit in `room` bytes.

    `inner_room` is the same for each subfolder through which a named path leads.
    """
    found: Sizes = {}
    others: list[Sizes] = []
    seen = 0
    for entry in _entries(folder):
        if entry == without or (entry.is_dir() and is_tool_folder(entry)):
            continue
        if entry in names and names.is_only_passed_through(entry):
            found |= _select(entry, names, inner_room, inner_room) or {entry: 0}
        elif entry in names:
            found |= _up_to(entry, MAX_FILES + 1)
        elif room and seen < 10 * UNNAMED_FILES:
            others.append(_up_to(entry, UNNAMED_FILES + 1))
            seen += len(others[-1])
    count = UNNAMED_FILES
    for sizes in sorted(others, key=lambda sizes: sum(sizes.values())):
        if sum(sizes.values()) <= room and len(sizes) <= count:
            found |= sizes
            room, count = room - sum(sizes.values()), count - len(sizes)
    return found


def _up_to(path: Path, count: int) -> Sizes:
    return dict(islice(_walk(path), count))


def _walk(path: Path, above: tuple[Path, ...] = ()) -> Iterator[tuple[Path, int]]:
    """Yield files and empty folders with their sizes, through links that do not lead back."""
    if path.is_file():
        yield path, path.stat().st_size
    elif path.is_dir() and not path.parent.resolve().is_relative_to(real := path.resolve()):
        if not (entries := [] if real in above else _entries(path)):
            yield path, 0
        for entry in entries:
            if not (entry.is_dir() and is_tool_folder(entry)):
                yield from _walk(entry, (*above, real))


def _entries(folder: Path) -> list[Path]:
    try:
        return sorted(folder.iterdir())
    except OSError:  # the notebook could not read it either
        return []


def _is_readable(file: Path) -> bool:
    """On Windows, `os.access` knows nothing of permissions, or of another program's lock."""
    with suppress(PermissionError), file.open("rb"):
        return True
    return False


def _text_of(notebook: Notebook, files: list[Path]) -> str:
    """Return the code, with the modules and configs among `files`, which can name files too."""
    texts = [cell["source"] for cell in code_cells(notebook)]
    for path in files:
        with suppress(OSError):
            if path.suffix in _SOURCES and path.is_file() and path.stat().st_size < 10**6:
                texts.append(path.read_text("utf-8", errors="replace"))
    return "\n".join(texts)


def _levels_up(text: str, folder: Path) -> int:
    steps = [len(_STEP_UP.findall(line)) for line in text.splitlines()]
    steps += [int(index) + 1 for index in re.findall(r"\.parents\[(\d)\]", text)]
    if _may_redirect(folder.parent) and spelt_in_code(folder.parent).search(text):
        steps.append(1)
    return min(max(steps, default=0), LEVELS)


def _may_redirect(folder: Path) -> bool:
    """A home folder, or one such as /tmp, holds much that has nothing to do with a course."""
    return len(folder.parents) > 1 and folder != Path.home()


def spelt_in_code(folder: Path) -> re.Pattern[str]:
    """Return a pattern for an absolute path, with slashes of either kind, single or doubled."""
    path = r"[\\/]{1,2}".join(map(re.escape, re.split(r"[\\/]+", str(folder))))
    flags = "i" if sys.platform in ("win32", "darwin") else ""  # there, c:/a is C:/A
    return re.compile(rf"(?<![\w.\\/])(?{flags}:{path})(?![\w.-])")


def _signature(path: Path) -> tuple[int, ...]:
    found = path.lstat()
    return found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_mode
