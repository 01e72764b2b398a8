"""Write a hash of each stage's code, for that stage to depend on."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import yaml

from chalklab.authored import SafeLoader, read_entries
from chalklab.data.builtin import CATALOGUE
from chalklab.files import PARTIAL_SUFFIX, digest_of, digest_path, files_below, write_text
from chalklab.pipeline.fingerprints import code_digest, names_in
from chalklab.pipeline.fingerprints.imports import remembering
from chalklab.pipeline.layout import NAME
from chalklab.pipeline.lectures import (
    CLAIMS,
    dataset_folders,
    datasets_digest,
    files_of,
    lecture_of,
    results_digest,
)
from chalklab.pipeline.lock_guard import guard_locks
from chalklab.pipeline.output_folder import remove_abandoned
from chalklab.pipeline.project import TEMPLATE, Project
from chalklab.pipeline.template import require_current

STAGES = ["configure", "prepare", "train", "evaluate", "compare", "plot", "check", "book"]


def main(project: Project) -> None:
    require_current(project)
    guard_locks(project.root)
    _bring_raw_data(project)
    for folder in (project.build, project.reports):
        remove_abandoned(folder.rglob(f".*{PARTIAL_SUFFIX}"))
    with remembering(project.cache / "imports" / "fingerprint.json"):
        digests = _digests(project)
    for stage, digest in digests.items():
        write_text(project.code / stage, digest + "\n")


def _digests(project: Project) -> dict[str, str]:
    digests = {stage: code_digest(project, f"{__package__}.{stage}") for stage in STAGES}
    digests["typeset"] = digests["book"]  # without the lectures, for the book's cache of chapters
    digests["configure"] = _configure_digest(project)
    digests["prepare"] = digest_of(digests["prepare"], _linked_folders(project.raw))
    project.results.mkdir(parents=True, exist_ok=True)  # a course may have no chapter yet
    for chapter in _chapters(project):
        (project.build / "models" / chapter).mkdir(parents=True, exist_ok=True)  # or experiment
        digests[f"chapters/{chapter}"] = ""
        if lecture := lecture_of(project, chapter):
            files = {name: digest_path(lecture / name) for name in files_of(lecture)}
            digests[f"chapters/{chapter}"] = results_digest(project, lecture)
            digests["check"] = digest_of(digests["check"], files.get(CLAIMS), files.get(CATALOGUE))
            digests["book"] = digest_of(digests["book"], files)
    return digests


def _chapters(project: Project) -> list[str]:
    """Return the chapters that are well named. The configure stage speaks of any other."""
    chapters = read_entries(project.conf / "pipeline.yaml").typed("chapters", list, "a list", [])
    return [str(name) for name in chapters if NAME.fullmatch(str(name))]


def _configure_digest(project: Project) -> str:
    """Cover all code that the config may name: the stage hands each hash to those that need it."""
    our_models = sorted((TEMPLATE / "conf" / "model").glob("*.yaml"))
    files = [project.root / "params.yaml", *project.conf.rglob("*.yaml"), *our_models]
    names = names_in([*_scalars(files)])
    code = code_digest(project, f"{__package__}.configure", *names)
    folders = dict.fromkeys([*dataset_folders(Project(TEMPLATE)), *dataset_folders(project)])
    datasets = sorted({datasets_digest(project, folder) for folder in folders})
    return digest_of(code, [*map(digest_path, our_models)], datasets)


def _scalars(files: list[Path]) -> Iterator[str]:
    for path in files:
        with suppress(yaml.YAMLError):  # the configure stage says where
            events = yaml.parse(path.read_bytes(), SafeLoader)
            yield from (each.value for each in events if isinstance(each, yaml.ScalarEvent))


def _linked_folders(raw: Path) -> dict[str, str]:
    """Hash the folders behind symbolic links, which DVC does not look into."""
    folders = (Path(parent, name) for parent, names, _ in os.walk(raw) for name in names)
    return {at.relative_to(raw).as_posix(): digest_path(at) for at in folders if at.is_symlink()}


def _bring_raw_data(project: Project) -> None:
    """Copy data/raw/ into DVC's temporary workspace, which would otherwise run on stand-ins."""
    for name in files_below(project.workspace.raw) if project.workspace != project else []:
        if not (copy := project.raw / name).exists():  # DVC has brought the files that it tracks
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(project.workspace.raw / name, copy)
    project.raw.mkdir(parents=True, exist_ok=True)
