"""The book as slides. The browser cuts each section into slides, since only it can measure text."""

from dataclasses import replace

from chalklab.book.blocks import Block, Control, Figure, Fold, Group, Picture
from chalklab.book.page import Book


def slides_html(book: Book) -> str:
    chapters = [
        replace(chapter, sections=[replace(s, blocks=_shown(s.blocks)) for s in chapter.sections])
        for chapter in book.chapters
    ]
    return replace(book, chapters=chapters).html("slides/slides.html")


def _shown(blocks: list[Block]) -> list[Block]:
    """Leave to the book what a reader opens there: folds, and each picture's settings."""
    shown: list[Block] = []
    for block in blocks:
        if isinstance(block, Figure):
            block = replace(block, picture=_bare(block.picture))
        elif isinstance(block, Control):
            frames = [replace(each, pictures=[*map(_bare, each.pictures)]) for each in block.frames]
            block = replace(block, frames=frames)
        elif isinstance(block, Group):
            block = replace(block, blocks=_shown(block.blocks))
        if not isinstance(block, Fold):
            shown.append(block)
    return shown


def _bare(picture: Picture) -> Picture:
    return Picture(picture.name, picture.path, picture.alt)
