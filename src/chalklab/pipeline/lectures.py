"""A project's lectures: their folders, their datasets, and which stage depends on which file."""

import re
from pathlib import Path

from chalklab.authored import read_entries
from chalklab.data.builtin import CATALOGUE, MODULE, Builtin, Download, catalogue
from chalklab.errors import SettingError, suggestion
from chalklab.files import digest_of, digest_path, files_below
from chalklab.pipeline.project import TEMPLATE, Project

PROSE, CLAIMS = "lecture.md", "claims.yaml"
# Files of these kinds are for the book alone. Any other may be read by the lecture's code.
SHOWN_ONLY = (".md", ".html", ".css", ".js", ".svg")


def lecture_of(project: Project, chapter: str) -> Path | None:
    """Return a chapter's folder. A chapter without one is just a group of experiments."""
    folder = project.lectures / chapter
    return folder if folder.is_dir() else None


def builtins(project: Project) -> dict[str, Builtin]:
    """Return the datasets of the project's lectures, and of those that Chalklab ships."""
    return _own_builtins(Project(TEMPLATE)) | _own_builtins(project)


def builtin_of(project: Project, name: str | None) -> Builtin | None:
    if name is None:
        return None
    if name not in (known := builtins(project)):
        raise SettingError("source.builtin", f"cannot be {name!r}. {suggestion(name, [*known])}")
    return known[name]


def downloads(project: Project, *, everything: bool = False) -> dict[str, list[Download]]:
    """Return the files of the originals that a project uses, by the names that `fetch` takes."""
    sources = (read_entries(path).get("source") for path in project.conf.glob("data/*.yaml"))
    used = {*_own_builtins(project), *(s.get("builtin") for s in sources if isinstance(s, dict))}
    return {
        str(each.original).partition(".")[0]: each.downloads
        for name, each in builtins(project).items()
        if each.downloads and (everything or name in used)
    }


def dataset_folders(project: Project) -> list[Path]:
    return sorted(path.parent for path in project.lectures.glob(f"*/{CATALOGUE}"))


def datasets_digest(project: Project, folder: Path) -> str:
    """Hash all that a lecture's datasets are made from."""
    from chalklab.pipeline.fingerprints import folder_digest

    return digest_of(folder_digest(project, folder, [folder / f"{MODULE}.py"]), _inputs(folder))


def results_digest(project: Project, folder: Path) -> str:
    """Hash all that a lecture's results are made from, apart from its runs."""
    from chalklab.pipeline.fingerprints import folder_digest

    modules = [folder / name for name in files_of(folder) if name.endswith(".py")]
    lectured = repr(read_entries(folder / CLAIMS).get("settings"))
    reads_raw = any(re.search(rb"data\W+raw\b", path.read_bytes()) for path in modules)
    raw = reads_raw and project.raw.is_dir() and digest_path(project.raw)
    return digest_of(folder_digest(project, folder, modules), _inputs(folder), lectured, raw)


def files_of(folder: Path) -> list[str]:
    """List a lecture's files, without what editors and Python leave there."""
    names = files_below(folder)
    return [n for n in names if not any(each in f"/{n}/" for each in ("/.", "~/", "/#", "/__pyc"))]


def _inputs(folder: Path) -> dict[str, str]:
    names = (name for name in files_of(folder) if name != CLAIMS)
    return {n: digest_path(folder / n) for n in names if not n.endswith((".py", *SHOWN_ONLY))}


def _own_builtins(project: Project) -> dict[str, Builtin]:
    return catalogue(dataset_folders(project))
