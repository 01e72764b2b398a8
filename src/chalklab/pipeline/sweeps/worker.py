"""What a launcher's job does. It writes files alone, and never talks to MLflow."""

import errno
import json
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig

from chalklab.data.dataset import Dataset
from chalklab.errors import ChalklabError, one_line
from chalklab.evaluation.estimators import defaults_of
from chalklab.evaluation.run import ModelError, Run, blaming
from chalklab.evaluation.settings import RunSettings
from chalklab.figures.drawing import draw
from chalklab.figures.runs import pictures_of
from chalklab.figures.theme import Theme
from chalklab.files import digest_path, replacing, write_json, write_text
from chalklab.pipeline.config_files import load_settings
from chalklab.pipeline.project import Project
from chalklab.pipeline.sweeps.points import MODEL, PICTURE, RESULT, VALIDATION, code_of
from chalklab.pipeline.sweeps.validation_rows import save_rows, validation_scores

PLAN = "plan.yaml"
MAX_IN_TITLE = 6
DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def work(config: Any) -> OSError | None:
    """The task that Hydra's launchers run."""
    return run_job(Path(HydraConfig.get().sweep.dir), config.job)


def run_job(scratch: Path, job: int) -> OSError | None:
    """Compute a job's part of the plan. A point that fails leaves a note of why.

    A full disk, which would fail every other point too, ends the job and is returned.
    """
    plan = load_settings(scratch / PLAN)
    project, theme = Project(Path(plan["project"])), Theme(**plan["theme"])
    project.allow_imports()
    for task in plan["jobs"][job]:
        folder = Path(task["folder"])
        try:
            # Another sweep or process may have got there first.
            if not folder.is_dir() and not failure_note(scratch, folder).exists():
                settings = RunSettings.from_plain(task["settings"])
                if code_of(project, settings) != task["code"]:
                    raise ChalklabError("The code changed while the job waited.")
                _compute(settings, task["folds"], Path(task["data"]), folder, theme)
        except Exception as error:  # a user's own class can raise anything
            if isinstance(error, OSError) and error.errno in DISK_FULL:
                return error
            blamed = error.__cause__ if isinstance(error, ModelError) else None
            write_text(failure_note(scratch, folder), one_line(blamed or error))
    return None


def failure_note(scratch: Path, folder: Path) -> Path:
    return scratch / f"{folder.name}.failed"


def _compute(
    settings: RunSettings, folds: int | None, data: Path, folder: Path, theme: Theme
) -> None:
    run = Run.fit(settings, Dataset.load(data))
    validation = run.cross_validate(folds)
    result: dict[str, Any] = run.result() | {"data_digest": digest_path(data)}
    result["parts"]["validation"] = validation_scores(validation)
    with blaming(settings.name):
        pictures = pictures_of(run, result, _title(settings))
    with replacing(folder, first_wins=True) as partial:
        partial.mkdir()
        result["notes"] += filter(None, [run.save(partial / MODEL, validation)])
        save_rows(validation, partial / VALIDATION)
        for kind, figure in pictures.items():
            (partial / f"{kind}.png").write_bytes(draw(figure, "png", theme))
        first = json.dumps(next(iter(pictures.values())).to_plain(), default=lambda a: a.tolist())
        (partial / PICTURE).write_text(first, "utf-8")
        write_json(partial / RESULT, result)


def _title(settings: RunSettings) -> str:
    """Name a model's changed and numeric settings, since MLflow shows pictures unlabelled."""
    defaults = defaults_of(settings.model["_target_"])
    changed, numeric = [], []
    for key, value in settings.model.items():
        if key in defaults and isinstance(value, str | int | float):
            if value != defaults[key]:
                changed.append(f"{key}={value}")
            elif type(value) in (int, float):
                numeric.append(f"{key}={value}")
    return " ".join([settings.model_name, *(changed + numeric)[:MAX_IN_TITLE]])
