"""The points of a sweep: their settings, their data and where their results are kept."""

import itertools
import math
import re
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser

from chalklab.data.dataset import Dataset
from chalklab.data.sources import Source
from chalklab.errors import ChalklabError, SettingError
from chalklab.evaluation.guards import make_problem
from chalklab.evaluation.metrics import METRICS
from chalklab.evaluation.settings import (
    DataSettings,
    ProblemSettings,
    RunSettings,
    ValidationSettings,
)
from chalklab.figures.theme import Theme
from chalklab.files import digest_of, digest_path, read_json
from chalklab.pipeline.composition import NO_EXPERIMENT, Composer, read_theme
from chalklab.pipeline.config_files import REMOVED
from chalklab.pipeline.datasets import load_source
from chalklab.pipeline.fingerprints import model_code_digest, model_digest, stage_digest
from chalklab.pipeline.fingerprints.inputs import data_digest
from chalklab.pipeline.lectures import builtin_of, datasets_digest
from chalklab.pipeline.project import Project

MAX_POINTS = 10_000
RESULT, MODEL, VALIDATION = "result.json", "model.chalk", "validation.npy"
PICTURE = "picture.json"  # the description of its first picture


@dataclass(eq=False)
class Point:
    """One combination of overrides. Its folder appears, whole, once it has been computed."""

    overrides: dict[str, Any]
    varied: dict[str, Any]
    settings: RunSettings | None = None
    validation: ValidationSettings | None = None
    data: Path | None = None
    folder: Path | None = None
    error: str = ""

    @property
    def label(self) -> str:
        return as_overrides(self.varied)

    @property
    def done(self) -> bool:
        return self.folder is not None and self.folder.is_dir()

    def file(self, name: str) -> Path:
        assert self.folder is not None
        return self.folder / name

    @cached_property
    def result(self) -> dict[str, Any]:
        return dict(read_json(self.file(RESULT)))


def as_overrides(overrides: dict[str, Any]) -> str:
    """Return overrides as they are typed."""
    return " ".join(f"{key}={value}" for key, value in overrides.items())


def experiment_names(points: list[Point]) -> list[str]:
    """Return the points' experiments or, for those that have none, their datasets."""
    runs = [point.settings for point in points if point.settings]
    names = [run.data_name if run.experiment == NO_EXPERIMENT else run.experiment for run in runs]
    return list(dict.fromkeys(names))


def parse_axes(arguments: list[str], parser: OverridesParser) -> dict[str, list[Any]]:
    """Return the values that each key takes. A later argument replaces an earlier one."""
    axes: dict[str, list[Any]] = {}
    arguments = [_with_listed_ranges(each, parser) for each in arguments]
    for override in parser.parse_overrides(arguments):
        key = override.key_or_group
        if override.is_delete():
            axes[key] = [REMOVED]
            continue
        if override.is_interval_sweep():
            raise ChalklabError(f"{override.input_line}: give values, as in {key}=1,2,3.")
        if not override.is_sweep_override():
            axes[key] = [override.value()]
            continue
        texts = dict.fromkeys(itertools.islice(override.sweep_string_iterator(), MAX_POINTS + 1))
        _check_count(len(texts))
        axes[key] = [parser.parse_overrides([f"x={text}"])[0].value() for text in texts]
    _check_count(math.prod(map(len, axes.values())))
    return axes


def _with_listed_ranges(argument: str, parser: OverridesParser) -> str:
    """Hydra sorts a range by swapping its ends, which gives other values. A list it sorts well."""

    def listed(call: re.Match[str]) -> str:
        [values] = parse_axes([f"x={call[0]}"], parser).values()
        return f"choice({','.join(map(repr, values))})"

    is_sorted = re.match(r"[^='\"]*=[^'\"]*\bsort\s*\(", argument)
    return re.sub(r"\brange\s*\([^()]*\)", listed, argument) if is_sorted else argument


def _check_count(points: int) -> None:
    if not 0 < points <= MAX_POINTS:
        raise ChalklabError(f"A sweep must have from 1 to {MAX_POINTS:,} points.")


def composed_points(composer: Composer, axes: dict[str, list[Any]]) -> list[Point]:
    """Return every combination of the axes, with its checked settings or else its error."""
    points = []
    for values in itertools.product(*axes.values()):
        overrides = dict(zip(axes, values, strict=True))
        point = Point(overrides, {key: overrides[key] for key in axes if len(axes[key]) > 1})
        try:
            point.settings, point.validation = composer.settings(overrides)
        except ChalklabError as error:
            point.error = str(error)
        points.append(point)
    return points


def plan_points(composer: Composer, axes: dict[str, list[Any]]) -> list[Point]:
    """Check every point's settings, then prepare the data of those that can run."""
    points, theme = composed_points(composer, axes), read_theme(composer.project)
    prepared: dict[str, tuple[Path, str]] = {}
    for point in points:
        try:
            _locate(composer.project, point, theme, prepared)
        except ChalklabError as error:
            point.error = str(error)
    if all(point.error for point in points):
        raise ChalklabError(points[0].error)
    questions = {
        (point.data, metric, repr(point.settings.data)): point.settings.data
        for point in points
        if point.data and point.settings and point.validation
        if (metric := point.validation.metric) and METRICS[metric].needs == "costs"
    }
    for (path, metric, _), data in questions.items():
        check_metric(metric, data, path)
    return points


def check_metric(metric: str, data: DataSettings, path: Path) -> None:
    """Refuse a metric of two classes for any other target, before a point is fitted."""
    asked = ProblemSettings(data.target, metric=metric, **data.for_guards)
    try:
        make_problem(Dataset.load(path), asked, data=replace(data, guards=False))
    except ChalklabError as error:  # a point reports any other fault in its own terms
        if isinstance(error, SettingError) and error.key == "metric":
            raise SettingError("validation.metric", error.problem) from None


def code_of(project: Project, settings: RunSettings) -> str:
    worker = stage_digest(project, "chalklab.pipeline.sweeps.worker")
    return digest_of(worker, model_code_digest(project, settings.model))


def _locate(
    project: Project, point: Point, theme: Theme, prepared: dict[str, tuple[Path, str]]
) -> None:
    """Name a point's folder by all that decides its result, so that nothing stale is found."""
    if (settings := point.settings) is None or point.validation is None:
        return
    wanted = settings.data.source, settings.data.target, settings.seed
    if repr(wanted) not in prepared:  # most points share their data
        path = _prepared(project, *wanted)
        prepared[repr(wanted)] = path, digest_path(path)
    point.data, data = prepared[repr(wanted)]
    code = code_of(project, settings), model_digest(project, settings.model)
    key = digest_of(asdict(settings), point.validation.folds, data, code, vars(theme))
    point.folder = project.outputs / "points" / key[:16]


def _prepared(project: Project, source: Source, target: str | None, seed: int) -> Path:
    builtin = builtin_of(project, source.builtin)
    raw = builtin.location(project.raw) if builtin else project.raw / str(source.path)
    content = seed if raw is None else raw.exists() and digest_path(raw)
    reader = stage_digest(project, load_source.__module__)
    code = reader, builtin and [datasets_digest(project, builtin.folder), data_digest(project)]
    key = digest_of(asdict(source), target, content, code)
    path = project.outputs / "data" / f"{key[:16]}.parquet"
    if not path.exists():
        load_source(project, source, target, seed).save(path)
    return path
