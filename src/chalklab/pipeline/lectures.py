"""A project's lectures: their folders, their datasets, and which stage depends on which file."""

import re
from functools import cache
from pathlib import Path

from chalklab.authored import read_entries
from chalklab.data.builtin import CATALOGUE, MODULE, Builtin, Download, catalogue
from chalklab.errors import ChalklabError, SettingError, suggestion
from chalklab.files import digest_of
from chalklab.notebooks.reading import code_cells, read_notebook, tags
from chalklab.notebooks.scratch import files_for
from chalklab.pipeline.fingerprints import user_code_digest
from chalklab.pipeline.fingerprints.inputs import files_digest, is_source, source_files
from chalklab.pipeline.fingerprints.loose_files import loose_digest
from chalklab.pipeline.project import TEMPLATE, Project

PROSE, NOTEBOOK, CLAIMS = "lecture.md", "lecture.ipynb", "claims.yaml"
# The two ways for a lecture to reach the modules of another.
REACHES_MODULES = re.compile(rb"^\s*(from|import) lectures\b|['\"]lectures\.|\bsys\.path\b", re.M)


def lecture_of(project: Project, chapter: str) -> Path | None:
    """Return a chapter's folder. A chapter without one is just a group of experiments."""
    folder = project.lectures / chapter
    return folder if folder.is_dir() else None


def is_notebook(project: Project, chapter: str) -> bool:
    return (project.lectures / chapter / NOTEBOOK).is_file()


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
    folders = sorted(path.parent for path in project.lectures.glob(f"*/{CATALOGUE}"))
    return [folder for folder in folders if not is_notebook(project, folder.name)]


def datasets_digest(project: Project, folder: Path) -> str:
    """Hash all that a lecture's datasets may be made from, apart from data/."""
    names = [name for name in source_files(folder) if name not in (PROSE, NOTEBOOK, CLAIMS)]
    return digest_of(files_digest(folder, names), user_code_digest(project))


def results_digest(project: Project, folder: Path) -> str:
    """Hash all that a lecture's results may be made from, apart from data/ and its runs."""
    names = [name for name in source_files(folder) if name not in (PROSE, NOTEBOOK)]
    inputs = _notebook_inputs if is_notebook(project, folder.name) else _module_inputs
    shared = _shared_digest(project), user_code_digest(project)
    return digest_of(files_digest(folder, names), shared, inputs(project, folder))


def _module_inputs(project: Project, folder: Path) -> object:
    """Return what a results.py can open, since it runs in the project and not in a scratch copy."""
    modules = [folder / name for name in source_files(folder) if name.endswith(".py")]
    if not modules:
        return None
    # If they always counted, an edit to one lecture's code would rerun every lecture.
    with_modules = any(REACHES_MODULES.search(each.read_bytes()) for each in modules)
    names = [
        name
        for name in source_files(project.lectures, leave_out=[folder])
        if Path(name).name not in (PROSE, NOTEBOOK, CLAIMS) and not name.endswith(".bib")
        if with_modules or not name.endswith(".py")
    ]
    return files_digest(project.lectures, names), loose_digest(project)


def _notebook_inputs(project: Project, folder: Path) -> object:
    """Return the code cells, and the files of other lectures that their scratch copy gets."""
    try:
        notebook = read_notebook(folder / NOTEBOOK)
        copied = files_for(notebook, folder)
    except ChalklabError as error:  # the stage that runs it says so
        return str(error)
    top = project.lectures.resolve()
    names = [
        path.relative_to(top).as_posix()
        for path in copied
        if path.is_relative_to(top) and path.name not in (PROSE, NOTEBOOK) and is_source(path)
    ]
    # The stored outputs decide which cells are replicated.
    cells = [(cell["source"], tags(cell), cell["outputs"]) for cell in code_cells(notebook)]
    return cells, files_digest(project.lectures, names)


@cache
def _shared_digest(project: Project) -> str:
    """Hash what any lecture may read: files beside the lectures, and the project's datasets."""
    names = source_files(project.lectures, leave_out=lecture_folders(project))
    for folder in dataset_folders(project):
        names += [
            f"{folder.name}/{n}" for n in (CATALOGUE, f"{MODULE}.py") if (folder / n).exists()
        ]
    configs = project.conf / "data"
    return digest_of(
        files_digest(project.lectures, names), files_digest(configs, source_files(configs))
    )


def lecture_folders(project: Project) -> list[Path]:
    """Return the folders that hold a lecture, whether or not the pipeline lists them."""
    sources = (path for name in (PROSE, NOTEBOOK) for path in project.lectures.glob(f"*/{name}"))
    return sorted({path.parent for path in sources})


def _own_builtins(project: Project) -> dict[str, Builtin]:
    return catalogue(dataset_folders(project))
