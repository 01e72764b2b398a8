"""A chapter's trained runs, each loaded only if something needs it."""

from copy import deepcopy
from dataclasses import asdict
from functools import cache
from typing import Any

from chalklab.book.item import LeftOut
from chalklab.claims.published import Published
from chalklab.data.dataset import Dataset
from chalklab.errors import ChalklabError, suggestion
from chalklab.evaluation.run import Run
from chalklab.evaluation.settings import RunSettings
from chalklab.files import plain
from chalklab.pipeline.config_files import load_settings
from chalklab.pipeline.project import Project


class TrainedRuns:
    def __init__(self, project: Project, chapter: str, experiments: list[str]) -> None:
        self.settings: dict[str, RunSettings] = {}
        self.data_digests: dict[str, str] = {}
        for experiment in experiments:
            trained = load_settings(project.models(chapter, experiment) / "trained.yaml")
            for settings in map(RunSettings.from_plain, trained["runs"]):
                self.settings[settings.name] = settings
                self.data_digests[settings.name] = trained["data_digest"]
        self.results: dict[str, Any] = {}  # the stage fills this in
        self._project, self._chapter = project, chapter
        self._published = Published.of(project.lectures / chapter)
        self._dataset = cache(lambda name: Dataset.load(project.dataset(name)))
        self._runs: dict[tuple[str, bool], Run] = {}

    def run(self, name: str, *, lectured: bool = False) -> Run:
        """Return a run. With `lectured`, one whose settings were changed is fitted again."""
        if name not in self.settings:
            if name in self._published.settings:
                raise LeftOut(f"the run {name} is not in this chapter of the pipeline")
            hint = suggestion(name, [*self.settings]) if self.settings else ""
            raise ChalklabError(f"This chapter of conf/pipeline.yaml has no run {name}. {hint}")
        settings = self.settings[name]
        refit = lectured and bool(self._published.changed_setting(name, settings.flat()))
        if (name, refit) not in self._runs:
            saved = self._project.models(self._chapter, settings.experiment) / f"{name}.chalk"
            settings = _as_lectured(settings, self._published.settings[name]) if refit else settings
            dataset = self._dataset(settings.data_name)
            self._runs[name, refit] = Run.fit(settings, dataset, None if refit else saved)
        return self._runs[name, refit]

    def result(self, run: Run) -> Any:
        name = run.settings.name
        return self.results[name] if run.settings is self.settings[name] else plain(run.result())


def _as_lectured(settings: RunSettings, lectured: dict[str, Any]) -> RunSettings:
    """Return a run's settings with the lecture's in their place."""
    now, changed = settings.flat(), deepcopy(asdict(settings))
    if lectured.get("model._target_", now["model._target_"]) != now["model._target_"]:
        changed["model"] = {}  # the other model's settings mean nothing to this one
    for key, value in _builtin_types(lectured).items():
        section, _, name = key.partition(".")
        if key in ("data", "model") or name.startswith("source."):
            if now.get(key) != value:
                raise LeftOut(f"it needs {key} of {settings.name} to be {value}")
        elif name:
            changed[section][name] = value
        else:
            changed[key] = value
    return RunSettings.from_plain(changed)


def _builtin_types(value: Any) -> Any:
    """Drop the line numbers and printed digits that claims.yaml was read with."""
    if isinstance(value, dict):
        return {key: _builtin_types(each) for key, each in value.items()}
    if isinstance(value, list):
        return [*map(_builtin_types, value)]
    return float(value) if isinstance(value, float) else value
