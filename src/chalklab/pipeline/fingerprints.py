"""A hash of the code that a stage or a model runs, found by reading its imports.

Lists of modules in dvc.yaml would fall behind the code, and could not name an installed Chalklab.
"""

import ast
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path

from chalklab.files import digest_of, digest_path
from chalklab.models import _MODULE_OF
from chalklab.pipeline.project import PACKAGE, Project

# Their releases can change results, and a project made by `init` may have no lock.
LIBRARIES = ["matplotlib", "numpy", "pandas", "pyarrow", "scikit-learn", "scipy"]
# Files that a module reads as it runs, by their path in the package.
RESOURCES = {
    "chalklab.evaluation.claims": ["evaluation/published.json", "evaluation/lectured.yaml"],
    "chalklab.report.pages": ["report/templates"],
}


def code_digest(project: Project, *names: str) -> str:
    """Hash the environment, and the modules that the named modules or classes import."""
    digests: dict[str, str] = {}
    waiting = [*names]
    while waiting:
        for module in _modules_behind(waiting.pop()):
            if module not in digests and (path := _locate(project, module)):
                digests[module], imported = _read(module, path)
                waiting += imported
    return digest_of(_environment(project), digests)


@cache
def _environment(project: Project) -> str:
    shared = [project.root / "requirements.lock", PACKAGE / "cli" / "__init__.py"]
    return digest_of(
        [digest_path(each) for each in shared if each.exists()], [*map(version, LIBRARIES)]
    )


def _modules_behind(name: str) -> Iterator[str]:
    """Yield each module that importing a dotted name may run."""
    parts = name.replace(":", ".").split(".")
    if parts[:2] == ["chalklab", "models"] and parts[2:] and parts[2] in _MODULE_OF:
        parts[1:] = _MODULE_OF[parts[2]].split(".")
    for length in range(1, len(parts) + 1):
        yield ".".join(parts[:length])


@cache
def _locate(project: Project, module: str) -> Path | None:
    """Find a module of ours or of the project's. Libraries are the lock's business."""
    parts = module.split(".")
    for folder in [PACKAGE.parent] if parts[0] == "chalklab" else project.code_folders:
        for path in (folder.joinpath(*parts, "__init__.py"), Path(f"{folder.joinpath(*parts)}.py")):
            if path.is_file():
                return path
    return None


@cache
def _read(module: str, path: Path) -> tuple[str, list[str]]:
    """Return a module's hash, and the dotted names that it imports anywhere."""
    paths = [path, *(PACKAGE / resource for resource in RESOURCES.get(module, []))]
    package = module.split(".")[: None if path.name == "__init__.py" else -1]
    imported = []
    for node in _statements(ast.parse(path.read_bytes(), path).body):
        if isinstance(node, ast.Import):
            imported += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = package[: len(package) - node.level + 1] if node.level else []
            origin = [*parent, *filter(None, [node.module])]
            imported += [".".join([*origin, alias.name]) for alias in node.names]
    return digest_of([digest_path(each) for each in paths]), imported


def _statements(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Walk statements alone, which is several times quicker than `ast.walk`."""
    for node in block:
        yield node
        for part in ("body", "orelse", "finalbody", "handlers", "cases"):
            yield from _statements(getattr(node, part, []))
