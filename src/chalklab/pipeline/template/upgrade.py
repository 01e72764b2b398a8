"""Bringing a project's files up to this release, keeping the user's edits."""

from collections.abc import Iterator
from pathlib import Path

from chalklab.data.wording import counted
from chalklab.errors import ChalklabError
from chalklab.files import write_bytes, write_text
from chalklab.pipeline.project import TEMPLATE, Project
from chalklab.pipeline.template import (
    RECORD,
    current_template,
    received_template,
    record_template,
    refuse_newer,
)
from chalklab.pipeline.template.merging import merge_file
from chalklab.tracking.migrations import drop_signature_inputs

BACKUPS = Path(".chalklab", "before")


def upgrade_project(project: Project) -> Iterator[str]:
    """Update the files one by one, and say what became of each."""
    refuse_newer(project)
    if models := drop_signature_inputs(project.root):
        yield f"mlruns: updated the signature of {counted(models, 'model')}"
    old, lectures = received_template(project)
    new = current_template(lectures=lectures)
    if old == new or project.root.samefile(TEMPLATE):
        return
    # dvc.yaml comes last, so the pipeline refuses to run until the upgrade is complete.
    for name in sorted(old | new, key=lambda name: (name == "dvc.yaml", name)):
        if outcome := _upgrade(project.root, name, old.get(name), new.get(name)):
            yield f"{name}: {outcome}"
    record_template(project.root, new, lectures=lectures)
    yield f"{RECORD}: updated"


def _upgrade(root: Path, name: str, old: str | None, new: str | None) -> str:
    """Update one file, and say what became of it. None stands for a file that is not there."""
    if new == old:
        return ""
    path = root / name
    try:
        user = path.read_text("utf-8-sig") if path.exists() else None
    except UnicodeDecodeError:
        raise ChalklabError(f"Save {name} as UTF-8, then run `chalklab upgrade` again.") from None
    if user == new or (user is None and old is not None):
        return ""
    if new is None:
        if user != old:
            return "kept, since you edited it; the template no longer has it"
        path.unlink()
        return "removed"
    if user is None or user == old:
        write_text(path.resolve(), new)
        return "added" if user is None else "updated"
    if old is None:
        return f"kept, since it is yours; the template now has {TEMPLATE / name}"
    merged, conflicts = merge_file(name, old, user, new)
    outcome = "kept"
    if merged != user:
        write_bytes(root / BACKUPS / name, path.read_bytes())
        write_text(path.resolve(), merged)
        outcome = f"merged with your edits (your file is kept in {BACKUPS.as_posix()}/)"
    if conflicts:
        outcome += f"; your version of {', '.join(conflicts)} is kept, so compare {TEMPLATE / name}"
    return outcome
