"""Keeping Hydra's compositions between runs: each is slow, and an edit leaves most as they were."""

import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import hydra
import yaml

from chalklab.authored import SafeLoader
from chalklab.errors import ChalklabError
from chalklab.files import digest_of, digest_path, files_below, write_text
from chalklab.forks import map_forked, usable_processes
from chalklab.pipeline.project import Project


def compose_all(project: Project, jobs: Mapping[str, Callable[[], Any]]) -> dict[str, Any]:
    """Return each job's config, from the last run if the files that it read have not changed.

    A job that fails is left out, so that the caller meets the error where it can name the cause.
    """
    path, version = project.cache / "compositions.yaml", _version(project)
    entries = {}
    with suppress(OSError, yaml.YAMLError, KeyError, TypeError):
        stored = yaml.load(path.read_bytes(), SafeLoader)[version]
        now = _digests({file for entry in stored.values() for file in entry["read"]})
        entries = {
            k: e for k, e in stored.items() if k in jobs and e["read"].items() <= now.items()
        }
    if stale := [key for key in jobs if key not in entries]:
        fresh = map_forked(lambda at: _run(jobs[stale[at]]), len(stale), usable_processes())
        entries |= {key: entry for key, entry in zip(stale, fresh, strict=True) if entry}
        dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)  # JSON's keys cannot be numbers
        write_text(path, yaml.dump({version: entries}, None, dumper, sort_keys=False))
    return {key: entry["config"] for key, entry in entries.items()}


def _version(project: Project) -> str:
    """Cover which files conf/ has, since a new one can fill an optional default."""
    files = [str((project.conf / name).resolve()) for name in files_below(project.conf)]
    return digest_of(files, digest_path(Path(__file__).with_name("__init__.py")), hydra.__version__)


def _run(job: Callable[[], Any]) -> dict[str, Any] | None:
    (opened := _opened_files()).clear()
    with suppress(ChalklabError):
        return {"config": job(), "read": _digests({*opened})}
    return None


def _digests(files: set[str]) -> dict[str, str]:
    return {file: digest_path(Path(file)) for file in sorted(files)}


@cache
def _opened_files() -> set[str]:
    """Watch which YAML files are opened. Hydra names its groups' files, but not their includes."""
    opened = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and str(arguments[0]).endswith(".yaml"):
            opened.add(str(arguments[0]))

    sys.addaudithook(note)
    return opened
