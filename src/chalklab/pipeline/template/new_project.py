"""A new project: for the lectures, for a user's course or around a user's file."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import yaml

from chalklab.data.loading import read_for_task
from chalklab.data.sources import Source
from chalklab.errors import ChalklabError, SettingError
from chalklab.evaluation.comparison.protocol import check_size
from chalklab.evaluation.guards import make_problem
from chalklab.evaluation.settings import ComparisonSettings
from chalklab.files import PARTIAL_SUFFIX, files_below, remove, write_text
from chalklab.pipeline.compare import split_options
from chalklab.pipeline.layout import dataset_name
from chalklab.pipeline.model_files import model_configs
from chalklab.pipeline.project import Project
from chalklab.pipeline.template import RECORD, current_template, record_template
from chalklab.pipeline.template.new_lecture import add_notebooks
from chalklab.pipeline.template.notebook_import import NotebookImport
from chalklab.pipeline.template.repository import put_under_git
from chalklab.schemas import literal

LAYOUT = "conf/pipeline.yaml"
SCRATCH = f".init{PARTIAL_SUFFIX}"
COURSE = """\
# What `dvc repro` builds. DVC reads this file to wire its stages together.

# The language of the pages' own words and numbers: a file in conf/language/.
language: en

# Files in conf/data/.
datasets: []

# Folders in lectures/, in the book's order. `chalklab new NAME` adds one.
chapters: []

# Files in conf/experiment/.
experiments: {}

# Datasets to put through every suitable model, as `chalklab compare` does.
comparisons: []
"""
PIPELINE = """\
# What `dvc repro` builds. DVC reads this file to wire its stages together.

# Files in conf/data/.
datasets: [{name}]

# Datasets to put through every suitable model, with their settings in conf/comparison/.
comparisons: [{name}]

# To train one model, add a file to conf/experiment/ and list it here:
#   chapters: [mine]
#   experiments:
#     my_experiment: {{chapter: mine, dataset: {name}}}
chapters: []
experiments: {{}}
"""


def create_project(
    folder: Path,
    data: Path | None,
    course: NotebookImport | None,
    title: str | None,
    options: dict[str, Any],
) -> None:
    """Make a project around `data`, or for a `course`, or with neither for the four lectures."""
    allowed = {".git", ".venv", SCRATCH}
    if folder.is_file() or (folder.exists() and {e.name for e in folder.iterdir()} - allowed):
        raise ChalklabError(f"{folder} is not empty. Name a new folder.")
    remove(folder / SCRATCH)  # which a killed command leaves
    comparison, source = split_options(options)
    if data is None and comparison.target is not None:
        raise SettingError("target", "needs --data, the file that holds that column")
    own_files = {} if data is None else _describing(data, source, comparison)
    if course is not None:
        own_files = {LAYOUT: COURSE, "params.yaml": f"seed: {comparison.seed}\n"}
        title = title or folder.resolve().name
    lectures = data is None and course is None
    template = current_template(lectures=lectures)
    files = template | own_files
    if title:
        files[LAYOUT] = _with_title(files[LAYOUT], title)
    copies = {} if data is None else _raw_files(data)  # listed first: `data` may hold `folder`
    with _whole_or_nothing(folder) as scratch:
        for name, text in files.items():
            write_text(scratch / name, text)
        record_template(scratch, template, lectures=lectures)
        for name, original in copies.items():
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, scratch / name)
        if course is not None:
            add_notebooks(Project(scratch), course)
    put_under_git(folder, [*files, RECORD])  # whether their own files go in git, users decide


@contextmanager
def _whole_or_nothing(folder: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose contents move to `folder` if the block succeeds."""
    made = [] if folder.exists() else [folder]
    (scratch := folder / SCRATCH).mkdir(parents=True)
    try:
        yield scratch
        for path in [*scratch.iterdir()]:
            made.append(folder / path.name)
            path.rename(folder / path.name)
        made = []
    finally:
        for path in [scratch, *made]:
            remove(path)


def _raw_files(data: Path) -> dict[str, Path]:
    top = f"data/raw/{data.resolve().name}"
    return {f"{top}/{name}": data / name for name in files_below(data)} or {top: data}


def _with_title(layout: str, title: str) -> str:
    opening, _, rest = re.sub(r"(?m)^title: .*\n\n", "", layout).partition("\n\n")
    line = yaml.safe_dump({"title": " ".join(title.split())}, allow_unicode=True, width=10_000)
    return f"{opening}\n\n{line}\n{rest}"


def _describing(data: Path, source: Source, comparison: ComparisonSettings) -> dict[str, str]:
    """Return the config files for a user's data, once it is known to be fit for comparing."""
    dataset = read_for_task(data, source, comparison.target, comparison.task)
    model_configs(None, comparison.models, comparison.seed)
    check_size(problem := make_problem(dataset, comparison))
    target = problem.settings.target
    source.path = data.resolve().name
    name = dataset_name(source.path)
    described: dict[str, Any] = {"source": source.given(), "kind": dataset.kind}
    described |= {"target": target} if dataset.kind == "table" else {}
    settings = {k: v for k, v in asdict(comparison).items() if k not in ("target", "seed")}
    return {
        f"conf/data/{name}.yaml": _yaml(described),
        f"conf/comparison/{name}.yaml": _yaml(settings),
        LAYOUT: PIPELINE.format(name=name),
        "params.yaml": f"seed: {comparison.seed}\n",
    }


def _yaml(content: dict[str, Any]) -> str:
    return yaml.safe_dump(literal(content), sort_keys=False, allow_unicode=True)
