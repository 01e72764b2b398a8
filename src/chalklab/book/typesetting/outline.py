"""Cutting lecture.md at its headings, before any tag is filled in."""

import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from chalklab.authored import Mistake, read_text, short_path
from chalklab.report.markdown import headings
from chalklab.report.markdown.delimiters import Formula, replace_formulas

_ATTRIBUTES = re.compile(r"\s*\{(?:#(\w+))?\s*(?:erratum=(\d+))?\}$")
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)
_PROSE = re.compile(r"""^prose: *["']?([^"'#\s]*)""", re.MULTILINE)


@dataclass
class Part:
    """A heading and the text up to the next one."""

    path: Path
    line: int  # of the heading
    level: int
    title: str
    item: str | None  # the function of results.py whose values it uses
    erratum: str | None
    text: str  # padded with empty lines, so that its line numbers are the file's

    def mistake(self, problem: str, near: str = "") -> Mistake:
        """Point to the first line that holds `near`, or else the heading."""
        return Mistake(self.path, self._line_of(near), problem)

    def place(self, address: str) -> str:
        """Name the line of a link."""
        ends = (each + end for end in (")", '"', "") for each in (address, unquote(address)))
        near = next((each for each in ends if each in self.text), "")
        return f"{short_path(self.path)}, line {self._line_of(near)}"

    def _line_of(self, near: str) -> int:
        at = self.text.find(near) if near else -1
        return self.text.count("\n", 0, at) + 1 if at >= 0 else self.line


def outline(path: Path) -> list[Part]:
    """Return a part for the title, and for each heading of the second or third level."""
    text = replace_formulas(_FRONT_MATTER.sub(_blanked, read_text(path)), _braces_apart)
    lines = text.split("\n")
    starts = [(line, level, title) for line, level, title in headings(text) if level <= 3]
    if not starts or starts[0][1] != 1:
        raise Mistake(path, 1, "a lecture starts with its title, as in `# Naive Bayes`.")
    parts: list[Part] = []
    ends = [start for start, _, _ in starts[1:]] + [len(lines)]
    for (start, level, title), end in zip(starts, ends, strict=True):
        if parts and level == 1:
            raise Mistake(path, start + 1, "a lecture has one title. A section starts with ##.")
        item = erratum = None
        if found := _ATTRIBUTES.search(title):
            title, (item, erratum) = title[: found.start()], found.groups()
        elif re.search(r"\{(#|erratum)[^{}]*\}$", title):
            raise Mistake(path, start + 1, "write {#function}, or {#function erratum=1}.")
        before = [""] * start if parts else lines[:start]
        body = "\n".join([*before, "", *lines[start + 1 : end], ""])
        parts.append(Part(path, start + 1, level, title, item, erratum, body))
    return parts


def prose_as_notes(path: Path) -> bool:
    """Return whether the front matter has `prose: notes`. Its other keys are not ours."""
    front = _FRONT_MATTER.match(read_text(path))
    if not (front and (found := _PROSE.search(front[0]))):
        return False
    if found[1] not in ("notes", "slides"):
        line = front[0].count("\n", 0, found.start()) + 1
        raise Mistake(path, line, f"prose must be notes or slides, not {found[1]!r}.")
    return found[1] == "notes"


def _braces_apart(formula: Formula) -> str:
    """LaTeX doubles braces too, so in a formula a Jinja tag starts with "{{ "."""
    return re.sub(r"\{(?=\{+[^ {]|\{\{ )", "{ ", formula.source)


def _blanked(found: re.Match[str]) -> str:
    return "\n" * found[0].count("\n")
