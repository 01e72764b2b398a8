"""Put the lectures and the results together as the book, the slides and the site."""

import os
from functools import partial
from pathlib import Path

from chalklab.book.typesetting.chapter import Chapter
from chalklab.book.typesetting.language import Language
from chalklab.book.typesetting.markdown_lecture import read_markdown_lecture
from chalklab.book.typesetting.material import Material
from chalklab.book.typesetting.notebook_lecture import read_notebook_lecture
from chalklab.book.typesetting.pages import Book
from chalklab.book.typesetting.site import write_site
from chalklab.evaluation.settings import RunSettings
from chalklab.files import read_json, replacing, write_json, write_text
from chalklab.pipeline.exports import export_site
from chalklab.pipeline.layout import Layout, lecture_name
from chalklab.pipeline.lectures import builtins, is_notebook, lecture_of
from chalklab.pipeline.notebook_lectures import executed_notebook
from chalklab.pipeline.project import TEMPLATE, Project
from chalklab.pipeline.results import FINDINGS, comparison_folder, comparison_metrics, run_results
from chalklab.report.markdown import FormulaCache, formula_cache


def main(project: Project) -> None:
    book = read_book(project)
    with replacing(project.site) as site:
        whole = write_site(book, site, lecture_name, partial(_project_file, project))
    export_site(project)
    write_text(project.reports / "index.html", whole.book)
    write_text(project.reports / "slides.html", whole.slides)
    links = {"dead": whole.links.dead, "absent": whole.links.to_absent_lectures}
    write_json(project.build / "links.json", links)


def read_book(project: Project) -> Book:
    layout = Layout.configured(project)
    runs = {
        name: result | {"flat": RunSettings.from_plain(result["settings"]).flat()}
        for name, result in run_results(project).items()
    }
    verdicts = read_json(project.build / "claims.json")
    folders = (home / "conf" / "language" for home in (TEMPLATE, project.root))
    language = Language.read(layout.language, *folders)

    def read(folder: Path, cache: FormulaCache) -> Chapter:
        results, claims = project.results / folder.name, verdicts[folder.name]
        if is_notebook(project, folder.name):
            notebook, files = executed_notebook(project, folder.name), [results / "files", folder]
            return read_notebook_lecture(notebook, files, claims, language, cache, results / "site")
        by_id = {each["id"]: each for each in claims}
        material = Material(folder, read_json(results / FINDINGS), runs, by_id, project.figures)
        return read_markdown_lecture(material, language, cache)

    lectures = filter(None, (lecture_of(project, name) for name in layout.chapters))
    with formula_cache(project.build / "formulas.json") as cache:
        chapters = [read(folder, cache) for folder in lectures]
    used = {run["flat"].get("data.source.builtin") for run in runs.values()}
    credits = {name: each.credit for name, each in builtins(project).items() if each.credit}
    return Book(
        title=layout.title or (chapters[0].title if chapters else language("results").unescape()),
        chapters=chapters,
        language=language,
        runs=runs,
        comparisons=comparison_metrics(project),
        credits={name: credit for name, credit in credits.items() if name in used},
        figures=project.figures,
    )


def _project_file(project: Project, name: str) -> Path | None:
    """Find a file of the project by its path from a lecture's folder, or from reports/."""
    top, _, rest = name.partition("/")
    comparison, _, file = rest.partition("/")
    built = {  # these reach reports/ only after this stage
        "figures": project.figures / rest,
        "scores": project.scores / rest,
        "comparisons": comparison_folder(project, comparison) / file,
    }
    for path in (project.lectures / "any" / name, built.get(top, project.reports / name)):
        path = Path(os.path.normpath(path))
        if path.is_relative_to(project.root) and path.is_file() and not Path(name).anchor:
            return path
    return None
