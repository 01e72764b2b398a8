"""A lecture of either kind, once it has been read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import unescape
from typing import Any

from markupsafe import Markup

from chalklab.book.typesetting.blocks import Block, Heading, HtmlOutput, Prose, Skip, walk
from chalklab.book.typesetting.lecture_files import LectureFiles
from chalklab.book.typesetting.student_copy import StudentCopy
from chalklab.spelling import folded, unique_name


@dataclass
class Section:
    """What stands under one heading. A lecture's opening is a section of level 1."""

    id: str
    level: int
    label: str = ""  # such as A3.2, or an erratum's number
    title: Markup = field(default_factory=Markup)
    blocks: list[Block] = field(default_factory=list)
    erratum: bool = False
    stand_in: list[str] = field(default_factory=list)  # the datasets that are stand-ins
    left_out: str = ""  # why it has no blocks under the current settings
    # Its heading starts a slide, unless a notebook's marks make that "-", "notes" or "skip".
    slide_type: str = "slide"

    @property
    def unlinked_title(self) -> Markup:
        """The title as it can stand inside a link."""
        return Markup(re.sub(r"</?a\b[^>]*>", "", str(self.title)))


@dataclass
class Chapter:
    files: LectureFiles
    sections: list[Section]
    claims: list[Mapping[str, Any]] = field(default_factory=list)  # the verdicts
    source: str = ""  # what the lecture rebuilds
    runs: list[str] = field(default_factory=list)  # those that it shows
    prose_as_notes: bool = False
    student_copy: StudentCopy | None = None  # of a notebook

    @property
    def name(self) -> str:
        return self.files.folder.name

    @property
    def opening(self) -> Section:
        return self.sections[0]

    @property
    def id(self) -> str:
        return self.opening.id

    @property
    def title(self) -> str:
        return plain_text(self.opening.title)

    @property
    def errata(self) -> list[Section]:
        found = (each for each in self.sections if each.erratum)
        return sorted(found, key=lambda each: int(each.label))

    def add_references(self, title: Markup, works: Markup) -> None:
        if works:
            anchor = f"{self.name}--references"
            self.sections.append(Section(anchor, 2, "", title, [Skip([Prose(works)])]))

    def name_anchors(self) -> None:
        """Give each heading an anchor, and keep the author's own apart from other lectures'."""
        taken = {folded(section.id) for section in self.sections}
        for section in self.sections:
            section.id = section.id or self._new_anchor(section.title, taken)
            section.title = self._with_prefix(section.title)
            for block in walk(section.blocks):
                if isinstance(block, Heading):
                    block.id = self._new_anchor(block.html, taken)
                if isinstance(block, Heading | Prose | HtmlOutput):
                    block.html = self._with_prefix(block.html)

    def _new_anchor(self, title: Markup, taken: set[str]) -> str:
        words = re.findall(r"\w+", plain_text(title)) or ["section"]
        return unique_name("-".join([self.name, *words]), taken)

    def _with_prefix(self, html: Markup) -> Markup:
        attribute = rf'(<\w+(?: [\w-]+="[^"]*")*?) (?:id|name)="(?!{re.escape(self.name)}-)'
        return Markup(re.sub(attribute, rf'\1 id="{self.name}-', str(html)))


def plain_text(html: Markup) -> str:
    """Return the text of some HTML, with each formula as its LaTeX."""
    text = re.sub(r'<svg class="formula" aria-label="([^"]*)"', r"\1<svg", str(html))
    return " ".join(unescape(re.sub(r"<[^>]*>", "", text)).split())
