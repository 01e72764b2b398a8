"""Labels as matplotlib takes them: literal text with marked formulas. Lengths are in points."""

import textwrap
from typing import Any

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from chalklab.figures.chart import FORMULA

LONGEST_LABEL = 400  # characters
LINE_HEIGHT = 1.2  # in ems


def literal(label: Any) -> str:
    """Escape dollar signs, so that only what `maths` marked is set as a formula."""
    return _escaped(_printable(label))


def wrapped(label: Any, room: float, size: float, weight: str = "normal") -> str:
    """Return `literal(label)` in lines about `room` wide. A formula is never broken."""
    text = _printable(label)
    if len(text) * size <= room or (width := text_width(text, size, weight)) <= room:
        return _escaped(text)
    letters = max(int(0.95 * len(text) * room / width), 1)
    text = FORMULA.sub(lambda formula: formula[0].replace(" ", "\0"), text)
    text = textwrap.fill(text, letters, break_long_words=not FORMULA.search(text))
    return _escaped(text.replace("\0", " "))


def text_width(text: str, size: float, weight: str = "normal") -> float:
    """Measure the longest line. A formula counts as its source, which errs on the wide side."""
    font = FontProperties(size=size, weight=weight)
    longest = max(text.split("\n"), key=len)
    return text_to_path.get_text_width_height_descent(longest, font, ismath=False)[0]


def text_height(text: str, size: float) -> float:
    return LINE_HEIGHT * size * len(text.splitlines())


def _printable(label: Any) -> str:
    """Replace control characters, which XML cannot hold, and elide the middle of a whole essay."""
    text = str(label)
    if len(text) > LONGEST_LABEL and not FORMULA.search(text):
        text = f"{text[: LONGEST_LABEL - 50]}…{text[-49:]}"
    return "".join(each if each.isprintable() or each in "\ufdd0\ufdd1" else " " for each in text)


def _escaped(text: str) -> str:
    parts = enumerate(FORMULA.split(text))
    return "".join(f"${part}$" if at % 2 else part.replace("$", r"\$") for at, part in parts)
