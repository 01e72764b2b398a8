"""Figures that a lecture draws with plain matplotlib."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import matplotlib as mpl
from matplotlib.figure import Figure

from chalklab.errors import ChalklabError
from chalklab.figures.style import house_style
from chalklab.figures.theme import Theme


@contextmanager
def default_style(theme: Theme) -> Iterator[None]:
    """Open no window, and let no matplotlibrc change a byte."""
    mpl.use("agg")
    with house_style(theme):
        yield


def close(figure: Figure | Literal["all"]) -> None:
    """Make pyplot forget a figure, or the next `plt.plot` would draw over it."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close(figure)


def snapshot(drawn: Any, stamp: str) -> tuple[str, str]:
    """Return the SVG and the title of a figure, or of whatever belongs to one, such as its axes."""
    figure = getattr(drawn, "figure", None)
    if not isinstance(figure, Figure):
        raise ChalklabError(
            f"A {type(drawn).__name__} is neither our Figure nor matplotlib's. "
            "`plt.gcf()` gives the one that pyplot is drawing."
        )
    footnote = figure.text(1, 0, stamp, ha="right", va="top", style="italic")
    picture = io.StringIO()
    with mpl.rc_context({"svg.hashsalt": "chalklab"}):
        undated = {"Date": None, "Creator": None}
        figure.savefig(picture, format="svg", bbox_inches="tight", metadata=undated)
    footnote.remove()
    close(figure)
    titles = [figure.get_suptitle(), *(axes.get_title() for axes in figure.axes)]
    return picture.getvalue(), next(filter(None, titles), "")
