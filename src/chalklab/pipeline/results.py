"""Reading back what the evaluate and compare stages wrote."""

import re
from pathlib import Path
from typing import Any

from chalklab.files import read_json
from chalklab.pipeline.layout import Layout
from chalklab.pipeline.project import Project

RUNS, FINDINGS, FIGURES, METRICS = "runs.json", "findings.json", "figures.tsv", "metrics.json"
COMPUTED = "computed.json"  # what a lecture gave for its claims
OUTPUTS = "outputs.json"  # of a notebook's code cells
RECORD = "record.json"  # a run for MLflow
MISMATCHES = "mismatches.json"  # between a textbook implementation and the library
PLACEHOLDER = ".keep"  # DVC warns of a dependency that is an empty folder


def run_results(project: Project) -> dict[str, dict[str, Any]]:
    """Return every run's result by name, in the pipeline's order."""
    chapters = Layout.configured(project).chapters
    return {
        name: result
        for chapter in chapters
        for name, result in read_json(project.results / chapter / RUNS).items()
    }


def textbook_mismatches(project: Project) -> list[str]:
    files = (project.results / name / MISMATCHES for name in Layout.configured(project).chapters)
    return [mismatch for file in files if file.exists() for mismatch in read_json(file)]


def comparison_folder(project: Project, name: str) -> Path:
    """Where the compare stage writes. DVC owns this folder."""
    return project.results / "comparisons" / name / "report"


def comparison_report(project: Project, name: str) -> Path:
    """The copy of that folder for users, who may keep their own files in it."""
    return project.reports / "comparisons" / name


def comparison_record(project: Project, name: str) -> Path:
    return project.results / "comparisons" / name / RECORD


def comparison_metrics(project: Project) -> dict[str, Any]:
    names = Layout.configured(project).comparisons
    return {name: read_json(comparison_record(project, name).with_name(METRICS)) for name in names}


def chapter_title(project: Project, chapter: str) -> str:
    """Return the name of a chapter's MLflow experiment."""
    path = project.lectures / chapter / "lecture.md"
    text = path.read_text("utf-8-sig", errors="replace") if path.exists() else ""
    title = re.search(r"^# +(.+?)(?: *\{.*\})? *$", text, re.MULTILINE)
    return f"Lecture {chapter}: {title[1]}" if title else chapter
