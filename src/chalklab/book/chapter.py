"""From lecture.md and the lecture's findings to a chapter: numbered sections of blocks."""

from collections.abc import Iterator
from typing import Any

from markupsafe import Markup

from chalklab.book.blocks import Chapter, Frame, Section, walk
from chalklab.book.markdown import inline
from chalklab.book.material import Material, Unavailable
from chalklab.book.outline import Part, outline
from chalklab.book.tags import Tags
from chalklab.book.templating import TAGS, blaming, compiled, filled


def read_chapter(material: Material) -> Chapter:
    tags, everywhere = Tags(material), material.names()
    sections = []
    for part, section, item in _numbered(material):
        names = dict(everywhere)
        with blaming(part, names):
            # A section that is left out must be well formed too.
            title = "{" in part.title and compiled(part, "\n" * (part.line - 1) + part.title)
            body = compiled(part, part.text)
            try:
                tags.section, tags.item = section, material.item(item) if item else {}
                section.stand_in = tags.item.get("stand_in", [])
                names |= tags.item.get("values", {})
                section.title = inline(title.render(names) if title else part.title)
                module = filled(body, names | {TAGS: tags})
                section.blocks = tags.reader.blocks(str(module))
            except Unavailable as reason:
                section.title, section.left_out = section.title or inline(part.title), str(reason)
            else:
                if part.level == 1:  # what the opening defines holds for the whole lecture
                    everywhere |= {k: v for k, v in vars(module).items() if not k.startswith("_")}
        if any(isinstance(block, Frame) for block in walk(section.blocks)):
            raise part.mistake("a frame belongs inside a slider or a choice.", "{% frame")
        sections.append(section)
    used = {run for each in material.findings.values() for run in each.get("runs", [])}
    claims: list[dict[str, Any]] = list(material.claims.values())
    source = material.published.source
    return Chapter(material.folder.name, sections, source, claims, used | material.shown)


def _numbered(material: Material) -> Iterator[tuple[Part, Section, str | None]]:
    """Yield each part with its empty section, and the item that it names or inherits."""
    name = material.folder.name
    prefix = name if len(name) == 1 and name.isalpha() else ""  # A3.2, or else 3.2
    major = minor = 0
    items: dict[int, str | None] = {}
    taken: set[str] = set()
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
        yield part, Section(anchor, part.level, label, Markup(), erratum=bool(part.erratum)), item
