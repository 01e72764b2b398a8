"""Runs that wait on disk until MLflow has them.

Each is a folder with its own copy of its files, so it outlasts a server that is down, a later run
that replaces those files, and a move of the project.
"""

import shutil
import subprocess
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from chalklab.files import (
    PARTIAL_SUFFIX,
    digest_path,
    discard,
    read_json,
    remove,
    replacing,
    write_json,
)
from chalklab.tracking.record import Keyed, RunRecord


@dataclass(frozen=True)
class Outbox:
    """Use it only while holding the project's publishing lock."""

    folder: Path
    project: Path

    def add(self, run: Keyed) -> None:
        if (self.folder / run.key).exists():
            return
        with replacing(self.folder / run.key) as entry:
            entry.mkdir()

            def keep(path: Path) -> str:
                return shutil.copyfile(path, entry / digest_path(path)).name

            waiting = {"record": run.record.to_plain(keep), "tags": self._git_tags}
            write_json(entry / "record.json", waiting)

    def entries(self) -> list[Path]:
        for leftover in self.folder.glob(f".*{PARTIAL_SUFFIX}"):
            remove(leftover)
        return sorted(self.folder.glob("*/"), key=lambda entry: entry.stat().st_mtime_ns)

    def drain(self, first: Container[str]) -> Iterator[tuple[Keyed, dict[str, str]]]:
        """Yield each run with its commit's tags, and delete it once the next is asked for.

        The keys in `first` lead, so that an old run that MLflow refuses holds up no new one.
        """
        for entry in sorted(self.entries(), key=lambda entry: entry.name not in first):
            content = read_json(entry / "record.json")
            yield RunRecord.from_plain(content["record"], entry).keyed(), content["tags"]
            discard(entry)

    @cached_property
    def _git_tags(self) -> dict[str, str]:
        if shutil.which("git") is None:
            return {}
        command = ["git", "describe", "--always", "--abbrev=40", "--exclude=*", "--dirty"]
        described = subprocess.run(
            command, cwd=self.project, capture_output=True, text=True, check=False
        )
        commit, dirty, _ = described.stdout.strip().partition("-dirty")
        if not commit:
            return {}
        return {
            "mlflow.source.git.commit": commit,
            "mlflow.source.git.dirty": str(bool(dirty)).lower(),
        }
