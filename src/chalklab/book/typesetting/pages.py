"""The book and its slides: every chapter, with the claims and any runs that no lecture shows."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape

from chalklab.book.typesetting.blocks import Block, FigureBlock, Row, to_html
from chalklab.book.typesetting.chapter import Chapter
from chalklab.book.typesetting.material import run_picture
from chalklab.book.typesetting.tables import claims_table, confusion_table, scores_table
from chalklab.claims.statuses import NOT_CHECKED, STATUSES
from chalklab.report.pages import render


@dataclass
class Book:
    """Everything that the templates can show."""

    title: str
    chapters: list[Chapter]
    claims: list[dict[str, Any]]  # the verdicts
    runs: Mapping[str, Mapping[str, Any]]  # each run's result, with its `flat` settings
    comparisons: Mapping[str, Any]
    credits: Mapping[str, str]  # by dataset
    figures: Path

    def html(self) -> str:
        return render("book/book.html", book=self)

    def slides_html(self) -> str:
        """The browser cuts each section into slides, since only it can measure text."""
        return render("slides/slides.html", book=self)

    @property
    def claims_table(self) -> Markup:
        return to_html([claims_table(self.claims)])

    @property
    def has_errata(self) -> bool:
        return any(chapter.errata for chapter in self.chapters)

    @property
    def tally(self) -> dict[str, int]:
        counts = Counter(claim["status"] for claim in self.claims)
        return {status: counts[status] for status in STATUSES}

    @property
    def unchecked_reasons(self) -> Counter[str]:
        return Counter(each["reason"] for each in self.claims if each["status"] == NOT_CHECKED)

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

    def run_html(self, name: str) -> Markup:
        run = self.runs[name]
        part = "test" if "test" in run["parts"] else "train"
        blocks: list[Block] = [scores_table({run["settings"]["model_name"]: run}, part)]
        if run["task"] == "classification" and "confusion" not in run["pictures"]:
            blocks.append(confusion_table(run, part))
        pictures = (run_picture(run, name, kind, self.figures) for kind in run["pictures"])
        return to_html([*blocks, Row([FigureBlock(each, escape(each.alt)) for each in pictures])])
