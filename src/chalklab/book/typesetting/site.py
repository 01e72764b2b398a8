"""Writing the folder to publish, which needs nothing outside it."""

import posixpath
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile, ZipInfo

from chalklab.book.typesetting.links import PAGE, SLIDES, Links
from chalklab.book.typesetting.pages import Book
from chalklab.book.typesetting.student_copy import STUDENT_ARCHIVE, published_content
from chalklab.files import write_bytes, write_text


class WholeCourse(NamedTuple):
    """The pages for the folder that holds the site."""

    book: str
    slides: str
    links: Links


def write_site(
    book: Book,
    site: Path,
    lecture_name: Callable[[str], str],
    project_file: Callable[[str], Path | None],
) -> WholeCourse:
    """The last two arguments are as for `Links`."""
    pages = {"": book.page()} | {each.name: book.page(each) for each in book.chapters}
    links = Links(book.chapters, pages, lecture_name, project_file)
    for name, source in links.files.items():
        write_bytes(site / name, published_content(source, book.language))
    write_text(site / PAGE, links.fill_in(book.contents_page()))
    for chapter in book.chapters:
        folder = site / chapter.name
        write_text(folder / PAGE, links.fill_in(pages[chapter.name], chapter.name))
        write_text(folder / SLIDES, links.fill_in(book.slides(chapter), chapter.name))
        if copy := chapter.student_copy:
            names = []
            for name, content in copy.contents(book.language):
                names.append(posixpath.normpath(f"{chapter.name}/{name}"))
                write_bytes(site / names[-1], content)
            if copy.files:
                _write_archive(folder / STUDENT_ARCHIVE, site, names)
    return WholeCourse(links.fill_in(pages[""]), links.fill_in(book.slides()), links)


def _write_archive(path: Path, site: Path, names: Iterable[str]) -> None:
    """A browser cannot download a folder. With no dates, the archive's bytes never vary."""
    with ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(ZipInfo(name), (site / name).read_bytes())
