"""Write a hash of each stage's code, for that stage to depend on."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import yaml

from chalklab.authored import read_entries
from chalklab.data.builtin import CATALOGUE
from chalklab.files import PARTIAL_SUFFIX, digest_of, files_below, write_text
from chalklab.pipeline.fingerprints import named_files_digest, stage_digest, user_code_digest
from chalklab.pipeline.fingerprints.inputs import files_digest, linked_folders_digest, source_files
from chalklab.pipeline.fingerprints.loose_files import loose_digest
from chalklab.pipeline.layout import NAME
from chalklab.pipeline.lectures import (
    CLAIMS,
    NOTEBOOK,
    dataset_folders,
    datasets_digest,
    is_notebook,
    lecture_folders,
    lecture_of,
    results_digest,
)
from chalklab.pipeline.lock_guard import guard_locks
from chalklab.pipeline.output_folder import remove_abandoned
from chalklab.pipeline.project import TEMPLATE, Project
from chalklab.pipeline.results import PLACEHOLDER
from chalklab.pipeline.template import require_current

STAGES = [
    "compose",
    "configure",
    "prepare",
    "train",
    "evaluate",
    "compare",
    "plot",
    "check",
    "book",
]


def main(project: Project) -> None:
    require_current(project)
    guard_locks(project.root)
    _bring_data(project)
    for folder in (project.build, project.reports):
        remove_abandoned(folder.rglob(f".*{PARTIAL_SUFFIX}"))
    chapters = _chapters(project)
    # Later stages depend on these folders, even in a course with no chapter or experiment.
    project.raw.mkdir(parents=True, exist_ok=True)
    for folder in [project.results, *(project.build / "models" / name for name in chapters)]:
        if not (folder / PLACEHOLDER).exists():
            write_text(folder / PLACEHOLDER, "")
    for stage, digest in _digests(project, chapters).items():
        write_text(project.code / stage, digest + "\n")


def _digests(project: Project, chapters: list[str]) -> dict[str, str]:
    linked_data = linked_folders_digest(project.data)
    lectures = source_files(project.lectures)
    claims = [name for name in lectures if name.endswith((CLAIMS, CATALOGUE, NOTEBOOK))]
    languages = [home / "conf" / "language" for home in (TEMPLATE, project.root)]
    inputs = {
        "configure": [linked_data, _configured_code(project)],
        "prepare": [linked_data],
        "check": [files_digest(project.lectures, claims)],
        "book": [
            linked_data,
            *(files_digest(at, source_files(at)) for at in [project.lectures, *languages]),
        ],
    }
    digests = {
        stage: digest_of(stage_digest(project, f"{__package__}.{stage}"), inputs.get(stage))
        for stage in STAGES
    }
    for chapter in chapters:
        lecture = lecture_of(project, chapter)
        digests[f"chapters/{chapter}"] = (
            digest_of(results_digest(project, lecture), linked_data) if lecture else ""
        )
    return digests


def _chapters(project: Project) -> list[str]:
    """Return the chapters that are well named. The configure stage speaks of any other."""
    chapters = read_entries(project.conf / "pipeline.yaml").typed("chapters", list, "a list", [])
    return [str(name) for name in chapters if NAME.fullmatch(str(name))]


def _configured_code(project: Project) -> list[object]:
    """Cover all code that the config may name: the stage hands each hash to those that need it."""
    models = TEMPLATE / "conf" / "model"
    values = sorted({*_scalars([project.root / "params.yaml", *project.conf.rglob("*.yaml")])})
    folders = [*dataset_folders(Project(TEMPLATE)), *dataset_folders(project)]
    return [
        user_code_digest(project),
        loose_digest(project),
        named_files_digest(project, values),
        files_digest(models, source_files(models)),
        sorted({datasets_digest(project, folder) for folder in folders}),
        [(at.name, is_notebook(project, at.name)) for at in lecture_folders(project)],
    ]


def _scalars(files: list[Path]) -> Iterator[str]:
    for path in files:
        with suppress(yaml.YAMLError):  # the configure stage says where
            events = yaml.parse(path.read_bytes(), yaml.CSafeLoader)
            yield from (each.value for each in events if isinstance(each, yaml.ScalarEvent))


def _bring_data(project: Project) -> None:
    """Copy data/ into DVC's temporary workspace, which would otherwise run on stand-ins."""
    for name in files_below(project.workspace.data) if project.workspace != project else []:
        if not (copy := project.data / name).exists():  # DVC has brought the files that it tracks
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(project.workspace.data / name, copy)
