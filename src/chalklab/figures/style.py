"""A theme as matplotlib's settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.rcsetup import cycler

from chalklab.figures.chart import GREY, INK
from chalklab.figures.theme import Theme

_MATHS_FONTS = {"DejaVu Sans": "dejavusans", "DejaVu Serif": "dejavuserif"}


@contextmanager
def house_style(theme: Theme) -> Iterator[None]:
    """Draw on matplotlib's own defaults, so that a user's matplotlibrc changes no byte."""
    settings: Any = {
        "font.size": theme.size,
        "font.family": "sans-serif",
        # An SVG viewer that lacks a font takes the next.
        "font.sans-serif": [theme.font, "DejaVu Sans", "Verdana", "Arial"],
        "mathtext.fontset": _MATHS_FONTS.get(theme.font, "stix"),
        "text.color": theme.colour(INK),
        "axes.prop_cycle": cycler(color=theme.colours),
        "axes.labelcolor": theme.colour(INK),
        "axes.edgecolor": theme.colour(GREY),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": "medium",
        "legend.frameon": False,
        "svg.fonttype": "none",  # real text: smaller files, and editable on a slide
        "svg.hashsalt": "chalklab",
    }
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(settings)
        yield
