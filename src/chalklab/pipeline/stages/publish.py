"""Add to MLflow the finished results that it lacks, then sum up the run."""

from typing import Any

from chalklab.pipeline.exports import export_reports
from chalklab.pipeline.layout import Layout
from chalklab.pipeline.project import Project
from chalklab.pipeline.records import record_of
from chalklab.pipeline.results import chapter_title, comparison_record, run_results
from chalklab.tracking.publishing import publish
from chalklab.tracking.record import RunRecord


def main(project: Project) -> None:
    export_reports(project)  # of the stages that DVC took from its cache or a remote
    records = [_record(project, name, result) for name, result in run_results(project).items()]
    for name in Layout.configured(project).comparisons:
        records.append(RunRecord.load(comparison_record(project, name), project.root))
    publish(records, project.workspace.root)
    where = "The book is reports/index.html. Its slides are reports/slides.html.\n"
    where += "The site to publish, with a page and slides for each lecture, is reports/site/."
    print((project.build / "claims.txt").read_text("utf-8") + where)
    for name in Layout.configured(project).comparisons:
        print(f"The comparison of {name} is reports/comparisons/{name}/report.html.")


def _record(project: Project, name: str, result: dict[str, Any]) -> RunRecord:
    models = project.models(result["chapter"], result["settings"]["experiment"])
    pictures = {
        f"{kind}.png": project.figures / "runs" / f"{name}.{kind}.png"
        for kind in result["pictures"]
    }
    experiment = chapter_title(project, result["chapter"])
    return record_of(result, experiment, name, models / f"{name}.chalk", pictures)
