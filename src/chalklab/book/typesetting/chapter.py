"""From lecture.md and the lecture's findings to a chapter: numbered sections of HTML."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup

from chalklab.book.typesetting.blocks import Frame, to_html, walk
from chalklab.book.typesetting.material import Material, Unavailable
from chalklab.book.typesetting.mistakes import locating_errors
from chalklab.book.typesetting.outline import Part, outline
from chalklab.book.typesetting.tags import Tags
from chalklab.book.typesetting.templating import TAGS, compile_template, render_module
from chalklab.report.markdown import Markdown, typeset
from chalklab.report.pages import address


@dataclass
class Section:
    """What stands under one heading. A lecture's opening is a section of level 1.

    `title`, `page` and `slides` are HTML: the last two are its body, for the book and the slides.
    """

    id: str
    level: int
    label: str  # such as A3.2, or an erratum's number
    erratum: bool = False
    title: str = ""
    page: str = ""
    slides: str = ""
    stand_in: list[str] = field(default_factory=list)  # the datasets that are stand-ins
    left_out: str = ""  # why it has no body under the current settings


@dataclass
class Chapter:
    name: str
    sections: list[Section]
    source: str  # what the lecture rebuilds
    runs: list[str]  # those that it shows

    @property
    def title(self) -> Markup:
        return Markup(self.sections[0].title)

    @property
    def errata(self) -> list[Section]:
        found = (each for each in self.sections if each.erratum)
        return sorted(found, key=lambda each: int(each.label))


def read_chapter(material: Material) -> Chapter:
    return typeset(
        lambda markdown: _chapter(material, markdown),
        name=material.folder.name,
        picture=lambda name: address(material.picture(name).path),
        bibliography=sorted(material.folder.glob("*.bib")),
        indented_code=False,  # the bodies of tags are indented
    )


def _chapter(material: Material, markdown: Markdown) -> Chapter:
    tags, shared = Tags(material, markdown), material.names()
    sections = []
    for part, section, item in _numbered(material):
        names = dict(shared)
        with locating_errors(part, names):
            try:
                defined = _fill(section, part, item, names, tags)
            except Unavailable as reason:
                section.title, section.left_out = (
                    section.title or markdown.inline(part.title),
                    str(reason),
                )
            else:
                if part.level == 1:  # what the opening defines holds for the whole lecture
                    shared |= defined
        sections.append(section)
    sections[-1].page += str(markdown.references())
    used = {run for each in material.findings.values() for run in each.get("runs", [])}
    runs = sorted(used | material.shown)
    return Chapter(material.folder.name, sections, material.published.source, runs)


def _fill(
    section: Section, part: Part, item: str | None, names: dict[str, Any], tags: Tags
) -> dict[str, Any]:
    """Fill in a section, adding its item's values to `names`. Return what its text defines."""
    # Compile first, since a section that is left out must be well formed too.
    title = compile_template(part, "\n" * (part.line - 1) + part.title)
    body = compile_template(part, part.text)
    tags.anchor, tags.finding = section.id, tags.material.finding(item) if item else {}
    section.stand_in = tags.finding.get("stand_in", [])
    names |= tags.finding.get("values", {})
    section.title = tags.parser.inline(title.render(names))
    module = render_module(body, names | {TAGS: tags})
    blocks = tags.parser.blocks(str(module))
    if any(isinstance(block, Frame) for block in walk(blocks)):
        raise part.mistake("a frame belongs inside a slider or a choice.", "{% frame")
    section.page, section.slides = to_html(blocks), to_html(blocks, slide=True)
    return {name: each for name, each in vars(module).items() if not name.startswith("_")}


def _numbered(material: Material) -> Iterator[tuple[Part, Section, str | None]]:
    """Yield each part with its empty section, and the item that it names or inherits."""
    name = material.folder.name
    prefix = name if len(name) == 1 and name.isalpha() else ""  # A3.2, or else 3.2
    major = minor = 0
    items: dict[int, str | None] = {}  # by level, of the latest heading there
    taken: set[str] = set()  # anchors
    for part in outline(material.folder / "lecture.md"):
        above = items.get(part.level - 1, items.get(1)) if part.level > 1 else None
        items[part.level] = item = part.item or above
        if part.level == 1:
            label, anchor = prefix, f"lecture-{name}"
        elif part.erratum:
            label, anchor = part.erratum, f"{name}-erratum-{part.erratum}"
            if anchor in taken:
                raise part.mistake(f"there is an erratum {part.erratum} already.")
        else:
            major, minor = (major + 1, 0) if part.level == 2 else (major, minor + 1)
            place = f"{major}.{minor}" if minor else str(major)
            is_first = part.item and f"{name}-{part.item}" not in taken
            label, anchor = prefix + place, f"{name}-{part.item if is_first else place}"
        taken.add(anchor)
        yield part, Section(anchor, part.level, label, erratum=bool(part.erratum)), item
