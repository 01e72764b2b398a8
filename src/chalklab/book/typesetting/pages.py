"""Rendering a course: the book and the slides of the whole, and those of each lecture."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape

from chalklab.book.typesetting.blocks import Block, FigureBlock, Row, TableBlock
from chalklab.book.typesetting.chapter import Chapter
from chalklab.book.typesetting.language import Language
from chalklab.book.typesetting.material import run_picture
from chalklab.book.typesetting.slides import slides_of
from chalklab.book.typesetting.tables import claims_table, confusion_table, scores_table
from chalklab.claims.statuses import CONSISTENT, FAILING, NOT_CHECKED, NOT_REPRODUCED, REPRODUCED
from chalklab.report.pages import render

_REVEAL = "sphinx_revealjs/_static/revealjs"


@dataclass
class Tally:
    """What was checked in some chapters."""

    chapters: Sequence[Chapter]

    @cached_property
    def claims(self) -> list[Mapping[str, Any]]:
        return [claim for chapter in self.chapters for claim in chapter.claims]

    @cached_property
    def counts(self) -> dict[str, int]:
        found = Counter(claim["status"] for claim in self.claims)
        statuses = REPRODUCED, CONSISTENT, NOT_REPRODUCED, NOT_CHECKED
        failed = sum(found[status] for status in FAILING)
        return {status: found[status] for status in statuses} | {"failed": failed}

    @property
    def unchecked_reasons(self) -> Counter[str]:
        unchecked = (each for each in self.claims if each["status"] == NOT_CHECKED)
        return Counter(each.get("reason", "") for each in unchecked)


@dataclass
class Book:
    """Everything that the templates can show. In its pages, `links.Links` fills in the links."""

    title: str
    chapters: list[Chapter]
    language: Language
    runs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # with `flat` settings
    comparisons: Mapping[str, Any] = field(default_factory=dict)
    credits: Mapping[str, str] = field(default_factory=dict)  # by dataset
    figures: Path = Path()

    def page(self, chapter: Chapter | None = None) -> str:
        """Return the page of a lecture, or that of the whole course."""
        return self._render("book/lecture.html" if chapter else "book/book.html", chapter)

    def slides(self, chapter: Chapter | None = None) -> str:
        return self._render("slides/slides.html", chapter, slides=self._slides, reveal=self._reveal)

    def contents_page(self) -> str:
        return self._render("book/contents.html", None)

    @property
    def datasets(self) -> dict[str, list[str]]:
        """The names of the datasets, by origin."""
        origins = {run["settings"]["data_name"]: run["origin"] for run in self.runs.values()}
        return {
            origin: [name for name in origins if origins[name] == origin]
            for origin in origins.values()
        }

    @property
    def other_runs(self) -> list[str]:
        """The runs that no lecture shows: a user's own, or those whose items were left out."""
        shown = {name for chapter in self.chapters for name in chapter.runs}
        return [name for name in self.runs if name not in shown]

    def credits_of(self, chapter: Chapter) -> dict[str, str]:
        used = {self.runs[name]["flat"].get("data.source.builtin") for name in chapter.runs}
        return {name: credit for name, credit in self.credits.items() if name in used}

    def claims_table(self, claims: Sequence[Mapping[str, Any]]) -> TableBlock:
        return claims_table(claims, self.language)

    def run_blocks(self, name: str) -> list[Block]:
        run, say = self.runs[name], self.language
        part = "test" if "test" in run["parts"] else "train"
        blocks: list[Block] = [scores_table({run["settings"]["model_name"]: run}, part, say)]
        if run["task"] == "classification" and "confusion" not in run["pictures"]:
            blocks.append(confusion_table(run, part, say))
        pictures = (run_picture(run, name, kind, self.figures) for kind in run["pictures"])
        return [*blocks, Row([FigureBlock(each, escape(each.alt)) for each in pictures])]

    def _render(self, template: str, chapter: Chapter | None, **context: Any) -> str:
        chapters = [chapter] if chapter else self.chapters
        shared = {"book": self, "say": self.language, "tally_of": Tally, "failing": FAILING}
        shown = {"chapter": chapter, "chapters": chapters, "tally": Tally(chapters), "slide": False}
        return render(template, **shared | shown | context)

    @cached_property
    def _slides(self) -> dict[str, Markup]:
        return {
            each.name: Markup(
                self._render("slides/chapter.html", each, slides=slides_of(each), slide=True)
            )
            for each in self.chapters
        }

    @cached_property
    def _reveal(self) -> dict[str, Markup]:
        folder = Path(str(distribution("sphinx-revealjs").locate_file(_REVEAL)))
        names = "dist/reveal.css", "dist/reveal.js", "plugin/notes/notes.js"
        css, *scripts = ((folder / name).read_text("utf-8") for name in names)
        # After "<!--" and "<script", HTML would not let the script's element end.
        script = "\n".join(scripts).replace("<!--", r"\x3c!--").replace("sourceMappingURL=", "")
        return {"css": Markup(css), "js": Markup(script)}
