"""Whole processes on a user's CSV, beside `plain_script`, which neither draws nor tracks.

Each call of ours starts in a fresh copy of a project, so nothing is cached. The two sides hold
out different rows, so their scores agree within sampling error.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.compare import same_scores, scores_in, table_of
from benchmarks.harness import Case
from benchmarks.pipeline import seconds
from benchmarks.plain_protocol import their_candidates
from chalklab.files import read_json

PEER = "a pandas and scikit-learn script"
# Without -P, statistics.py in this folder would hide Python's own module.
SCRIPT = sys.executable, "-P", Path(__file__).with_name("plain_script.py")
CSV = "data/raw/table.csv"
EXPERIMENT = "# @package _global_\ndefaults: [override /data: table, override /model: {}]\n"
PIPELINE = """\
datasets: [table]
comparisons: []
chapters: [mine]
experiments: {mine: {chapter: mine, dataset: table}}
"""


def project_of(rows: int, scratch: Path) -> Path:
    project = scratch / str(rows)
    table_of(rows).round(4).to_csv(scratch / "table.csv", index=False)
    seconds(scratch, "chalklab", "init", project, "--data", "table.csv", "--target", "y")
    with (project / "conf/data/table.yaml").open("a", encoding="utf-8") as settings:
        settings.write("holdout: 0.25\n")
    (project / "conf/pipeline.yaml").write_text(PIPELINE, "utf-8")
    return project


def in_copy(project: Path, *command: str) -> Path:
    copy = Path(tempfile.mkdtemp(dir=project.parent))
    seconds(shutil.copytree(project, copy, dirs_exist_ok=True), *command)
    return copy


def plain(project: Path, *arguments: str) -> Any:
    seconds(project.parent, *SCRIPT, *arguments)
    return read_json(project.parent / "scores.json")


def training(project: Path, model: str, command: str) -> Case:
    rows = int(project.name)

    def run() -> float:
        copy = in_copy(project, "chalklab", "run", "data=table", f"model={model}")
        [result] = copy.glob("outputs/points/*/result.json")
        return read_json(result)["parts"]["train"]["scores"]["accuracy"]

    def repro() -> float:
        (project / "conf/experiment/mine.yaml").write_text(EXPERIMENT.format(model), "utf-8")
        scores = read_json(in_copy(project, "dvc", "repro") / "reports/metrics.json")
        return scores["mine"]["train"]["accuracy"]

    ours, work, extra = {
        "run": (run, "`chalklab run`", "log loss, baseline, plots and MLflow"),
        "train": (repro, "`dvc repro` of one experiment", "DVC, plots, the book and MLflow"),
    }[command]
    return Case(
        f"{work}, {model}, {rows:,} × 30; ours adds {extra}",
        PEER,
        ours,
        lambda: plain(project, command, str(project / CSV), model)["train"],
        lambda a, b: abs(a - b) < 1 / np.sqrt(rows),
    )


def predicting(project: Path, model: str) -> Case:
    """Both sides learn from all the rows here, so their probabilities must be the same."""
    scratch, path = project.parent, str(project / CSV)
    copy = in_copy(project, "chalklab", "run", "data=table", "data.holdout=0", f"model={model}")
    [saved] = copy.glob("outputs/points/*/model.chalk")
    plain(project, "fit", path, model)

    def ours() -> Path:
        seconds(scratch, "chalklab", "predict", saved, path, "--out", "ours.csv")
        return scratch / "ours.csv"

    def theirs() -> Path:
        plain(project, "predict", model, path, "theirs.csv")
        return scratch / "theirs.csv"

    def agree(*files: Path) -> bool:
        a, b = (pd.read_csv(file)["probability_1"] for file in files)
        return np.allclose(a, b, rtol=0, atol=0.01)

    work = f"`chalklab predict`, {model}, {int(project.name):,} × 30"
    return Case(f"{work}; ours works out the file's format", PEER, ours, theirs, agree)


def comparing(project: Path, boosting: bool) -> Case:
    """Outside the project, so that neither side tracks."""
    path, out = str(project / CSV), project.parent / "results"
    command = "chalklab", "compare", path, "--target", "y", "--out", out, "--models"

    def ours() -> dict[str, float]:
        seconds(project.parent, *command, *their_candidates(True, boosting))
        return scores_in(out)

    which = "with" if boosting else "without"
    return Case(
        f"`chalklab compare`, 100,000 × 30, {which} boosting; ours adds guards, tests and a report",
        PEER,
        ours,
        partial(plain, project, "compare", path, "boosting" * boosting),
        same_scores,
        target=2 if boosting else 3,
    )


def cases() -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as scratch:
        small, middling, large = (project_of(n, Path(scratch)) for n in (150, 30_000, 100_000))
        yield predicting(small, "naive_bayes")
        yield predicting(large, "logistic")
        yield predicting(middling, "knn")
        yield comparing(large, boosting=True)
        yield comparing(large, boosting=False)
        yield training(small, "logistic", "run")
        for model in ("naive_bayes", "logistic", "least_squares"):
            yield training(large, model, "run")
        yield training(middling, "knn", "run")
        for project, model in [(small, "logistic"), (large, "logistic"), (middling, "knn")]:
            yield training(project, model, "train")
