"""Which releases stand behind an installed module.

`importlib.metadata.packages_distributions` would take longer than all of an unchanged pipeline.
"""

import re
from functools import cache
from pathlib import Path

SITE_FOLDERS = ("site-packages", "dist-packages")


@cache
def releases_behind(path: Path) -> frozenset[str]:
    """Name the release of a top-level module or package, and the releases that it requires.

    Code that was installed from a folder or a repository has none: it changes under one version.
    """
    if path.parent.name not in SITE_FOLDERS:
        return frozenset()
    installed = _installed(path.parent)
    namesake = installed.get(_normalised(path.stem))
    waiting = [namesake] if namesake else [e for e in installed.values() if path.name in _tops(e)]
    if any((each / "direct_url.json").exists() for each in waiting):
        return frozenset()
    found = set()
    while waiting:
        if (release := waiting.pop()) not in found:
            found.add(release)
            waiting += [installed[name] for name in _requirements(release) if name in installed]
    return frozenset(_normalised(each.stem) for each in found)


@cache
def _installed(site: Path) -> dict[str, Path]:
    return {_normalised(each.name.partition("-")[0]): each for each in site.glob("*.dist-info")}


@cache
def _tops(release: Path) -> set[str]:
    """Return the files and folders that a release put at the top of its site folder."""
    if (listed := release / "top_level.txt").exists():
        return {name + end for name in listed.read_text("utf-8").split() for end in ("", ".py")}
    return set(re.findall(r"\n([^/,]+)", "\n" + _text(release / "RECORD")))


@cache
def _requirements(release: Path) -> list[str]:
    """Leave out those with a condition, which differ between platforms."""
    names = re.findall(r"\nRequires-Dist: ([\w.-]+)[^;\n]*(?=\n)", _text(release / "METADATA"))
    return [*map(_normalised, names)]


def _text(path: Path) -> str:
    return path.read_text("utf-8", errors="replace") if path.exists() else ""


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "_", name).lower()
