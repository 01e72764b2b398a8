"""Writing records through MLflow's client. Every step can be repeated after an interruption."""

import getpass
import json
import logging
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import (
    Dataset,
    DatasetInput,
    Experiment,
    LoggedModel,
    LoggedModelOutput,
    Metric,
    Param,
    Run,
)
from mlflow.exceptions import MlflowException
from tqdm import tqdm

from chalklab.files import digest_of, plain
from chalklab.tracking import model_folder
from chalklab.tracking.local_store import KEY_TAG, OURS_TAG, has_files
from chalklab.tracking.record import BEST_TAG, KeyedRun, RunRecord

PARENT_TAG, NAME_TAG, SOURCE_TAG = "mlflow.parentRunId", "mlflow.runName", "mlflow.source.name"
LONGEST_NAME, LONGEST_VALUE = 250, 5000  # within MLflow's limits
# MLflow sorts by name, so `baseline.` would lead. A run's main scores are repeated in this section.
GLANCE = "at a glance/"
EXPERIMENT_TAGS = {
    OURS_TAG: "true",
    "mlflow.experimentKind": "custom_model_development",
    "mlflow.note.content": "Choose “Model training” (top left) to see the runs.",
}

logging.getLogger("mlflow").setLevel(logging.CRITICAL)  # `publish` reports failures, in one line


