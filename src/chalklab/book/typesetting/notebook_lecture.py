"""From an executed notebook to a chapter."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from operator import eq
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from markupsafe import Markup, escape

from chalklab.authored import short_path
from chalklab.book.typesetting.blocks import (
    Block,
    ClaimMark,
    FigureBlock,
    FoldBlock,
    Heading,
    Notes,
    Picture,
    Skip,
    SlideMark,
    TextOutput,
    walk,
)
from chalklab.book.typesetting.chapter import Chapter, Section
from chalklab.book.typesetting.language import Language
from chalklab.book.typesetting.lecture_files import LectureFiles, WrittenLink
from chalklab.book.typesetting.markdown import BlockParser, highlighted
from chalklab.book.typesetting.outputs import image_address, output_blocks
from chalklab.book.typesetting.removed_cells import cell_tags
from chalklab.book.typesetting.student_copy import for_students, student_copy
from chalklab.claims.statuses import REPRODUCED
from chalklab.errors import ChalklabError
from chalklab.files import files_below
from chalklab.notebooks.reading import Notebook
from chalklab.report.markdown import FormulaCache, Markdown, typeset
from chalklab.report.pages import PICTURE_TYPES, address

Json = Mapping[str, Any]

_BARE_VERDICT = "id", "cell", "status"
_STARTS = "slide", "subslide", "fragment"
_OFF_SLIDES = {"notes": Notes, "skip": Skip}


def read_notebook_lecture(
    notebook: Notebook,
    folders: Sequence[Path],
    claims: Sequence[Json],
    say: Language,
    cache: FormulaCache | None = None,
    extras: Path | None = None,
) -> Chapter:
    """`folders` are as for `LectureFiles`. Each of the `claims` is the verdict on a `cell`.

    Students also get the files in the folder `extras`.
    """
    reader = _NotebookReader(notebook, LectureFiles(folders), claims, say)
    chapter = typeset(
        reader.read,
        name=folders[-1].name,
        picture=lambda name: reader.picture(unquote(name)).address,
        link=reader.files.link,
        bibliography=sorted(folders[-1].glob("*.bib")),
        cache=cache,
    )
    given = {name: extras / name for name in files_below(extras)} if extras else {}
    chapter.student_copy = student_copy(
        notebook, reader.notebook, folders[-1], reader.pictures | given
    )
    return chapter


class _NotebookReader:
    """It sees only the students' copy, so no page can show a solution or a removed output."""

    parser: BlockParser
    number: int  # of the cell that is being read, from 1

    def __init__(
        self, notebook: Json, files: LectureFiles, claims: Sequence[Json], say: Language
    ) -> None:
        self.path = files.folder / "lecture.ipynb"
        self.notebook = for_students(notebook, self.path, say)
        self.files, self.say = files, say
        self.pictures: dict[str, Path] = {}  # the files that the page shows, by relative path
        is_whole = [*map(eq, notebook["cells"], self.notebook["cells"])]
        # What differs in a cell with a solution, or a removed one, would give it away.
        self.claims = [
            each if is_whole[each["cell"] - 1] else {key: each[key] for key in _BARE_VERDICT}
            for each in claims
        ]
        files.locate = lambda _: self.place

    @property
    def place(self) -> str:
        return f"{short_path(self.path)}, cell {self.number}"

    def read(self, markdown: Markdown) -> Chapter:
        self.parser = BlockParser(markdown, self.picture)
        self.files.links, self.files.missing_pictures = [], []
        cells = []
        for number, cell in enumerate(self.notebook["cells"], 1):
            self.number = number
            try:
                cells.append((_slide_type(cell), self._blocks(cell)))
            except (ChalklabError, ValueError) as error:  # the latter from a damaged picture
                raise ChalklabError(f"{self.place}: {error}") from None
        name = self.files.folder.name
        title = _take_title([blocks for _, blocks in cells])
        title = title or escape(self.notebook["metadata"].get("title") or name)
        sections = _sections(Section(f"lecture-{name}", 1, "", title), cells)
        chapter = Chapter(self.files, sections, list(self.claims))
        chapter.add_references(self.say("references"), markdown.references())
        chapter.name_anchors()
        return chapter

    def picture(self, name: str) -> Picture:
        """Return an attachment or a file. The page has a placeholder for one that is missing."""
        found, path = Markup(), posixpath.normpath(name.partition("?")[0].replace("\\", "/"))
        if name.startswith("attachment:"):
            attached = self.notebook["cells"][self.number - 1].get("attachments", {})
            by_name = {unquote(key): bundle for key, bundle in attached.items()}
            found = image_address(by_name.get(name.removeprefix("attachment:"), {}))
        elif (file := self.files.find(path)) and file.suffix.lower() in PICTURE_TYPES:
            found, self.pictures[path] = address(file), file
        if not found:
            self.files.missing_pictures.append(WrittenLink(name, self.place))
        return Picture(found, name)

    def _blocks(self, cell: Json) -> list[Block]:
        source, tags = "".join(cell["source"]), cell_tags(cell)
        shown: list[Block] = []
        if "remove-cell" in tags:
            pass
        elif cell["cell_type"] == "markdown":
            shown = self._markdown(source)
        elif cell["cell_type"] == "code":
            shown = [*self._input(source, tags), *self._outputs(cell, tags)]
        elif source.strip():
            shown = [TextOutput(source)]
        if shown and "hide-cell" in tags:
            shown = [FoldBlock(shown, self.say("cell", number=self.number))]
        claims = (each for each in self.claims if each["cell"] == self.number)
        return [*shown, *(ClaimMark(each) for each in claims if each["status"] != REPRODUCED)]

    def _markdown(self, text: str) -> list[Block]:
        blocks = self.parser.blocks(text)
        for figure in walk(blocks):
            if isinstance(figure, FigureBlock):  # Jupyter shows no caption
                if figure.picture.address:
                    figure.picture.alt = figure.caption.striptags() or figure.picture.alt
                figure.caption = Markup()
        return blocks

    def _input(self, source: str, tags: set[str]) -> Iterator[Block]:
        if source.strip() and "remove-input" not in tags:
            language = self.notebook["metadata"].get("language_info", {}).get("name", "python")
            code = replace(highlighted(source, language), is_cell=True)
            yield FoldBlock([code], self.say("code")) if "hide-input" in tags else code

    def _outputs(self, cell: Json, tags: set[str]) -> list[Block]:
        outputs, html = cell.get("outputs", []), self.parser.markdown.output
        blocks = list(output_blocks(outputs, self._markdown, html, self.say))
        is_folded = blocks and "hide-output" in tags
        return [FoldBlock(blocks, self.say("output"))] if is_folded else blocks


