"""From lecture.md and the lecture's findings to a chapter."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from chalklab.book.typesetting.blocks import (
    Block,
    ClaimMark,
    FrameBlock,
    Group,
    OnSlide,
    SlideMark,
    walk,
)
from chalklab.book.typesetting.chapter import Chapter, Section
from chalklab.book.typesetting.language import Language
from chalklab.book.typesetting.lecture_files import LectureFiles
from chalklab.book.typesetting.material import Material, Unavailable
from chalklab.book.typesetting.mistakes import locating_errors
from chalklab.book.typesetting.outline import Part, outline, prose_as_notes
from chalklab.book.typesetting.tags import Tags
from chalklab.book.typesetting.templating import TAGS, compile_template, render_module
from chalklab.claims.statuses import FAILING
from chalklab.report.markdown import FormulaCache, typeset


def read_markdown_lecture(
    material: Material, say: Language, cache: FormulaCache | None = None
) -> Chapter:
    files = LectureFiles([material.folder])
    return typeset(
        lambda markdown: _chapter(files, Tags(material, markdown, say)),
        name=material.folder.name,
        picture=lambda name: material.picture(unquote(name)).address,
        link=files.link,
        bibliography=sorted(material.folder.glob("*.bib")),
        cache=cache,
        indented_code=False,  # the bodies of tags are indented
    )


def _chapter(files: LectureFiles, tags: Tags) -> Chapter:
    material, markdown = tags.material, tags.parser.markdown
    shared, sections = material.names(), []
    unmarked = {name: each for name, each in material.claims.items() if each["status"] in FAILING}
    files.links = []
    for part, section, item in _numbered(material):
        names, files.locate = dict(shared), part.place
        with locating_errors(part, names):
            try:
                defined = _fill(section, part, item, names, tags)
            except Unavailable as reason:
                section.title = section.title or markdown.inline(part.title)
                section.left_out = str(reason)
            else:
                if part.level == 1:  # what the opening defines holds for the whole lecture
                    shared |= defined
        given = material.findings.get(item or "", {}).get("claims", [])
        section.blocks += [ClaimMark(unmarked.pop(name)) for name in given if name in unmarked]
        sections.append(section)
    sections[0].blocks += map(ClaimMark, unmarked.values())
    used = {run for each in material.findings.values() for run in each.get("runs", [])}
    chapter = Chapter(
        files,
        sections,
        claims=list(material.claims.values()),
        source=material.published.source,
        runs=sorted(used | material.shown),
        prose_as_notes=prose_as_notes(material.folder / "lecture.md"),
    )
    chapter.add_references(tags.say("references"), markdown.references())
    chapter.name_anchors()
    return chapter


def _fill(
    section: Section, part: Part, item: str | None, names: dict[str, Any], tags: Tags
) -> dict[str, Any]:
    """Fill in a section, adding its item's values to `names`. Return what its text defines."""
    # Compile first, since a section that is left out must be well formed too.
    title = compile_template(part, "\n" * (part.line - 1) + part.title, tags.say)
    body = compile_template(part, part.text, tags.say)
    tags.anchor, tags.finding = section.id, tags.material.finding(item) if item else {}
    section.stand_in = tags.finding.get("stand_in", [])
    names |= tags.finding.get("values", {})
    section.title = tags.parser.inline(title.render(names))
    module = render_module(body, names | {TAGS: tags})
    section.blocks = tags.parser.blocks(str(module))
    _check_nesting(section.blocks, part)
    return {name: each for name, each in vars(module).items() if not name.startswith("_")}


def _check_nesting(blocks: list[Block], part: Part) -> None:
    for block in walk(blocks):
        if isinstance(block, FrameBlock):
            raise part.mistake("a frame belongs inside a slider or a choice.", "{% frame")
        if isinstance(block, Group) and not isinstance(block, OnSlide):
            for mark in walk(block.blocks):
                if isinstance(mark, SlideMark):
                    problem = f"a {mark.starts} tag cannot stand inside any tag but onslide."
                    raise part.mistake(problem, f"{{% {mark.starts}")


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
