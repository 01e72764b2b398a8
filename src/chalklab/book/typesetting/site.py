"""Writing the folder to publish, which needs nothing outside it."""

import json
import re
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from chalklab.book.typesetting.language import Language
from chalklab.book.typesetting.links import PAGE, SLIDES, STUDENT_NOTEBOOK, Links
from chalklab.book.typesetting.notebook_lecture import for_students
from chalklab.book.typesetting.pages import Book
from chalklab.files import write_text
from chalklab.notebooks.reading import read_notebook

_SOLUTION = re.compile(rb"BEGIN[ \t]+(SOLUTION|HIDDEN TEST|MARK SCHEME)", re.IGNORECASE)
_MAY_HOLD_CODE = {".py", ".r", ".jl", ".sql", ".md", ".rmd", ".qmd", ".txt", ".tex", ".html"}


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
    files = dict(links.files)
    for chapter in book.chapters:
        files |= chapter.data_files
    for name, source in files.items():
        _copy_without_solutions(source, site / name, book.language)
    write_text(site / PAGE, links.fill_in(book.contents_page()))
    for chapter in book.chapters:
        folder = site / chapter.name
        write_text(folder / PAGE, links.fill_in(pages[chapter.name], chapter.name))
        write_text(folder / SLIDES, links.fill_in(book.slides(chapter), chapter.name))
        if chapter.student_notebook:
            _write_notebook(folder / STUDENT_NOTEBOOK, chapter.student_notebook)
    return WholeCourse(links.fill_in(pages[""]), links.fill_in(book.slides()), links)


def _copy_without_solutions(source: Path, copy: Path, say: Language) -> None:
    suffix = source.suffix.lower()
    if suffix == ".ipynb":
        _write_notebook(copy, for_students(read_notebook(source), source, say))
    elif suffix in _MAY_HOLD_CODE and _SOLUTION.search(content := source.read_bytes()):
        kind = "code" if suffix == ".py" else "markdown"
        cell = {"cell_type": kind, "source": content.decode(errors="replace")}
        write_text(copy, for_students({"cells": [cell]}, source, say)["cells"][0]["source"] + "\n")
    else:
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)


def _write_notebook(path: Path, notebook: Mapping[str, Any]) -> None:
    write_text(path, json.dumps(notebook, indent=1, ensure_ascii=False, sort_keys=True) + "\n")
