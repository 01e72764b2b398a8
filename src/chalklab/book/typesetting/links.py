"""Where each link leads: to a place in a lecture, or to a file that the site then holds."""

import posixpath
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from html import unescape
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote

from markupsafe import escape

from chalklab.book.typesetting.chapter import Chapter, plain_text
from chalklab.book.typesetting.lecture_files import LINK_PREFIX
from chalklab.book.typesetting.student_copy import STUDENT_NOTEBOOK
from chalklab.errors import ChalklabError

PAGE, SLIDES = "index.html", "slides.html"
_PENDING = re.compile(rf'href="{re.escape(LINK_PREFIX)}([\w-]+)/(\d+)"')
_ANCHOR = re.compile(r"""src(?:set)?='[^']*'| id="([^"]+)\"""")  # an SVG's own ids do not count


@dataclass(frozen=True)
class LinkTarget:
    path: str  # within the site
    anchor: str = ""
    is_page: bool = False  # then the book of the whole course has the anchor too


class DeadLink(ChalklabError):
    pass


class AbsentLecture(DeadLink):
    """A link to a notebook that is not in the course, as when a course is published by the week."""


class Links:
    """Resolves every link of a course.

    `pages` has each lecture's HTML by name, and that of the whole course under "". `lecture_name`
    gives the lecture that a notebook's file became. `project_file` finds one outside lectures/.
    """

    def __init__(
        self,
        chapters: Sequence[Chapter],
        pages: Mapping[str, str],
        lecture_name: Callable[[str], str],
        project_file: Callable[[str], Path | None],
    ) -> None:
        self._chapters = {chapter.name: chapter for chapter in chapters}
        self._anchors = {
            name: dict.fromkeys(unescape(each) for each in _ANCHOR.findall(page) if each)
            for name, page in pages.items()
        }
        self._lecture_name, self._project_file = lecture_name, project_file
        self._destinations: dict[tuple[str, int], LinkTarget] = {}
        self.files: dict[str, Path] = {}  # those that are linked, by their path in the site
        # A notebook's page marks these, as it does a failed cell. In lecture.md they raise.
        self.dead: list[str] = []
        self.to_absent_lectures: list[str] = []
        for chapter in chapters:
            for link in chapter.files.missing_pictures:
                self.dead.append(f"{link.place}: there is no picture {link.address}.")
            for at, link in enumerate(chapter.files.links):
                try:
                    self._destinations[chapter.name, at] = self._resolve(chapter, link.address)
                except DeadLink as error:
                    message = f"{link.place}: {error}".strip()
                    if not chapter.student_copy:
                        raise DeadLink(message) from None
                    is_absent = isinstance(error, AbsentLecture)
                    (self.to_absent_lectures if is_absent else self.dead).append(message)

    def fill_in(self, html: str, lecture: str = "") -> str:
        """Give links their addresses, for a lecture's folder in the site or else for reports/."""

        def attribute(found: re.Match[str]) -> str:
            if not (to := self._destinations.get((found[1], int(found[2])))):
                written = self._chapters[found[1]].files.links[int(found[2])].address
                return f'class="dead-link" data-address="{escape(unquote(written))}"'
            path = posixpath.relpath(to.path, lecture) if lecture else f"site/{to.path}"
            if to.is_page and (not lecture or path == PAGE):
                path = ""
            return f'href="{quote(path)}{escape(to.anchor and f"#{to.anchor}")}"'

        return _PENDING.sub(attribute, html)

    def _resolve(self, chapter: Chapter, address: str) -> LinkTarget:
        before, _, anchor = address.partition("#")
        name, anchor = unquote(before.partition("?")[0]).replace("\\", "/"), unquote(anchor)
        if not name:
            return self._place(chapter, anchor)
        path = chapter.files.site_path(name) or ""
        top, _, rest = path.partition("/")
        if other := self._chapters.get(top):
            if rest in ("", PAGE, "lecture.md", "lecture.ipynb"):
                return self._place(other, anchor)
            if rest == SLIDES or (rest == STUDENT_NOTEBOOK and other.student_copy):
                return LinkTarget(path, anchor)
        is_notebook = name.endswith(".ipynb")
        if is_notebook and (other := self._chapters.get(self._lecture_name(Path(name).name))):
            return self._place(other, anchor)
        if path == PAGE:
            return LinkTarget(PAGE)
        file = chapter.files.find(name)
        if not file and (file := self._project_file(name)):
            steps = (each for each in PurePosixPath(name).parts if each != "..")
            path = posixpath.join(chapter.name, "files", *steps)
        if file:
            self.files[path] = file
            return LinkTarget(path, anchor)
        if is_notebook:
            raise AbsentLecture(f"the link to {name} leads to no lecture of this course.")
        raise DeadLink(f"the link to {name} leads to no file.")

    def _place(self, chapter: Chapter, anchor: str) -> LinkTarget:
        own, prefix = self._anchors[chapter.name], f"{chapter.name}-"
        for found in (prefix + anchor, anchor) if anchor else (chapter.id,):
            if found in own:
                return LinkTarget(f"{chapter.name}/{PAGE}", found, is_page=True)
        for name in [*self._chapters, ""]:
            if anchor in self._anchors[name]:
                return LinkTarget(posixpath.join(name, PAGE), anchor, is_page=True)
        # Jupyter and GitHub each make an anchor from a heading's text, in ways of their own.
        headings = [(plain_text(section.title), section.id) for section in chapter.sections]
        headings += [(each.removeprefix(prefix), each) for each in own if each.startswith(prefix)]
        for text, found in headings:
            if _letters(text) == _letters(anchor):
                return LinkTarget(f"{chapter.name}/{PAGE}", found, is_page=True)
        close = get_close_matches(anchor, [each for each in own if each.startswith(prefix)], 1)
        hint = f"Did you mean #{close[0]}?" if close else ""
        raise DeadLink(f"the link to #{anchor} leads to no heading of {chapter.name}. {hint}")


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()
