"""The blocks that a section of a lecture is made of, with every value filled in.

Text is `Markup`, ready for a page. templates/book/blocks.html has a macro for each `kind`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from markupsafe import Markup

from chalklab.report.pages import render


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
    name: str
    path: Path
    alt: str
    recipe: Provenance | None = None
    narrow: Path | None = None  # its charts one below another, for a phone


class Block:
    @property
    def kind(self) -> str:
        return type(self).__name__.removesuffix("Block").lower()


@dataclass
class Prose(Block):
    """A paragraph, list, quotation or minor heading."""

    html: Markup


@dataclass
class Equation(Block):
    parts: list[Markup]  # SVG. A narrow page may break between the parts


@dataclass
class FigureBlock(Block):
    picture: Picture
    caption: Markup


@dataclass
class Frame(Block):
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
    frames: list[Frame]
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


@dataclass
class Widget(Block):
    """A lecture's own HTML, with its own style and script."""

    html: Markup


@dataclass
class Group(Block):
    blocks: list[Block]


@dataclass
class Row(Group):
    """Blocks side by side, where there is room."""


@dataclass
class FoldBlock(Group):
    """Blocks that are collapsed until a reader opens them."""

    summary: Markup


@dataclass
class Side(Group):
    """One half of an erratum. A `Row` holds the two."""

    corrected: bool

    @property
    def title(self) -> str:
        return "Corrected" if self.corrected else "As lectured"


def to_html(blocks: Iterable[Block], *, slide: bool = False) -> Markup:
    """A slide omits what is collapsed in the book: folds, and each picture's recipe."""
    return Markup(render("book/blocks.html", blocks=blocks, slide=slide))


def walk(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        yield block
        if isinstance(block, Group):
            yield from walk(block.blocks)
