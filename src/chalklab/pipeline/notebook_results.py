"""Run a lecture's notebook, and keep its outputs for the check, the book and MLflow."""

import base64
import os
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from chalklab.claims.statuses import CELL_STATUSES
from chalklab.files import write_bytes, write_json, write_text
from chalklab.notebooks.reading import Notebook, code_cells
from chalklab.notebooks.rerunning import rerun
from chalklab.notebooks.runner import Runner
from chalklab.notebooks.runs import with_outputs
from chalklab.pipeline.exercises import hand_out_exercises, textbook_mismatches
from chalklab.pipeline.notebook_lectures import judged, lecture_notebook
from chalklab.pipeline.notebook_parameters import changed_parameters, parameters_of
from chalklab.pipeline.project import PROJECT_VARIABLE, Project
from chalklab.pipeline.results import FIGURES, FINDINGS, MISMATCHES, OUTPUTS, RECORD, RUNS
from chalklab.tracking.record import RunRecord

IMAGE_SUFFIXES = {"image/png": "png", "image/jpeg": "jpg", "image/svg+xml": "svg"}
# So that a figure, shown or saved, has the same bytes for every user and on every day.
STEADY_FIGURES = {
    "MATPLOTLIBRC": str(Path(__file__).with_name("notebook.mplstyle")),
    "SOURCE_DATE_EPOCH": "946684800",  # in 2000, since a zip file can hold no date before 1980
}


def write_results(project: Project, name: str, config: dict[str, Any], folder: Path) -> None:
    # Without the prose, so that no result can depend on it.
    notebook = lecture_notebook(project, name)
    notebook |= {"cells": code_cells(notebook)}
    changed = changed_parameters(name, notebook, config["parameters"])
    os.environ.update(STEADY_FIGURES | {PROJECT_VARIABLE: str(project.root)})
    # In this environment, whatever kernel it names, since these are the libraries that DVC watches.
    with Runner(sys.executable, config["cell_timeout"], one_thread=True) as runner:
        runs = rerun(
            notebook,
            project.lectures / name,
            runner,
            seed=config["seed"],
            parameters=changed,
            keep=folder / "files",
        )
    outputs = {"parameters": changed, "runs": runs}
    write_json(folder / OUTPUTS, outputs, indent=None)
    for file in (RUNS, FINDINGS):
        write_json(folder / file, {})
    write_text(folder / FIGURES, "")
    write_json(folder / MISMATCHES, list(textbook_mismatches(project, project.lectures / name)))
    hand_out_exercises(project, project.lectures / name, folder / "site")

    claims = [
        {"code_cell": each["cell"], "status": each["status"], "differences": each["differences"]}
        for each in judged(notebook, outputs)
    ]
    write_json(folder / "claims.json", claims)
    figures = dict(_figures(with_outputs(notebook, runs[0])))
    for file, content in figures.items():
        write_bytes(folder / file, content)
    counts = Counter(each["status"] for each in claims)
    parameters = parameters_of(notebook) | changed
    RunRecord(
        f"Lecture {name}",
        name,
        params={"seed": config["seed"]} | {f"parameters.{k}": v for k, v in parameters.items()},
        metrics={f"claims.{each.replace(' ', '_')}": counts[each] for each in CELL_STATUSES},
        artifacts={file: folder / file for file in ["claims.json", *figures]},
    ).save(folder / RECORD, folder)
    print(f"{name}: ran {len(notebook['cells'])} code cells.")


def _figures(executed: Notebook) -> Iterator[tuple[str, bytes]]:
    for position, cell in enumerate(executed["cells"], start=1):
        for number, output in enumerate(cell["outputs"], start=1):
            data = output.get("data", {})
            if kind := next((kind for kind in IMAGE_SUFFIXES if kind in data), None):
                suffix = IMAGE_SUFFIXES[kind]
                content = data[kind].encode() if suffix == "svg" else base64.b64decode(data[kind])
                yield f"code-cell-{position:03}-{number}.{suffix}", content
