"""Hashes of the code that a stage runs, for DVC to depend on.

Chalklab's own code is known, so it counts module by module. What a user's code reads cannot be
known, so all of it counts, with all of Chalklab and every installed library.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from chalklab.files import digest_of, digest_path
from chalklab.pipeline.fingerprints.inputs import data_digest, python_digest
from chalklab.pipeline.fingerprints.libraries import environment_digest, requirements_digest
from chalklab.pipeline.fingerprints.loose_files import generated_files, loose_digest
from chalklab.pipeline.fingerprints.source import package_digest, source_digest
from chalklab.pipeline.project import Project

ENTRY_POINT = ["chalklab.cli.stage", "chalklab.pipeline.warm"]
OWN_MODELS = ("chalklab.", "sklearn.")  # these read no file that a setting does not name


@cache
def stage_digest(project: Project, *names: str) -> str:
    """Hash some of Chalklab's modules or classes, with what they import."""
    return digest_of(source_digest(*ENTRY_POINT, *names), requirements_digest(project))


@cache
def user_code_digest(project: Project) -> str:
    """Hash all that a user's module could import."""
    modules = python_digest(project, _input_test(project))
    return digest_of(modules, package_digest(), environment_digest(project))


def model_digest(project: Project, config: Any) -> str:
    """Hash all that the models in a config depend on, apart from their settings and their rows."""
    values = [value for _, value in _strings(config)]
    digests = [stage_digest(project, *values), named_files_digest(project, values)]
    if _names_user_class(config):
        digests += [user_code_digest(project), data_digest(project), loose_digest(project)]
    return digest_of(digests)


def model_code_digest(project: Project, config: Any) -> str:
    """Hash only the code of the models in a config, which no fit changes, as it may a log."""
    targets = _targets(config)
    digests = [stage_digest(project, *targets), named_files_digest(project, targets)]
    if _names_user_class(config):
        digests += [_modules_digest(project), package_digest(), environment_digest(project)]
    return digest_of(digests)


@cache
def _modules_digest(project: Project) -> str:
    return python_digest(project, lambda path: path.suffix == ".py")


def named_files_digest(project: Project, values: list[str]) -> str:
    """Hash the files that settings name, and the modules of a lecture that holds a named class."""
    found, is_input = {}, _input_test(project)
    for value in values:
        path = project.root / value
        with suppress(OSError, ValueError):  # a setting may be too long for a file's name
            if path.is_file() and is_input(path):
                found[value] = digest_path(path)
        if value.startswith("lectures."):
            found[value] = digest_of([*map(digest_path, sorted(project.lectures.rglob("*.py")))])
    return digest_of(found)


def _input_test(project: Project) -> Callable[[Path], bool]:
    generated = generated_files(project)
    return lambda path: project.is_input(path) and path not in generated


def _names_user_class(config: Any) -> bool:
    return not all(each.startswith(OWN_MODELS) for each in _targets(config))


def _targets(config: Any) -> list[str]:
    return [value for key, value in _strings(config) if key == "_target_"]


def _strings(config: Any, key: Any = None) -> Iterator[tuple[Any, str]]:
    if isinstance(config, dict | list):
        for inner, part in config.items() if isinstance(config, dict) else enumerate(config):
            yield from _strings(part, inner)
    elif isinstance(config, str):
        yield key, config
