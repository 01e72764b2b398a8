"""A hash of the code that a stage or a model runs, found by following its imports.

Lists of modules in dvc.yaml would fall behind the code, and could not name an installed Chalklab.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import all_suffixes
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from chalklab.authored import PACKAGE as LECTURE
from chalklab.errors import ChalklabError
from chalklab.files import digest_of, digest_path
from chalklab.pipeline.fingerprints.imports import Module, read_module
from chalklab.pipeline.fingerprints.libraries import SITE_FOLDERS, releases_behind
from chalklab.pipeline.project import PACKAGE, Project

# What every stage and point starts from. pandas uses Arrow without requiring it.
ALWAYS = ["chalklab.cli.stage", "chalklab.pipeline.warm", "pyarrow"]
DOTTED = re.compile(r".+[.:]\w+")  # as an import path is, and a file's name
# Files that a module reads as it runs, by their path in the package.
RESOURCES = {
    "chalklab.report.pages": ["report/templates"],
}


def code_digest(project: Project, *names: str) -> str:
    """Hash the lock, and all that the named modules or classes may import.

    Chalklab's and the user's modules count by their text, and libraries by their version. A file
    counts if it is among the names, or a module of the user's names it. Other names add nothing.
    """
    digests = _named_files(project, names, [project.root])
    seen: set[str] = set()
    waiting = [name.replace(":", ".") for name in [*ALWAYS, *names]]
    while waiting:
        if (name := waiting.pop()) not in seen:
            seen.add(name)
            try:
                own, leads_to = _follow(project, name)
            except SyntaxError as error:
                raise ChalklabError(f"{error.filename}, line {error.lineno}: {error.msg}") from None
            digests |= own
            waiting += leads_to
    lock = project.root / "requirements.lock"
    return digest_of(digests, lock.exists() and digest_path(lock))


def names_in(config: Any) -> list[str]:
    """Return each string in a model's config that may name a class or a file."""
    if isinstance(config, dict | list):
        parts = config.values() if isinstance(config, dict) else config
        return [name for part in parts for name in names_in(part)]
    return [config] if isinstance(config, str) and DOTTED.fullmatch(config) else []


def folder_digest(project: Project, folder: Path, entries: Iterable[Path]) -> str:
    """Hash some modules of a lecture's folder, those beside them that they import, and the rest.

    They are not on Python's path, so they go by their files. `authored.running` imports them.
    """
    digests: dict[str, str] = {}
    outside: set[str] = set()
    waiting, beside = list(entries), {each.name for each in folder.glob("*.py")}
    while waiting:
        path = waiting.pop()
        parts = path.relative_to(folder).with_suffix("").parts
        if not path.is_file() or "/".join(parts) in digests:
            continue
        digests["/".join(parts)] = digest_path(path)
        own_name = ".".join([LECTURE, *parts]).removesuffix(".__init__")
        with suppress(SyntaxError):  # the stage that runs it says where
            for name in _imported_by(project, Module(own_name, path)):
                steps = name.removeprefix(f"{LECTURE}.").split(".")
                if (folder / steps[0]).is_dir() or f"{steps[0]}.py" in beside:
                    for end in range(len(steps)):
                        place = "/".join(steps[: end + 1])
                        waiting += [folder / f"{place}.py", folder / place / "__init__.py"]
                if not name.startswith(LECTURE):
                    outside.add(name)
    return digest_of(digests, code_digest(project, *outside))


@cache
def _follow(project: Project, name: str) -> tuple[dict[str, str], list[str]]:
    """Return the hash of what a dotted name stands for, and the names that it leads to."""
    parent, _, last = name.rpartition(".")
    if releases := _releases(project, name.partition(".")[0]):
        return dict.fromkeys(releases, ""), []
    if module := _module(project, name):
        paths = [module.path, *(PACKAGE / each for each in RESOURCES.get(name, []))]
        digest = digest_of([digest_path(each) for each in paths])
        strings = [] if _is_ours(name) else module.strings
        files = _named_files(project, strings, [project.root, module.path.parent])
        return {name: digest_of(digest, files)}, [parent, *_imported_by(project, module)]
    package = _module(project, parent)
    lazy = package.lazy_names if package and _is_ours(parent) else {}
    return {}, [parent, *(f"chalklab.{home}" for key, home in lazy.items() if last in (key, "*"))]


