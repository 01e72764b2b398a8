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
        "xtick.color": theme.colour(GREY),
        "ytick.color": theme.colour(GREY),
        "xtick.labelcolor": theme.colour(INK),
        "ytick.labelcolor": theme.colour(INK),
        "text.hinting": "no_hinting",  # so that text is as wide at every resolution
        "legend.frameon": False,
        "legend.borderpad": 0,
        "legend.borderaxespad": 0.3,
        "legend.labelspacing": 0.35,
        "legend.handlelength": 1.8,
        "legend.handletextpad": 0.4,
        "legend.columnspacing": 1,
        "timezone": "UTC",  # rcdefaults leaves this and the next alone
        "date.epoch": "1970-01-01T00:00:00",
        "svg.hashsalt": "chalklab",
    }
    with mpl.rc_context():
        mpl.rcdefaults()
        mpl.rcParams.update(settings)
        yield
