"""Reading back what the evaluate and compare stages wrote."""

from pathlib import Path
from typing import Any

from chalklab.files import read_json
from chalklab.lectures import LECTURES
from chalklab.pipeline.layout import Layout
from chalklab.pipeline.project import Project

RUNS, FINDINGS, FIGURES, METRICS = "runs.json", "findings.json", "figures.tsv", "metrics.json"


def run_results(project: Project) -> dict[str, dict[str, Any]]:
    """Return every run's result by name, in the pipeline's order."""
    chapters = Layout.configured(project).chapters
    return {
        name: result
        for chapter in chapters
        for name, result in read_json(project.results / chapter / RUNS).items()
    }


def findings(project: Project) -> dict[str, dict[str, Any]]:
    """Return the findings of each lecture in the pipeline, by chapter and then by item."""
    chapters = [each for each in Layout.configured(project).chapters if each in LECTURES]
    return {chapter: read_json(project.results / chapter / FINDINGS) for chapter in chapters}


def comparison_folder(project: Project, name: str) -> Path:
    """Where the compare stage writes. DVC owns this folder."""
    return project.results / "comparisons" / name / "report"


def comparison_report(project: Project, name: str) -> Path:
    """The copy of that folder for users, who may keep their own files in it."""
    return project.reports / "comparisons" / name


def comparison_record(project: Project, name: str) -> Path:
    return project.results / "comparisons" / name / "record.json"


def comparison_metrics(project: Project) -> dict[str, Any]:
    names = Layout.configured(project).comparisons
    return {name: read_json(comparison_record(project, name).with_name(METRICS)) for name in names}


def chapter_title(chapter: str) -> str:
    return f"Lecture {chapter}: {LECTURES[chapter][1]}" if chapter in LECTURES else chapter