def _named_files(project: Project, names: Iterable[str], folders: list[Path]) -> dict[str, str]:
    """Hash the files that a model may open, leaving out what the pipeline itself writes."""
    written = project.build, project.reports, project.outputs
    digests = {}
    for name in filter(DOTTED.fullmatch, names):
        paths = [at / name for at in folders if not any(map((at / name).is_relative_to, written))]
        if found := [digest_path(path) for path in paths if _is_file(path)]:
            digests[name] = digest_of(found)
    return digests


def _is_file(path: Path) -> bool:
    with suppress(OSError):  # any sentence may come here, and be too long for a name
        return path.is_file()
    return False


def _imported_by(project: Project, module: Module) -> Iterator[str]:
    for name, variable, held in module.imports:
        yield name
        if name.endswith(".*") and not _is_ours(name):  # its `__all__` may name submodules
            yield from _modules_from(project, name.removesuffix("*"))
        if _is_ours(held) and (package := _module(project, held)) and package.package == held:
            for chain in module.attributes(variable):
                yield from (held + chain, f"{held}{chain}.*")
    if module.name == "chalklab.cli":  # it picks one command, which the caller names
        return
    for start, is_whole in module.dynamic_imports:
        if is_whole:
            yield start
        elif not _is_ours(module.name):  # ours compute only the names of targets and lazy names
            yield from _modules_from(project, start)
            if not start and module.package:
                yield from _modules_from(project, f"{module.package}.")


def _modules_from(project: Project, start: str) -> Iterator[str]:
    """Yield every module that a computed name could be, given how the name starts."""
    package, dot, first = start.rpartition(".")
    if package and _releases(project, package.partition(".")[0]):
        yield package
        return
    folders = _places(project, package) if package else _users_folders(project)
    for path in [
        each for folder in folders if folder.is_dir() for each in folder.glob(f"{first}*")
    ]:
        name = package + dot + path.name.partition(".")[0]
        if path.stem.isidentifier() and path.stem != "__init__" and name != "chalklab":
            with suppress(SyntaxError):  # an unfinished script nearby should stop nothing
                if (module := _module(project, name)) and module.imports is not None:
                    yield name
                if path.is_dir() and (module or package):
                    yield from _modules_from(project, f"{name}.")


def _users_folders(project: Project) -> set[Path]:
    python = (sys.prefix, sys.base_prefix)
    folders = [Path(each).absolute() for each in sys.path if not each.startswith(python)]
    return {*project.code_folders, *(each for each in folders if each.name not in SITE_FOLDERS)}


def _is_ours(name: str) -> bool:
    return name.partition(".")[0] == "chalklab"


@cache
def _releases(project: Project, top: str) -> frozenset[str]:
    places = [] if _is_ours(top) else _places(project, top)
    return frozenset().union(*map(releases_behind, places))


@cache
def _module(project: Project, name: str) -> Module | None:
    for place in _places(project, name):
        if (path := place / "__init__.py" if place.is_dir() else place).is_file():
            return read_module(name, path)
    return None


@cache
def _places(project: Project, name: str) -> list[Path]:
    """Return a module's file, or a package's folders, as Python would find them."""
    parent, _, last = name.rpartition(".")
    if name == "chalklab":
        return [PACKAGE]
    if not last.isidentifier() or name in sys.stdlib_module_names or name == "__main__":
        return []
    if not parent and (spec := find_spec(name)):  # which knows of editable installations
        places = spec.submodule_search_locations or filter(None, [spec.origin])
        return [*map(Path, places)]
    folders = _places(project, parent) if parent else project.code_folders
    entries = [(folder, _entries(folder)) for folder in folders]
    files = [
        at / (last + end) for at, has in entries for end in all_suffixes() if last + end in has
    ]
    packages = [at / last for at, has in entries if last in has and (at / last).is_dir()]
    return [each for each in packages if (each / "__init__.py").exists()] or files[:1] or packages


@cache
def _entries(folder: Path) -> set[str]:
    return {each.name for each in folder.iterdir()} if folder.is_dir() else set()
