"""A chapter's blocks as the slides that its author marked out.

Only a browser can measure text, so templates/slides/paginate.js splits those that are too full.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from markupsafe import Markup

from chalklab.book.typesetting.blocks import (
    Block,
    Control,
    FigureBlock,
    FoldBlock,
    Heading,
    Notes,
    OnSlide,
    Prose,
    Skip,
    SlideMark,
)
from chalklab.book.typesetting.chapter import Chapter, Section


@dataclass
class Slide:
    section: Section  # whose heading it has
    is_first: bool = False  # of that section, whose anchor it then has
    title: Markup | None = None  # in place of the section's
    is_subslide: bool = False
    is_marked: bool = False  # its author chose what it holds, so it is scaled before it is split
    blocks: list[Block] = field(default_factory=list)

    @property
    def is_topic(self) -> bool:
        return self.is_first or (bool(self.title) and not self.is_subslide)

    @property
    def is_blank(self) -> bool:
        shows_nothing = all(isinstance(each, Notes | SlideMark) for each in self.blocks)
        return shows_nothing and not self.is_first and not self.title


def slides_of(chapter: Chapter) -> list[Slide]:
    slides: list[Slide] = []
    for section in [*(each for each in chapter.sections if not each.erratum), *chapter.errata]:
        blocks = list(_for_slides(section.blocks, prose_as_notes=chapter.prose_as_notes))
        if section.slide_type != "slide":
            _place_heading(section, slides[-1])
        elif blocks or not section.blocks or section.level == 1:
            marks = (isinstance(each, SlideMark | Notes | OnSlide) for each in section.blocks)
            slides.append(Slide(section, True, is_marked=chapter.prose_as_notes or any(marks)))
        for at, block in enumerate(blocks):
            if not isinstance(block, SlideMark) or block.starts == "fragment":
                slides[-1].blocks.append(block)
                continue
            follows_heading = at == 0 and section.slide_type == "slide" and section.level > 1
            if not follows_heading and not slides[-1].is_blank:
                slides.append(Slide(slides[-1].section, is_marked=True))
            slides[-1].title, slides[-1].is_subslide = block.title, block.starts == "subslide"
    return [each for each in slides if not each.is_blank]


def _place_heading(section: Section, slide: Slide) -> None:
    """In a notebook with marks, a heading is its slide's title only if it comes first."""
    heading = Heading(section.title, section.level, section.id)
    if section.slide_type == "notes":
        slide.blocks.append(Notes([heading]))
    elif section.slide_type == "-" and slide.is_blank:
        slide.section, slide.is_first = section, True
    elif section.slide_type == "-":
        slide.blocks.append(heading)


def _for_slides(blocks: Iterable[Block], *, prose_as_notes: bool) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, OnSlide):
            yield from _for_slides(block.blocks, prose_as_notes=False)
        elif prose_as_notes and isinstance(block, Prose):
            yield Notes([block])
        elif prose_as_notes and isinstance(block, FigureBlock | Control) and block.caption:
            yield replace(block, caption=Markup())
            yield Notes([Prose(Markup("<p>{}</p>").format(block.caption))])
        elif not isinstance(block, Skip | FoldBlock):
            yield block
