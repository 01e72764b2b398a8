"""Runs that wait on disk until MLflow has them.

Each is a folder with its own copy of its files, so it outlasts a server that is down, a later run
that replaces those files, and a move of the project.
"""

import shutil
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
from chalklab.tracking.record import KeyedRun, RunRecord


@dataclass(frozen=True)
class Outbox:
    """Use it only while holding the project's publishing lock."""

    folder: Path
    project: Path

    def add(self, run: KeyedRun) -> None:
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

    def drain(self, first: Container[str]) -> Iterator[tuple[KeyedRun, dict[str, str]]]:
        """Yield each run with its commit's tags, and delete it once the next is asked for.

        The keys in `first` lead, so that an old run that MLflow refuses holds up no new one.
        """
        for entry in sorted(self.entries(), key=lambda entry: entry.name not in first):
            content = read_json(entry / "record.json")
            yield RunRecord.from_plain(content["record"], entry).keyed(), content["tags"]
            discard(entry)

    @cached_property
    def _git_tags(self) -> dict[str, str]:
        import pygit2

        try:
            repository = pygit2.Repository(self.project)
            commit, changes = repository.head.target, repository.status(untracked_files="no")
        except pygit2.GitError:  # there is no repository, or no commit
            return {}
        return {
            "mlflow.source.git.commit": str(commit),
            "mlflow.source.git.dirty": "true" if changes else "false",
        }
