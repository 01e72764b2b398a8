"""Runs that wait on disk until MLflow has them.

Each is a folder with its own copy of its files, so it outlasts a server that is down, a later run
that replaces those files, and a move of the project.
"""

import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from chalklab.files import PARTIAL_SUFFIX, digest_path, read_json, remove, replacing, write_json
from chalklab.tracking.record import RunRecord


@dataclass(frozen=True)
class Outbox:
    """Use it only while holding the project's publishing lock."""

    folder: Path
    project: Path

    def add(self, key: str, record: RunRecord) -> None:
        if (self.folder / key).exists():
            return
        with replacing(self.folder / key) as entry:
            entry.mkdir()

            def keep(path: Path) -> str:
                return shutil.copyfile(path, entry / digest_path(path)).name

            waiting = {"record": record.to_plain(keep), "tags": _git_tags(self.project)}
            write_json(entry / "record.json", waiting)

    def entries(self) -> list[Path]:
        for leftover in self.folder.glob(f".*{PARTIAL_SUFFIX}"):
            remove(leftover)
        return sorted(self.folder.glob("*/"), key=lambda entry: entry.stat().st_mtime_ns)

    def waiting(self) -> Iterator[tuple[Path, RunRecord, dict[str, str]]]:
        """Yield each entry, oldest first, with its record and the commit that it came from."""
        for entry in self.entries():
            content = read_json(entry / "record.json")
            yield entry, RunRecord.from_plain(content["record"], entry), content["tags"]


@cache
def _git_tags(project: Path) -> dict[str, str]:
    if shutil.which("git") is None:
        return {}
    command = ["git", "describe", "--always", "--abbrev=40", "--exclude=*", "--dirty"]
    described = subprocess.run(command, cwd=project, capture_output=True, text=True, check=False)
    commit, dirty, _ = described.stdout.strip().partition("-dirty")
    if not commit:
        return {}
    return {"mlflow.source.git.commit": commit, "mlflow.source.git.dirty": str(bool(dirty)).lower()}
