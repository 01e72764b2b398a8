"""The files and folders that a user keeps in a project's root, which the user's code may open."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from chalklab.files import digest_of, digest_path, read_json, write_json
from chalklab.pipeline.fingerprints.inputs import NOT_CODE, is_source, source_files
from chalklab.pipeline.project import Project

# What counts in another way, what changes no result, and what tools write.
OWN_NAMES = {
    *NOT_CODE,
    *("conf", "src", "docs", "dist", "dvc_plots", "dvc.yaml", "dvc.lock", "params.yaml"),
    *("Makefile", "pyproject.toml", "requirements.lock", "matplotlibrc"),
}
NO_DATA = re.compile(r"mlflow\.db.*|.*\.(md|ipynb|log|out)")
LARGE = 10**7  # bytes; reading such a file would slow every `dvc repro`
WRITTEN = ".dvc/tmp/chalklab-written.json"


@cache
def loose_digest(project: Project) -> str:
    files = (file for entry in loose_entries(project) for file in _files(entry))
    return digest_of({at.relative_to(project.root).as_posix(): _digest(at) for at in files})


def loose_entries(project: Project) -> list[Path]:
    """Leave out what the user's code made, for as long as nothing else has changed it."""
    record = project.root / WRITTEN
    written = read_json(record) if record.exists() else {}
    return [
        at for at in _entries(project) if at.name not in written or written[at.name] != _stamp(at)
    ]


@contextmanager
def noting_outputs(project: Project) -> Iterator[None]:
    """Note what appears in the root meanwhile, or a class that keeps a log would always retrain."""
    inputs = set(loose_entries(project))
    try:
        yield
    finally:
        if written := {at.name: _stamp(at) for at in _entries(project) if at not in inputs}:
            write_json(project.root / WRITTEN, written)


def _entries(project: Project) -> list[Path]:
    entries = (at for at in project.root.iterdir() if at.name not in OWN_NAMES)
    return sorted(at for at in entries if is_source(at) and not NO_DATA.fullmatch(at.name))


def _files(entry: Path) -> list[Path]:
    files = [entry] if entry.is_file() else [entry / name for name in source_files(entry)]
    return [file for file in files if not NO_DATA.fullmatch(file.name)]


def _digest(file: Path) -> str:
    """One that cannot be read here cannot be read by the user's code either."""
    try:
        return _stamp(file) if file.stat().st_size > LARGE else digest_path(file)
    except OSError:
        return ""


def _stamp(entry: Path) -> str:
    return digest_of([(each.st_size, each.st_mtime_ns) for each in map(Path.stat, _files(entry))])
