"""Adding a lecture to a project: a small working example, or the user's notebook."""

import filecmp
import keyword
import re
import shutil
from pathlib import Path
from string import Template
from typing import Any

import yaml

from chalklab.authored import read_entries, read_text
from chalklab.errors import ChalklabError
from chalklab.files import remove, replacing, write_text
from chalklab.pipeline.layout import RESERVED, is_text_in_yaml, name_problem, params_key
from chalklab.pipeline.lectures import builtins
from chalklab.pipeline.notebook_parameters import parameters_of
from chalklab.pipeline.project import Project
from chalklab.pipeline.template.notebook_import import NotebookImport

EXAMPLE = Path(__file__).with_name("example_lecture")
DATA = """\
source: {builtin: $run}  # see lectures/$name/datasets.yaml
kind: numbers
target: diagnosis
guards: false  # the source uses every row and column as it is
"""
EXPERIMENT = """\
# @package _global_
defaults:
  - override /data: $run
  - override /model: least_squares
"""


def add_lecture(project: Project, name: str) -> list[Path]:
    """Write the example's files, and return them. Nothing that is there already is replaced."""
    pipeline = project.conf / "pipeline.yaml"
    _require_free(project, name)
    run = _free_name(project, name)
    words = {"name": name, "run": run, "title": re.sub("[-_]+", " ", name).strip().capitalize()}

    layout = read_text(pipeline)
    placed = f"{run}: {{chapter: {name}, dataset: {run}}}"
    for key, entry in {"datasets": run, "chapters": name, "experiments": placed}.items():
        layout = _with_entry(layout, key, entry)
    with replacing(project.lectures / name) as folder:
        for path in EXAMPLE.iterdir():
            text = Template(path.read_text("utf-8")).substitute(words)
            write_text(folder / path.name.removesuffix(".txt"), text)
    configs = {f"data/{run}.yaml": DATA, f"experiment/{run}.yaml": EXPERIMENT}
    for file, text in configs.items():
        write_text(project.conf / file, Template(text).substitute(words))
    _add_params(project, f"{run}:\n  model: {{l2: 1.0}}\n")
    write_text(pipeline.resolve(), layout)
    return [*sorted((project.lectures / name).iterdir()), *(project.conf / f for f in configs)]


def add_notebooks(project: Project, plan: NotebookImport) -> None:
    """Copy notebooks and their files, and list them. Nothing that is there already is replaced."""
    pipeline = project.conf / "pipeline.yaml"
    layout = read_text(pipeline)
    for name in plan.notebooks:
        _require_free(project, name)
        if (project.conf / "experiment" / f"{name}.yaml").exists():
            raise ChalklabError(f"The project has an experiment {name}. Choose another name.")
        layout = _with_entry(layout, "chapters", name)
    copies = {project.root / name: original for name, original in plan.copies.items()}
    for copy in [each for each in copies if each.exists()]:
        if not filecmp.cmp(copy, original := copies.pop(copy), shallow=False):
            raise ChalklabError(f"{original} would replace {copy}, which differs. Rename one.")
    try:
        for copy, original in copies.items():
            with replacing(copy) as scratch:
                shutil.copyfile(original, scratch)
    except BaseException:  # or the same command would find its name taken
        for name in plan.notebooks:
            remove(project.lectures / name)
        raise
    for name, notebook in plan.notebooks.items():
        if parameters := dict.fromkeys(parameters_of(notebook)):
            section = yaml.safe_dump({params_key(name): parameters}, allow_unicode=True)
            _add_params(project, f"# A null leaves the notebook's own value.\n{section}")
    write_text(pipeline.resolve(), layout)


def _require_free(project: Project, name: str) -> None:
    listed = read_entries(project.conf / "pipeline.yaml").typed("chapters", list, "a list", [])
    taken = [*map(str, listed), *(each.name for each in project.lectures.glob("*"))]
    namesake = next((other for other in taken if other.lower() == name.lower()), None)
    if problem := name_problem(name, namesake):
        raise ChalklabError(f"A lecture cannot be named {name!r}, which {problem}.")
    if not is_text_in_yaml(name) or name.lower() in RESERVED:
        raise ChalklabError(f"{name!r} cannot name a lecture. Use a word such as week-1 or bayes.")


def _add_params(project: Project, section: str) -> None:
    """`dvc exp run -S` changes only the keys that params.yaml has."""
    path = (project.root / "params.yaml").resolve()
    before = read_text(path).rstrip() + "\n\n" if path.exists() else ""
    write_text(path, before + section)


def _free_name(project: Project, name: str) -> str:
    """Name the example's dataset, its function and its experiment."""
    taken = {*builtins(project), *(path.stem.casefold() for path in project.conf.glob("*/*.yaml"))}
    run = re.sub(r"^(?=\d)", "lecture_", name.replace("-", "_"))
    while run.casefold() in {*taken, "seed"} or keyword.iskeyword(run):
        run += "_example"
    return run


def _with_entry(text: str, key: str, entry: str) -> str:
    """Add to a list or mapping at the top of a YAML file, leaving every other byte in place."""
    text = text.rstrip("\n") + "\n"
    line = entry if ":" in entry else f"- {entry}"
    root = yaml.compose(text)
    node = next((value for name, value in root.value if name.value == key), None) if root else None
    if node is None:
        return f"{text}{key}:\n  {line}\n"
    start, end = node.start_mark.index, node.end_mark.index
    if not node.value or isinstance(node, yaml.ScalarNode):  # such as [], {} or null
        return f"{text[:start].rstrip()}\n  {line}{text[end:]}"
    if node.flow_style:
        last = _last(node)
        return f"{text[: last.end_mark.index]}, {entry}{text[last.end_mark.index :]}"
    last = node
    while isinstance(last, yaml.CollectionNode) and not last.flow_style:
        last = _last(last)
    at = text.index("\n", last.end_mark.index)
    return f"{text[:at]}\n{' ' * node.start_mark.column}{line}{text[at:]}"


def _last(node: yaml.CollectionNode) -> Any:
    return node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
