"""The files that `init` gives a project and `upgrade` keeps up to date."""

import re
from fnmatch import fnmatch
from pathlib import Path

from chalklab.errors import ChalklabError
from chalklab.files import files_below, read_json, write_json
from chalklab.pipeline.project import TEMPLATE, Project

Files = dict[str, str]  # a path in the project -> its text

# Files and folders, which pyproject.toml also lists for the wheel.
CONTENTS = [
    "conf",
    "lectures",
    "params.yaml",
    "data/raw/README.md",
    ".dvc/config",
    ".dvc/.gitignore",
    ".dvcignore",
    ".gitattributes",
    ".gitignore",
    "dvc.yaml",
]
# A project around a user's file has none of these but those for any data,
LECTURE_FILES = ["conf/data/*", "conf/experiment/*", "conf/sweep/*", "lectures/*"]
FOR_ANY_DATA = ["conf/experiment/custom.yaml", "conf/sweep/learning_curve.yaml"]
# and its own text in these.
OWN_FILES = ["conf/pipeline.yaml", "params.yaml"]

RECORD = ".chalklab/template.json"  # the template as the project last received it
FIRST_TEMPLATE = Path(__file__).with_name("first_template.json")  # 0.1.0 left no record


def current_template(*, lectures: bool) -> Files:
    names = []
    for top in CONTENTS:
        below = [f"{top}/{name}" for name in files_below(TEMPLATE / top)]
        names += [name for name in below if not re.search(r"/(\.|__pycache__)", name)] or [top]
    files = {name: (TEMPLATE / name).read_text("utf-8") for name in names}
    return files if lectures else _without_lectures(files)


def received_template(project: Project) -> tuple[Files, bool]:
    """Return the template that a project's files started from, and whether it has the lectures."""
    if (project.root / RECORD).exists():
        try:
            record = read_json(project.root / RECORD)
            return record["files"], record["lectures"]
        except (ValueError, KeyError, TypeError):
            raise ChalklabError(f"{RECORD} is damaged. Restore it from git.") from None
    files = read_json(FIRST_TEMPLATE)
    # A user may well have an iris.yaml, but not one with the template's very text.
    lectures = any(
        (path := project.root / name).is_file() and path.read_bytes() == text.encode()
        for name, text in files.items()
        if _is_of_lectures(name)
    )
    return files if lectures else _without_lectures(files), lectures


def record_template(root: Path, files: Files, *, lectures: bool) -> None:
    write_json(root / RECORD, {"lectures": lectures, "files": files})


def require_current(project: Project) -> None:
    """Stop a pipeline whose dvc.yaml was written for other stages than these."""
    theirs, ours = _format_of(project.root), _format_of(TEMPLATE)
    if theirs < ours:
        raise ChalklabError("This project is from an older Chalklab. Run `chalklab upgrade`.")
    refuse_newer(project)


def refuse_newer(project: Project) -> None:
    if _format_of(project.root) > _format_of(TEMPLATE):
        raise ChalklabError("This project is from a newer Chalklab. Install that.")


def _format_of(root: Path) -> int:
    found = re.search(rb"chalklab_format: *(\d+)", (root / "dvc.yaml").read_bytes())
    return int(found[1]) if found else 1


def _without_lectures(files: Files) -> Files:
    return {n: text for n, text in files.items() if not _is_of_lectures(n) and n not in OWN_FILES}


def _is_of_lectures(name: str) -> bool:
    return name not in FOR_ANY_DATA and any(fnmatch(name, each) for each in LECTURE_FILES)
