"""Put the lectures and the results together as reports/index.html and reports/slides.html."""

from chalklab.book.typesetting.chapter import read_chapter
from chalklab.book.typesetting.material import Material
from chalklab.book.typesetting.pages import Book
from chalklab.evaluation.settings import RunSettings
from chalklab.files import read_json, write_text
from chalklab.pipeline.layout import Layout
from chalklab.pipeline.lectures import builtins, lecture_of
from chalklab.pipeline.project import Project
from chalklab.pipeline.results import FINDINGS, comparison_metrics, run_results


def main(project: Project) -> None:
    book = read_book(project)
    write_text(project.reports / "index.html", book.html())
    write_text(project.reports / "slides.html", book.slides_html())


def read_book(project: Project) -> Book:
    layout = Layout.configured(project)
    runs = {
        name: result | {"flat": RunSettings.from_plain(result["settings"]).flat()}
        for name, result in run_results(project).items()
    }
    verdicts = read_json(project.build / "claims.json")
    materials = [
        Material(
            folder,
            findings=read_json(project.results / name / FINDINGS),
            results=runs,
            claims={each["id"]: each for each in verdicts[name]},
            figures=project.figures,
        )
        for name in layout.chapters
        if (folder := lecture_of(project, name))
    ]
    chapters = [read_chapter(each) for each in materials]
    used = {run["flat"].get("data.source.builtin") for run in runs.values()}
    credits = {name: each.credit for name, each in builtins(project).items() if each.credit}
    return Book(
        title=layout.title or (chapters[0].title.striptags() if chapters else "Results"),
        chapters=chapters,
        claims=[claim for each in materials for claim in each.claims.values()],
        runs=runs,
        comparisons=comparison_metrics(project),
        credits={name: credit for name, credit in credits.items() if name in used},
        figures=project.figures,
    )
