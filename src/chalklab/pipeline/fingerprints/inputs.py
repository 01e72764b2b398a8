"""The user's own files: those that a lecture or a model class is allowed to read."""

import os
import re
import sys
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path

from chalklab.files import digest_of, digest_path, files_below
from chalklab.notebooks.reading import is_tool_folder
from chalklab.pipeline.project import PACKAGE, Project

# What editors, Python, Jupyter, DVC and file browsers leave beside a user's files.
CLUTTER = re.compile(r"[.#].*|~\$.*|.*(~|\.dvc)|Thumbs\.db|desktop\.ini")
# Folders of a project whose Python no model imports, or that count in another way.
NOT_CODE = ["lectures", "data", "build", "outputs", "reports", "mlruns", "tests", "benchmarks"]


def source_files(folder: Path, leave_out: Collection[Path] = ()) -> list[str]:
    """List a folder's files by relative name, without clutter."""
    return files_below(folder, lambda path: is_source(path) and path not in leave_out)


def is_source(path: Path) -> bool:
    return not (CLUTTER.fullmatch(path.name) or (path.is_dir() and is_tool_folder(path)))


def files_digest(folder: Path, names: Collection[str]) -> str:
    return digest_of({name: _digest_file(folder / name) for name in names})


@cache
def data_digest(project: Project) -> str:
    return files_digest(project.data, source_files(project.data))


def python_digest(project: Project, counts: Callable[[Path], bool]) -> str:
    """Hash the modules in the project and on Python's path, and the files in their packages."""
    python = (sys.prefix, sys.base_prefix)
    path = (Path(each).resolve() for each in sys.path if not each.startswith(python))
    folders = {*project.code_folders, *(each for each in path if not is_site_folder(each))}
    leave_out = {PACKAGE, *folders, *(project.root / name for name in NOT_CODE)}
    digests = set()
    for folder in folders:
        names = source_files(folder, leave_out)
        packages = tuple(n.removesuffix("__init__.py") for n in names if "/__init__.py" in n)
        is_src = folder == project.root / "src"
        code = [n for n in names if is_src or n.endswith(".py") or n.startswith(packages)]
        digests |= {(n, _digest_file(folder / n)) for n in code if counts(folder / n)}
    return digest_of(sorted(digests))


def linked_folders_digest(folder: Path) -> str:
    """Hash the folders behind symbolic links, which DVC does not look into."""
    inner = (Path(parent, name) for parent, names, _ in os.walk(folder) for name in names)
    links = [path for path in inner if path.is_symlink()]
    return digest_of({path.relative_to(folder).as_posix(): digest_path(path) for path in links})


def is_site_folder(folder: Path) -> bool:
    return folder.name in ("site-packages", "dist-packages")


_digest_file = cache(digest_path)