@dataclass
class Writer:
    """`artifacts` is the folder for new experiments. `is_local` is for a project's store."""

    client: MlflowClient
    artifacts: Path | None = None
    is_local: bool = False
    experiments: dict[str, Experiment] = field(default_factory=dict)
    _environment: dict[str, str] = field(default_factory=model_folder.environment_files)

    def write(self, keyed: KeyedRun, tags: dict[str, str]) -> int:
        """Write what is missing of a run and its children, and return how many runs that was."""
        name = keyed.record.experiment[:LONGEST_NAME]
        if name not in self.experiments:
            self.experiments[name] = self._experiment(name)
        author = {SOURCE_TAG: "chalklab", "mlflow.user": _user()}
        return self._write(self.experiments[name].experiment_id, keyed, tags | author)

    def _write(self, experiment_id: str, keyed: KeyedRun, tags: dict[str, str]) -> int:
        record, found = keyed.record, self._find(experiment_id, keyed.key)
        own_tags = tags | _tags(record) | {KEY_TAG: keyed.key}
        run = found or self.client.create_run(experiment_id, tags=own_tags)
        if PARENT_TAG in tags and run.data.tags.get(PARENT_TAG) != tags[PARENT_TAG]:
            # Its parent was deleted, and has been published again.
            self.client.set_tag(run.info.run_id, PARENT_TAG, tags[PARENT_TAG])
        is_open = run.info.status == "RUNNING"
        # A server's paths are on another disk.
        is_missing = is_open or (self.is_local and not has_files(run.info.artifact_uri))
        if is_missing:
            self._log(run, record, resumed=found is not None)
        nested = tags | {PARENT_TAG: run.info.run_id}
        children = _with_progress(keyed.children[::-1])  # MLflow lists the newest first
        added = sum(self._write(experiment_id, each, nested) for each in children)
        if is_open:  # last, so that a run that has ended has all its parts and all its children
            self.client.set_terminated(run.info.run_id, "FAILED" if record.failed else "FINISHED")
        return added + is_missing

    def _experiment(self, wanted: str) -> Experiment:
        """Find or make an experiment. A deleted one keeps its name, so `name (2)` succeeds it."""
        name, numbers = wanted, count(2)
        while found := self.client.get_experiment_by_name(name):
            if found.lifecycle_stage == "active":
                return found
            name = f"{wanted} ({next(numbers)})"
        folder = (self.artifacts / digest_of(name)[:12]).as_uri() if self.artifacts else None
        try:
            self.client.create_experiment(name, folder, EXPERIMENT_TAGS)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # or a teammate has just made it
                raise
        made = self.client.get_experiment_by_name(name)
        assert made is not None
        return made

    def _find(self, experiment_id: str, key: str) -> Run | None:
        runs = self.client.search_runs([experiment_id], f"tags.`{KEY_TAG}` = '{key}'")
        return runs[0] if runs else None

    def _log(self, run: Run, record: RunRecord, resumed: bool) -> None:
        run_id = run.info.run_id
        params = {name: _text(value) for name, value in record.params.items()}
        model_id = self._log_model(run, record, params, resumed) if record.model else None
        self.client.log_batch(
            run_id,
            # With the run's own start as their time, MLflow drops metrics that come a second time.
            metrics=_metrics(record, run.info.start_time, model_id),
            params=[Param(*param) for param in params.items()],
        )
        if "data.digest" in record.tags:
            self.client.log_inputs(run_id, [DatasetInput(_dataset(record))])
        with TemporaryDirectory() as folder:
            for name, path in record.artifacts.items():
                (copy := Path(folder, name)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
            self.client.log_artifacts(run_id, folder)

    def _log_model(self, run: Run, record: RunRecord, params: dict[str, str], resumed: bool) -> str:
        assert record.model is not None
        run_id = run.info.run_id
        begun = self._models(run) if resumed else []
        params = {name: text for name, text in params.items() if name.split(".")[0] == "model"}
        model = next(iter(begun), None) or self.client.create_logged_model(
            run.info.experiment_id, model_folder.NAME, run_id, _model_tags(_tags(record)), params
        )
        with TemporaryDirectory() as folder:
            model_folder.write_model(record.model, Path(folder), run_id, model.model_id)
            for name, text in self._environment.items():
                Path(folder, name).write_text(text, "utf-8")
            self.client.log_model_artifacts(model.model_id, folder)
        self.client.finalize_logged_model(model.model_id, "READY")
        outputs = self.client.get_run(run_id).outputs if begun else None
        if not (outputs and outputs.model_outputs):
            self.client.log_outputs(run_id, [LoggedModelOutput(model.model_id, 0)])
        return str(model.model_id)

    def _models(self, run: Run) -> list[LoggedModel]:
        ours = f"source_run_id = '{run.info.run_id}' AND name = '{model_folder.NAME}'"
        return list(self.client.search_logged_models([run.info.experiment_id], ours))


def _with_progress(runs: list[KeyedRun]) -> Iterable[KeyedRun]:
    return runs and tqdm(runs, "Publishing", unit="run", leave=False, delay=2, disable=None)


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return ""


def _tags(record: RunRecord) -> dict[str, str]:
    tags = {name: value[:LONGEST_VALUE] for name, value in record.tags.items()}
    return tags | {NAME_TAG: record.name[:LONGEST_NAME]}


def _model_tags(of_run: dict[str, str]) -> dict[str, str]:
    """All models share a name, so the Models page tells them apart by its Logged from column."""
    if of_run.get(BEST_TAG) == "true":
        return {SOURCE_TAG: f"{of_run[NAME_TAG]} (best)", BEST_TAG: "true"}
    return {SOURCE_TAG: of_run[NAME_TAG]}


def _metrics(record: RunRecord, time: int, model_id: str | None) -> list[Metric]:
    """List the run's own scores, which are also its model's, then the others and its curves."""
    scores = {name: float(value) for name, value in record.metrics.items() if value is not None}
    parts = {name: name.partition(".")[0] for name in scores}
    main = next((part for part in ("validation", "test", "train") if part in parts.values()), None)
    own = {name: scores[name] for name in scores if parts[name] != "baseline"}
    others = {GLANCE + name: own[name] for name in own if parts[name] == main}
    others |= {name: scores[name] for name in scores if name not in own}
    curves = [
        Metric(name, float(value), time, step)
        for name, curve in record.curves.items()
        for step, value in curve
        if value is not None
    ]
    return [
        *(Metric(name, value, time, 0, model_id=model_id) for name, value in own.items()),
        *(Metric(name, value, time, 0) for name, value in others.items()),
        *curves,
    ]


def _dataset(record: RunRecord) -> Dataset:
    name = record.tags.get("data.name", record.experiment)[:LONGEST_NAME]
    origin = record.tags.get("data.origin")
    if origin == "stand-in":  # tags are hidden in the table of runs
        name += " (stand-in)"
    source = json.dumps({"tags": {"origin": origin}})
    return Dataset(name, record.tags["data.digest"][:8], "code", source)


def _text(value: Any) -> str:
    value = plain(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text[:LONGEST_VALUE]
