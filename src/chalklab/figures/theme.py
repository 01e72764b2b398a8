"""The font, size and colours of figures."""

import re
from dataclasses import dataclass, field
from typing import ClassVar

from chalklab.figures.chart import GREY, INK
from chalklab.rules import Checked, Rule

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#6B4C9A"]
_MARKERS = ["o", "^", "s", "D", "v", "P", "X", "<"]  # one more than colours: 56 distinct pairs
_SHADES = [(0, 0.5), (0.5, 0.55), (0, 0.25), (1, 0.3)]  # the grey to mix in, and how much
_REFERENCE_COLOURS = {INK: "#1F2328", GREY: "#79818A"}


def _is_colour(text: str) -> bool:
    if re.fullmatch("#[0-9A-Fa-f]{6}", str(text)):
        return True
    from matplotlib.colors import get_named_colors_mapping

    return text in get_named_colors_mapping()


def _is_installed(font: str) -> bool:
    if font == Theme.font:
        return True
    from matplotlib.font_manager import get_font_names

    return font in get_font_names()


@dataclass
class Theme(Checked):
    """`size` is in points, on a picture 6.4 inches wide. Classes take `colours` in turn."""

    font: str = "DejaVu Sans"  # matplotlib ships it, so every machine lays it out alike
    size: float = 14
    colours: list[str] = field(default_factory=_COLOURS.copy)

    _rules: ClassVar = {
        "font": Rule(_is_installed, "an installed font, such as DejaVu Serif or STIXGeneral"),
        "size": Rule(lambda size: 6 <= size <= 40, "from 6 to 40 points"),
        "colours": Rule(
            lambda colours: len(colours) > 0 and all(map(_is_colour, colours)),
            'a list of colours such as [navy, "#D55E00"], each # in quotes',
        ),
    }

    def colour(self, style: int) -> str:
        """Once the colours are used up, they come again in other shades."""
        if style in _REFERENCE_COLOURS:
            return _REFERENCE_COLOURS[style]
        turn, place = divmod(style, len(self.colours))
        if turn <= 0:
            return self.colours[place]
        from matplotlib.colors import to_hex, to_rgb

        grey, weight = _SHADES[(turn - 1) % len(_SHADES)]
        red, green, blue = (c + weight * (grey - c) for c in to_rgb(self.colours[place]))
        return to_hex((red, green, blue))


def marker(style: int) -> str:
    return _MARKERS[max(style, 0) % len(_MARKERS)]
