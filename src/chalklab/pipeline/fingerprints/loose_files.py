"""The files and folders that a user keeps in a project's root, which the user's code may open."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from chalklab.files import digest_of, digest_path, read_json, write_json
from chalklab.pipeline.fingerprints.inputs import NOT_CODE, is_source, source_files
from chalklab.pipeline.project import PACKAGE, Project

# What counts in another way, what changes no result, and what tools write.
OWN_NAMES = {
    *NOT_CODE,
    *("conf", "src", "docs", "dist", "dvc_plots", "dvc.yaml", "dvc.lock", "params.yaml"),
    *("Makefile", "pyproject.toml", "requirements.lock", "matplotlibrc"),
}
NO_DATA = re.compile(r"mlflow\.db.*|.*\.(md|ipynb|log|out)")
LARGE = 10**7  # bytes; reading such a file would slow every `dvc repro`
GENERATED = ".dvc/tmp/chalklab-generated.json"


@cache
def loose_digest(project: Project) -> str:
    inputs = _files(loose_entries(project)) - generated_files(project)
    return digest_of(_digests(project, inputs))


def loose_entries(project: Project) -> list[Path]:
    entries = (at for at in project.root.iterdir() if at.name not in OWN_NAMES)
    return sorted(at for at in entries if is_source(at) and not NO_DATA.fullmatch(at.name))


def generated_files(project: Project) -> set[Path]:
    """Return the files that the user's code created, and that nothing else has changed since."""
    record = project.root / GENERATED
    noted = read_json(record) if record.exists() else {}
    return {project.root / name for name in noted if _digest(project.root / name) == noted[name]}


@contextmanager
def noting_outputs(project: Project, out: Path | None = None) -> Iterator[None]:
    """Note the files that appear meanwhile, or a class that keeps a log would always retrain.

    Those in `out` are a command's results, which the user's code may go on to read.
    """

    def files() -> set[Path]:
        return _files([*loose_entries(project), project.root / "src"])

    inputs = files() - generated_files(project)
    try:
        yield
    finally:
        results = _files([out.resolve()] if out else [])
        if generated := {file for file in files() - inputs - results if file.suffix != ".py"}:
            write_json(project.root / GENERATED, _digests(project, generated))


def _files(entries: list[Path]) -> set[Path]:
    files = {entry for entry in entries if entry.is_file()}
    files |= {entry / name for entry in entries for name in source_files(entry, [PACKAGE])}
    return {file for file in files if not NO_DATA.fullmatch(file.name)}


def _digests(project: Project, files: set[Path]) -> dict[str, str]:
    return {file.relative_to(project.root).as_posix(): _digest(file) for file in files}


def _digest(file: Path) -> str:
    try:
        status = file.stat()
        is_large = status.st_size > LARGE
        return digest_of(status.st_size, status.st_mtime_ns) if is_large else digest_path(file)
    except OSError:  # the user's code cannot read it either
        return ""
