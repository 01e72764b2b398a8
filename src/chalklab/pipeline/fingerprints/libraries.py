"""The installed libraries, by version.

The metadata is read as text: `importlib.metadata` would take a fifth of an unchanged `dvc repro`.
"""

import json
import re
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from chalklab.files import digest_of
from chalklab.pipeline.fingerprints.inputs import files_digest, source_files
from chalklab.pipeline.project import Project

REQUIREMENT = re.compile(r"^Requires-Dist: ([\w.-]+)(?!.*\bextra\b)", re.MULTILINE)


@cache
def requirements_digest(project: Project) -> str:
    """Hash the libraries that Chalklab requires, and those that they require."""
    required: set[str] = set()
    waiting = ["chalklab"]
    while waiting:
        if (name := waiting.pop()) in _installed() and name not in required:
            required.add(name)
            waiting += map(_normalised, REQUIREMENT.findall(_text(_installed()[name] / "METADATA")))
    return _digest(project, required or _installed())


@cache
def environment_digest(project: Project) -> str:
    """Hash every installed library."""
    return _digest(project, _installed())


def _digest(project: Project, names: Iterable[str]) -> str:
    """A lock stands for the releases that it pins, so that its optional ones change no hash."""
    lock = _text(project.root / "requirements.lock")
    pinned = {_normalised(each) for each in re.findall(r"^[\w.-]+==[^\s;]+", lock, re.MULTILINE)}
    folders = (_installed()[name] for name in names if name != "chalklab")
    releases = {_normalised(each.stem) + _local_code(each) for each in folders}
    return digest_of(lock, sorted(releases - pinned))


def _local_code(metadata: Path) -> str:
    """Code that was installed from a folder or a repository changes under one version."""
    origin = _text(metadata / "direct_url.json")
    if not origin or _text(metadata / "INSTALLER").strip() == "conda":
        return ""
    if not json.loads(origin).get("dir_info", {}).get("editable"):
        return digest_of(_text(metadata / "RECORD"))  # which has each file's hash
    folder = Path(url2pathname(urlsplit(json.loads(origin)["url"]).path))
    return files_digest(folder, [name for name in source_files(folder) if name.endswith(".py")])


@cache
def _installed() -> dict[str, Path]:
    """Return each library's metadata folder. Of two with one name, Python imports the first."""
    folders = [each for entry in reversed(sys.path) for each in Path(entry).glob("*.*-info")]
    return {_normalised(each.stem.partition("-")[0]): each for each in folders}


def _text(path: Path) -> str:
    return path.read_text("utf-8", errors="replace") if path.is_file() else ""


def _normalised(name: str) -> str:
    return re.sub(r"[-_.=]+", "_", name).lower()
