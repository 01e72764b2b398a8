"""The blocks that a section of a lecture is made of, with every value filled in.

Text is `Markup`, ready for a page. templates/book/blocks.html has a macro for each `kind`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from markupsafe import Markup


@dataclass
class Provenance:
    """How a picture was made, and how to change it."""

    configs: dict[str, str]  # each run's settings, one to a line
    source: str
    override: str | None = None  # a change to params.yaml that changes this picture
    lectured: bool = False  # the settings are the lecture's, whatever params.yaml says

    @property
    def command(self) -> str:
        return f"dvc exp run -S ++{self.override}" if self.override else ""


@dataclass
class Picture:
    address: Markup  # a data address. It is empty for a picture that is missing
    alt: str
    file: str = ""  # the name to download it under. A notebook's picture has none
    provenance: Provenance | None = None
    narrow: Markup | None = None  # its charts one below another, for a phone
    width: int | None = None  # in pixels, where a notebook's output states one


class Block:
    @property
    def kind(self) -> str:
        return type(self).__name__.removesuffix("Block").lower()


@dataclass
class Prose(Block):
    """A paragraph, list or quotation, or an author's own HTML."""

    html: Markup

    @property
    def is_enclosed(self) -> bool:
        """Whether all its text is inside paragraphs or lists, which a slide can move whole."""
        first = re.match(r"<(p|ul|ol|blockquote)\b", self.html)
        end = f"</{first[1]}>" if first else ""
        return (
            bool(end)
            and str(self.html).endswith(end)
            and not re.search(rf"{end}\s*[^<\s]", self.html)
        )


@dataclass
class Heading(Block):
    """One that stays among a section's blocks is a minor heading."""

    html: Markup
    level: int
    id: str = ""


@dataclass
class Equation(Block):
    parts: list[Markup]  # SVG. A narrow page may break between the parts


@dataclass
class FigureBlock(Block):
    picture: Picture
    caption: Markup


@dataclass
class FrameBlock(Block):
    option: str
    pictures: list[Picture]
    note: Markup
    printed: bool = True  # the prose speaks of it, so a handout needs it


@dataclass
class Control(Block):
    """Frames that the pipeline drew, of which a slider or some radio buttons pick one."""

    id: str
    label: str
    slider: bool
    frames: list[FrameBlock]
    start: int
    caption: Markup


@dataclass
class TableBlock(Block):
    columns: list[Markup]
    rows: list[list[Markup]]  # the first cell heads its row
    caption: Markup
    marked: list[int] = field(default_factory=list)  # rows that stand out
    text: list[int] = field(default_factory=list)  # columns of words, aligned left


@dataclass
class Code(Block):
    html: Markup  # with Pygments' classes
    source: str = ""  # the file, where it comes from one
    is_cell: bool = False


@dataclass
class TextOutput(Block):
    text: str
    stream: str = "stdout"  # or "stderr", or "error" for an exception


@dataclass
class HtmlOutput(Block):
    html: Markup


@dataclass
class Placeholder(Block):
    """Stands for what only Jupyter can show."""

    text: Markup


@dataclass
class ClaimMark(Block):
    """The verdict on a claim or a cell, at the place that it concerns."""

    claim: Mapping[str, Any]


@dataclass
class Widget(Block):
    """A lecture's own HTML, with its own style and script."""

    html: Markup


@dataclass
class SlideMark(Block):
    starts: str  # "slide", "subslide" or "fragment"
    title: Markup | None = None


@dataclass
class Group(Block):
    blocks: list[Block]


@dataclass
class Row(Group):
    """Blocks side by side, where there is room."""


@dataclass
class FoldBlock(Group):
    """Blocks that are collapsed until a reader opens them. The slides omit them."""

    summary: Markup


@dataclass
class Side(Group):
    """One half of an erratum. A `Row` holds the two."""

    corrected: bool


@dataclass
class Notes(Group):
    """For the book and the speaker's notes."""


@dataclass
class Skip(Group):
    """For the book alone."""


@dataclass
class OnSlide(Group):
    """For the slides alone."""


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Group):
            yield from walk(block.blocks)
