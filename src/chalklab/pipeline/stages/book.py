"""Put the results together as reports/index.html."""

from chalklab.evaluation.settings import RunSettings
from chalklab.files import read_json, write_text
from chalklab.lectures import LECTURES
from chalklab.pipeline.project import Project
from chalklab.pipeline.results import comparison_metrics, findings, run_results
from chalklab.report.book import Book


def main(project: Project) -> None:
    lectures = findings(project)
    book = Book(
        titles={chapter: LECTURES[chapter][1] for chapter in lectures},
        findings=lectures,
        runs={
            name: result | {"flat": RunSettings.from_plain(result["settings"]).flat()}
            for name, result in run_results(project).items()
        },
        claims=read_json(project.build / "claims.json"),
        comparisons=comparison_metrics(project),
        figure_folder=project.figures,
    )
    write_text(project.reports / "index.html", book.html())
