"""Measuring, wrapping and shortening labels, which may hold formulas. Lengths are in points."""

import re
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D

from chalklab.figures.chart import FORMULA

LONGEST_LABEL = 300  # characters; no more could be shown, and measuring them takes time


@dataclass(frozen=True)
class Font:
    """A typeface at one size. Use it inside `house_style`, for the theme of the same family."""

    family: str
    size: float
    weight: str = "normal"
    style: Any = "normal"

    @cached_property
    def properties(self) -> FontProperties:
        return FontProperties(size=self.size, weight=self.weight, style=self.style)

    def scaled(self, factor: float) -> "Font":
        return replace(self, size=self.size * factor)

    def width(self, text: str) -> float:
        return max(_width(self, line) for line in text.split("\n"))

    def height(self, text: str) -> float:
        return sum(sum(self.extent(line)) for line in text.split("\n")) if text else 0

    def extent(self, line: str) -> tuple[float, float]:
        """Return the room that a line needs above and below its baseline."""
        above, below = 0.95 * self.size, 0.3 * self.size
        for formula in FORMULA.findall(line):
            _, height, descent = _metrics(self, f"${formula}$", True)
            above, below = max(above, height - descent + 1), max(below, descent + 1)
        return above, below

    def wrapped(self, text: Any, width: float, most_lines: int = 4) -> str:
        """Break text at spaces, or else within a word. An overlong last line is elided."""
        rest = _units(text)
        lines: list[str] = []
        while len(lines) < most_lines - 1 and self.width("".join(rest)) > width and len(rest) > 1:
            end = max(self._most_that_fit(rest, width), 1)
            breaks = [at + 1 for at, unit in enumerate(rest[:end]) if unit in " ._/"]
            end = end if rest[end] == " " or not breaks else breaks[-1]
            lines.append("".join(rest[:end]).rstrip())
            rest = rest[end + (rest[end] == " ") :]
        if self.width("".join(rest)) > width and len(rest) > 1:
            tail = rest[len(rest) - self._most_that_fit(rest[::-1], 0.4 * width) :]
            head = rest[: self._most_that_fit(rest, width - self.width("…" + "".join(tail)))]
            rest = [*head, "…", *tail]
        return "\n".join([*lines, "".join(rest)]).rstrip("\n")

    def _most_that_fit(self, units: list[str], width: float) -> int:
        for count, unit in enumerate(units):
            width -= _width(self, unit)
            if width < 0:
                return count
        return len(units) - 1


@lru_cache(maxsize=1024)
def outline(font: Font, line: str) -> Path:
    """Return a line as curves, which need no maths font on the reader's machine."""
    parts, x = [], 0.0
    for text, is_maths in _spans(line):
        vertices, codes = text_to_path.get_text_path(font.properties, text, is_maths)
        if len(vertices):
            place = Affine2D().scale(font.size / text_to_path.FONT_SCALE).translate(x, 0)
            parts.append(Path(vertices, codes).transformed(place))
        x += _metrics(font, text, is_maths)[0]
    return Path.make_compound_path(*parts)


def _units(text: Any) -> list[str]:
    """Split text into characters and whole formulas. XML cannot hold control characters."""
    units = [each[0] for each in re.finditer(f"{FORMULA.pattern}|.", str(text), re.DOTALL)]
    units = units if len(units) <= LONGEST_LABEL else units[: LONGEST_LABEL - 30] + units[-30:]
    return [unit if len(unit) > 1 or unit.isprintable() else " " for unit in units]


def _spans(line: str) -> list[tuple[str, bool]]:
    """Split a line into pieces, each with whether it is a formula."""
    parts = enumerate(FORMULA.split(line))
    return [(f"${text}$", True) if at % 2 else (text, False) for at, text in parts if text]


@lru_cache(maxsize=8192)
def _width(font: Font, line: str) -> float:
    return sum(_metrics(font, text, is_maths)[0] for text, is_maths in _spans(line))


@lru_cache(maxsize=8192)
def _metrics(font: Font, text: str, is_maths: bool) -> tuple[float, float, float]:
    if is_maths:
        return text_to_path.get_text_width_height_descent(text, font.properties, True)
    if len(text) > 1:  # leaving out kerning errs on the wide side, and spares shaping each label
        return sum(_metrics(font, letter, False)[0] for letter in text), 0, 0
    # matplotlib measures ink, so the advance of a character shows only between two others.
    between, without = (
        text_to_path.get_text_width_height_descent(each, font.properties, False)[0]
        for each in (f"|{text}|", "||")
    )
    # A viewer draws a script that the font lacks in a font of its own, often a full em wide.
    return max(between - without, font.size if text >= "\u2e80" else 0), 0, 0