def _slide_type(cell: Json) -> str:
    kind = (cell.get("metadata", {}).get("slideshow") or {}).get("slide_type")
    return kind if kind in (*_STARTS, *_OFF_SLIDES) else "-"


def _take_title(cells: list[list[Block]]) -> Markup:
    """Remove the title: the top heading of the first cell with any, unless it is one of many."""
    levels = [each.level for blocks in cells for each in blocks if isinstance(each, Heading)]
    for blocks in cells:
        if headings := [each for each in blocks if isinstance(each, Heading)]:
            top = min(headings, key=lambda each: each.level)
            if top.level > 1 and sum(level <= top.level for level in levels) > 1:
                break
            for earlier in headings[: headings.index(top)]:  # such as the course's name
                earlier.level = 4
            blocks.remove(top)
            return top.html
    return Markup()


def _sections(opening: Section, cells: list[tuple[str, list[Block]]]) -> list[Section]:
    """Start a section at each heading down to the third level, and keep each cell's slide type."""
    has_marks = any(kind in ("slide", "subslide") for kind, _ in cells)
    sections, has_begun = [opening], False
    for kind, blocks in cells:
        if kind in _STARTS and has_begun:  # the title has started the first slide
            sections[-1].blocks.append(SlideMark(kind))
        has_begun = has_begun or kind not in _OFF_SLIDES
        placed = kind if kind in _OFF_SLIDES else "-" if has_marks else "slide"
        for block in blocks:
            if isinstance(block, Heading) and block.level <= 3:
                level = max(block.level, 2)
                sections.append(Section("", level, title=block.html, slide_type=placed))
            else:
                sections[-1].blocks.append(
                    _OFF_SLIDES[kind]([block]) if kind in _OFF_SLIDES else block
                )
    if all(each.level == 3 for each in sections[1:]):  # or the contents would list none
        for each in sections[1:]:
            each.level = 2
    return sections
