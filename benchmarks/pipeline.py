"""The pipeline and the command line on the embedded data, in the unit U.

U is the time that Python takes to import the libraries, which a conventional pipeline pays in
every stage.
"""

import itertools
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

IMPORTS = "import numpy, pandas, sklearn.linear_model, mlflow, matplotlib.pyplot, hydra"
SWEEP = "experiment=outlier_knn model.k=range(1,26) model.p=1,2,3,inf"
EXAMPLE = Path(__file__).parents[1] / "docs" / "example"
REPEATS = 3


def seconds(folder: Path, *command: str | Path) -> float:
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_TRACKING_URI": "",
    }
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def write_course(folder: Path, notebooks: int = 14) -> None:
    """Write notebooks of 60 cells and 400 kB, beside 2 MB of data, as in a real course."""
    folder.mkdir()
    for number in range(10):
        (folder / f"table{number}.csv").write_text("x,y\n" + f"{number}.5,1.5\n" * 25_000)
    for number in range(notebooks):
        cells: list[dict[str, object]] = []
        for step in range(30):
            prose = f"## Step {step}\n\nThe square of $x_{{{step}}}$.\n\n<!-- {'.' * 13_000} -->"
            output = {"output_type": "stream", "name": "stdout", "text": f"{step**2}\n"}
            code = {"cell_type": "code", "source": f"print({step}**2)", "outputs": [output]}
            cells += [{"cell_type": "markdown", "source": prose}, code]
        notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
        (folder / f"week{number}.ipynb").write_text(json.dumps(notebook))


def table() -> tuple[list[str], list[list[str]]]:
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        numbers = itertools.count()
        project = root

        def in_new_project(*command: str) -> float:
            nonlocal project
            project = root / f"project{next(numbers)}"
            seconds(root, "chalklab", "init", project)
            return seconds(project, *command)

        def without_labs() -> float:
            seconds(root, "chalklab", "init", folder := root / f"project{next(numbers)}")
            layout = folder / "conf/pipeline.yaml"
            layout.write_text(re.sub(r" *- lab-.*\n", "", layout.read_text("utf-8")), "utf-8")
            return seconds(folder, "dvc", "repro")

        def after_changing(setting: str, values: list[str]) -> Callable[[], float]:
            changes = itertools.pairwise(values)

            def change() -> float:
                old, new = (f"{setting}: {value}" for value in next(changes))
                text = (project / "params.yaml").read_text("utf-8")
                assert old in text
                (project / "params.yaml").write_text(text.replace(old, new, 1), "utf-8")
                return seconds(project, "dvc", "repro")

            return change

        def after_writing() -> float:
            with (project / "lectures/B/lecture.md").open("a", encoding="utf-8") as prose:
                prose.write("\nOne more sentence.\n")
            return seconds(project, "dvc", "repro")

        def unchanged_course() -> float:
            if not (root / "course").exists():
                write_course(root / "notes")
                seconds(root, "chalklab", "init", "course", "--from", "notes")
                seconds(root / "course", "dvc", "repro")
            return seconds(root / "course", "dvc", "repro")

        compare = "compare", EXAMPLE / "seedlings.csv", "--target", "Outcome", "--out", "results"
        predict = "predict", "results", EXAMPLE / "new_trays.csv"
        actions: list[tuple[str, float | None, Callable[[], float]]] = [
            (
                "Cold `dvc repro`: four lectures, four labs, the book, the site and MLflow",
                9,
                lambda: in_new_project("dvc", "repro"),
            ),
            ("The same without the labs", None, without_labs),
            ("`dvc repro` with nothing changed", 0.7, lambda: seconds(project, "dvc", "repro")),
            (
                "`dvc repro` after changing k of `classification_knn`",
                3,
                after_changing("k", ["3", "4", "5", "6"]),
            ),
            (
                "`dvc repro` after changing the batch size of `iris_sgd`",
                3,
                after_changing("batch_size", ["10", "11", "12", "13"]),
            ),
            ("`dvc repro` after changing a lecture's prose", 1.5, after_writing),
            ("`dvc repro` of fourteen notebooks, with nothing changed", 1, unchanged_course),
            (
                "Cold `dvc repro` with `CHALKLAB_WARM=0`, as on macOS and Windows",
                20,
                lambda: in_new_project("env", "CHALKLAB_WARM=0", "dvc", "repro"),
            ),
            (
                "A 100-point k-NN sweep, with plots and MLflow",
                4.5,
                lambda: in_new_project("chalklab", "run", "-m", *SWEEP.split()),
            ),
            ("`chalklab --help`", 0.1, lambda: seconds(root, "chalklab", "--help")),
            (
                "`chalklab compare` on 200 rows, all candidates, with its report",
                1.5,
                lambda: seconds(Path(tempfile.mkdtemp(dir=root)), "chalklab", *compare),
            ),
            (
                "`chalklab predict` on 4 rows",
                0.5,
                lambda: seconds(next(root.glob("*/results")).parent, "chalklab", *predict),
            ),
        ]
        rows = []
        for name, target, action in actions:
            # A shared machine's speed drifts, so the unit is measured beside each action.
            pairs = [
                (seconds(root, sys.executable, "-c", IMPORTS), action()) for _ in range(REPEATS)
            ]
            unit, taken = map(median, zip(*pairs, strict=True))
            verdict = (
                "" if target is None else f"{target:g} U" + " **missed**" * (taken > target * unit)
            )
            rows.append([name, f"{taken:.2f} s", f"{taken / unit:.2f} U", verdict])
    return ["Action", "Time", "In U", "Target"], rows
