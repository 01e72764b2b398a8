"""Writing records through MLflow's client. Every step can be repeated after an interruption."""

import json
import logging
import os
import platform
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, Metric, Param, Run

from chalklab.files import digest_of
from chalklab.tracking.local_store import KEY_TAG, OURS_TAG, LocalStore
from chalklab.tracking.record import RunRecord

FAMILY_TAG = "chalklab.family"  # the key of a run's top ancestor
LONGEST_NAME, LONGEST_VALUE = 250, 5000  # within MLflow's limits
PAGE = 1000
MODEL = {
    "artifact_path": "model",
    "flavors": {
        "python_function": {
            "loader_module": "chalklab.runs.pyfunc",
            "data": "model.chalk",
            "python_version": platform.python_version(),
        }
    },
}
EXPERIMENT_TAGS = {
    OURS_TAG: "true",
    "mlflow.experimentKind": "custom_model_development",
    "mlflow.note.content": "Choose “Model training” (top left) to see the runs.",
}

logging.getLogger("mlflow").setLevel(logging.CRITICAL)  # `publish` reports failures, in one line


@dataclass
class Writer:
    client: MlflowClient
    store: LocalStore | None = None
    _experiments: dict[str, str] = field(default_factory=dict)

    def write(self, key: str, record: RunRecord, tags: dict[str, str]) -> int:
        """Write what is missing of a run and its children, and return how many runs that was."""
        experiment = self._experiment(record.experiment[:LONGEST_NAME])
        present = self._family(experiment, key)

        def write_tree(key: str, record: RunRecord, tags: dict[str, str]) -> int:
            run = present.get(key)
            if run is not None and self._is_whole(run):
                return 0
            if run is None:
                own = {name: value[:LONGEST_VALUE] for name, value in record.tags.items()}
                if record.model:  # fills the Models column
                    own["mlflow.log-model.history"] = json.dumps([MODEL])
                run = self.client.create_run(
                    experiment,
                    run_name=record.name[:LONGEST_NAME],
                    tags=tags | own | {KEY_TAG: key},
                )
            self._log(run, record)
            nested = tags | {"mlflow.parentRunId": run.info.run_id}
            added = sum(
                write_tree(digest_of(key, position), child, nested)
                for position, child in enumerate(record.children)
            )
            # Last, so that a run that has ended has all its parts and all its children.
            self.client.set_terminated(run.info.run_id, "FAILED" if record.failed else "FINISHED")
            return added + 1

        author = {"mlflow.source.name": "chalklab", "mlflow.user": os.environ.get("USER", "")}
        return write_tree(key, record, tags | author | {FAMILY_TAG: key})

    def _is_whole(self, run: Run) -> bool:
        has_files = self.store is None or self.store.holds(run.info.artifact_uri)
        return run.info.status != "RUNNING" and has_files

    def _experiment(self, name: str) -> str:
        if name not in self._experiments:
            found = self.client.get_experiment_by_name(name)
            if found is None:
                folder = (
                    (self.store.artifacts / digest_of(name)[:12]).as_uri() if self.store else None
                )
                self._experiments[name] = self.client.create_experiment(
                    name, folder, EXPERIMENT_TAGS
                )
            else:
                if found.lifecycle_stage == "deleted":
                    self.client.restore_experiment(found.experiment_id)
                self._experiments[name] = found.experiment_id
        return self._experiments[name]

    def _family(self, experiment: str, key: str) -> dict[str, Run]:
        runs: dict[str, Run] = {}
        wanted, token = f"tags.`{FAMILY_TAG}` = '{key}'", None
        while True:
            page = self.client.search_runs([experiment], wanted, max_results=PAGE, page_token=token)
            runs |= {run.data.tags[KEY_TAG]: run for run in page}
            if not (token := page.token):
                return runs

    def _log(self, run: Run, record: RunRecord) -> None:
        # With the run's own start as their time, MLflow drops metrics that come a second time.
        run_id, time = run.info.run_id, run.info.start_time
        points = [(name, 0, value) for name, value in record.metrics.items()]
        points += [(name, *point) for name, curve in record.curves.items() for point in curve]
        self.client.log_batch(
            run_id,
            metrics=[
                Metric(n, float(value), time, step)
                for n, step, value in points
                if value is not None
            ],
            params=[Param(name, _text(value)) for name, value in record.params.items()],
        )
        if "data.digest" in record.tags:
            name = record.tags.get("data.name", record.experiment)[:LONGEST_NAME]
            origin = record.tags.get("data.origin")
            name += " (stand-in)" * (origin == "stand-in")  # tags are hidden in the table of runs
            source = json.dumps({"tags": {"origin": origin}})
            dataset = Dataset(name, record.tags["data.digest"][:8], "code", source)
            self.client.log_inputs(run_id, [DatasetInput(dataset)])
        with tempfile.TemporaryDirectory() as scratch:
            _gather_files(record, Path(scratch))
            self.client.log_artifacts(run_id, scratch)


def _gather_files(record: RunRecord, folder: Path) -> None:
    for name, path in record.artifacts.items():
        shutil.copyfile(path, folder / name)
    if record.model:
        (folder / "model").mkdir()
        shutil.copyfile(record.model, folder / "model" / "model.chalk")
        if target := record.params.get("model._target_"):
            (folder / "model" / "class.txt").write_text(target, "utf-8")
        (folder / "model" / "MLmodel").write_text(yaml.safe_dump(MODEL), "utf-8")


def _text(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text[:LONGEST_VALUE]
