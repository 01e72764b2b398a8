"""Turning parsed command-line options into the objects that the commands take."""

import pkgutil
from dataclasses import fields
from pathlib import Path
from typing import Any, TypeVar

from chalklab.errors import ChalklabError, SettingError, suggestion
from chalklab.pipeline.project import Project

Settings = TypeVar("Settings")


def from_options(kind: type[Settings], options: dict[str, Any]) -> Settings:
    """Make a dataclass from the options that are named like its fields."""
    names = [each.name for each in fields(kind)]  # type: ignore[arg-type]
    return kind(**{name: options[name] for name in names if name in options})


def model_path(model: str) -> Path:
    """Return the file given, a comparison's best model, or the pipeline's model by name."""
    if Path(model).is_dir():
        return Path(model, "models", "best.chalk")
    project = Project.around(Path.cwd())
    if Path(model).exists() or project is None or model.endswith(".chalk"):
        return Path(model)
    trained = {path.stem: path for path in sorted(project.build.glob("models/*/*/*.chalk"))}
    compared = sorted(project.reports.glob("comparisons/*/models/best.chalk"))
    built = sorted(project.results.glob("comparisons/*/report/models/best.chalk"))
    trained = {path.parents[2].name: path for path in built} | trained  # `dvc checkout` sets these
    trained = {path.parents[1].name: path for path in compared} | trained
    if model not in trained:
        hint = suggestion(model, list(trained)) if trained else "Run `dvc repro` first."
        raise ChalklabError(f"There is no file or trained run called {model!r}. {hint}")
    return trained[model]


def trusted_classes(names: list[str]) -> list[type]:
    if names:
        (Project.around(Path.cwd()) or Project(Path.cwd())).allow_imports()
    try:
        return [pkgutil.resolve_name(name) for name in names]
    except (ImportError, AttributeError, ValueError) as error:
        raise SettingError("trust", f"names a class that cannot be imported: {error}") from None
