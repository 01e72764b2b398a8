"""The one look of every figure."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl

from chalklab.figures.chart import GREY, INK

# Okabe and Ito's colours, which stay distinct under the common kinds of colour blindness.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#6B4C9A"]
_MARKERS = ["o", "^", "s", "D", "v", "P", "X", "<"]  # one more than colours: 56 distinct pairs
_REFERENCE_COLOURS = {INK: "#1F2328", GREY: "#79818A"}

_SETTINGS: Any = {
    "font.size": 12,
    "font.family": "sans-serif",
    # Layout uses DejaVu, which matplotlib ships. An SVG viewer without it takes the next.
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.parse_math": False,  # a $ in a user's label stays a $
    "text.color": _REFERENCE_COLOURS[INK],
    "axes.labelcolor": _REFERENCE_COLOURS[INK],
    "axes.edgecolor": _REFERENCE_COLOURS[GREY],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 12,
    "axes.formatter.limits": (-5, 7),
    "axes.formatter.useoffset": False,
    "xtick.labelsize": 11,
    "ytick.labelsize": 11,
    "legend.fontsize": 11,
    "legend.frameon": False,
    "legend.columnspacing": 1.2,
    "legend.handletextpad": 0.5,
    "svg.fonttype": "none",  # real text: smaller files, and editable on a slide
    "svg.hashsalt": "chalklab",
}


def colour(style: int) -> str:
    return _REFERENCE_COLOURS.get(style) or _COLOURS[style % len(_COLOURS)]


def marker(style: int) -> str:
    return _MARKERS[max(style, 0) % len(_MARKERS)]


@contextmanager
def house_style() -> Iterator[None]:
    """Draw on matplotlib's own defaults, so that a user's matplotlibrc changes no byte."""
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(_SETTINGS)
        yield
