"""Add to MLflow the finished results that it lacks, sum up, and fail if a claim did."""

from typing import Any

from chalklab.claims.statuses import FAILING
from chalklab.errors import ChalklabError
from chalklab.files import read_json
from chalklab.pipeline.exports import export_reports
from chalklab.pipeline.layout import Layout
from chalklab.pipeline.lectures import is_notebook
from chalklab.pipeline.project import Project
from chalklab.pipeline.records import record_of
from chalklab.pipeline.results import (
    RECORD,
    chapter_title,
    comparison_record,
    run_results,
    textbook_mismatches,
)
from chalklab.tracking.publishing import publish
from chalklab.tracking.record import RunRecord


def main(project: Project) -> None:
    export_reports(project)  # of the stages that DVC took from its cache or a remote
    layout = Layout.configured(project)
    records = [_record(project, name, result) for name, result in run_results(project).items()]
    for folder in [project.results / n for n in layout.chapters if is_notebook(project, n)]:
        records.append(RunRecord.load(folder / RECORD, folder))
    for name in layout.comparisons:
        records.append(RunRecord.load(comparison_record(project, name), project.root))
    publish(records, project.workspace.root)

    lectures = read_json(project.build / "claims.json")
    print((project.build / "claims.txt").read_text("utf-8"), end="")
    if lectures:
        print("The book is reports/index.html, and its slides are reports/slides.html.")
        print("The site to publish is reports/site/.")
    elif layout.experiments:
        print("The results are in reports/index.html.")
    for name in layout.comparisons:
        print(f"The comparison of {name} is reports/comparisons/{name}/report.html.")
    links = read_json(project.build / "links.json")
    for line in [*links["absent"], *(f"FAILED {each}" for each in links["dead"])]:
        print(line)
    failed = sum(each["status"] in FAILING for verdicts in lectures.values() for each in verdicts)
    if failed := failed + len(textbook_mismatches(project)) + len(links["dead"]):
        raise ChalklabError(f"{failed} check{'s' * (failed > 1)} failed. All else was built.")


def _record(project: Project, name: str, result: dict[str, Any]) -> RunRecord:
    models = project.models(result["chapter"], result["settings"]["experiment"])
    pictures = {
        f"{kind}.png": project.figures / "runs" / f"{name}.{kind}.png"
        for kind in result["pictures"]
    }
    experiment = chapter_title(project, result["chapter"])
    return record_of(result, experiment, name, models / f"{name}.chalk", pictures)
