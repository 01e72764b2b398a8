"""Put the lectures and the results together as reports/index.html and reports/slides.html.

A chapter is typeset again only if something that it shows has changed.
"""

import json
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from chalklab.book.typesetting.chapter import Chapter, read_chapter
from chalklab.book.typesetting.material import Material, run_picture
from chalklab.book.typesetting.pages import Book
from chalklab.evaluation.settings import RunSettings
from chalklab.files import digest_of, digest_path, read_json, write_text
from chalklab.forks import map_forked, usable_processes
from chalklab.pipeline.layout import Layout
from chalklab.pipeline.lectures import builtins, files_of, lecture_of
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
    chapters = _chapters(project, materials)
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
        cache=project.cache,
    )


def _chapters(project: Project, materials: list[Material]) -> list[Chapter]:
    found = {each.folder.name: _cached(project, each) for each in materials}
    stale = [each for each in materials if found[each.folder.name] is None]
    typeset = map_forked(lambda at: _typeset(project, stale[at]), len(stale), usable_processes())
    found |= {each.name: each for each in typeset}
    return [each for each in found.values() if each]


def _cached(project: Project, material: Material) -> Chapter | None:
    with suppress(OSError, ValueError, KeyError):
        entry = read_json(_cache(project, material))
        if entry["key"] == _key(project, material, entry["chapter"]["runs"]):
            return Chapter.from_plain(entry["chapter"])
    return None


def _typeset(project: Project, material: Material) -> Chapter:
    chapter = read_chapter(material)
    entry = {"key": _key(project, material, chapter.runs), "chapter": asdict(chapter)}
    write_text(_cache(project, material), json.dumps(entry))
    return chapter


def _cache(project: Project, material: Material) -> Path:
    return project.cache / "book" / f"{material.folder.name}.json"


def _key(project: Project, material: Material, runs: list[str]) -> str:
    """Hash all that a chapter is made from, given the runs that it shows."""
    folder, results = material.folder, material.results
    pictures = [
        *sorted((project.figures / folder.name).glob("*")),
        *(
            run_picture(results[run], run, kind, project.figures).path
            for run in runs
            for kind in results[run]["pictures"]
        ),
    ]
    return digest_of(
        digest_path(project.code / "typeset"),
        {name: digest_path(folder / name) for name in files_of(folder)},
        {path.name: digest_path(path) for path in pictures},
        # As text, since the order of a table's columns counts.
        json.dumps([material.findings, material.claims, [results[run] for run in runs]]),
        list(results),
    )
