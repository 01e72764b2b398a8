"""Write a hash of each stage's code, for that stage to depend on."""

import re
import shutil

from chalklab.errors import ChalklabError
from chalklab.files import PARTIAL_SUFFIX, remove, write_text
from chalklab.lectures import LECTURES
from chalklab.pipeline.fingerprints import code_digest
from chalklab.pipeline.lock_guard import guard_locks
from chalklab.pipeline.project import Project
from chalklab.runs.settings import ENCODER_OF

STAGES = ["configure", "prepare", "train", "evaluate", "compare", "plot", "check", "book"]


def main(project: Project) -> None:
    guard_locks(project.root)
    _bring_raw_data(project)
    for folder in (project.build, project.reports):
        for leftover in list(folder.rglob(f".*{PARTIAL_SUFFIX}")):  # of a run that was killed
            remove(leftover)
    for stage in STAGES:
        names = [f"{__package__}.{stage}"]
        if stage == "configure":  # it hands these hashes on, each to the stage that needs it
            names += [*_targets(project), *ENCODER_OF.values()]
            names += [module for module, _ in LECTURES.values()]
        try:
            write_text(project.build / "code" / stage, code_digest(project, *names) + "\n")
        except SyntaxError as error:
            raise ChalklabError(f"{error.filename}, line {error.lineno}: {error.msg}") from None


def _targets(project: Project) -> list[str]:
    files = [project.root / "params.yaml", *project.conf.rglob("*.yaml")]
    text = b"\n".join(path.read_bytes() for path in files).decode(errors="replace")
    return re.findall(r"""_target_["']?\s*:\s*["']?([\w.:]+)""", text)


def _bring_raw_data(project: Project) -> None:
    """Copy data/raw/ into DVC's temporary workspace, which would otherwise run on stand-ins."""
    if project.workspace != project and project.workspace.raw.is_dir():
        shutil.copytree(
            project.workspace.raw, project.raw, dirs_exist_ok=True, copy_function=shutil.copyfile
        )
    project.raw.mkdir(parents=True, exist_ok=True)
