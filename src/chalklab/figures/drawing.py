"""From a figure's description to the bytes of a picture. Lengths are in points."""

import io
import math
import threading
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as MatplotlibFigure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.text import Text
from matplotlib.transforms import Bbox

from chalklab.figures.artists import add_layers
from chalklab.figures.axes import set_up
from chalklab.figures.chart import Figure
from chalklab.figures.frame import Frame, frame_of
from chalklab.figures.labels import text_width, wrapped
from chalklab.figures.style import house_style
from chalklab.figures.theme import Theme

Kind = Literal["svg", "png"]
WIDTH = 460  # 6.4 inches; 14-point text is then legible on a phone and on a slide
# In ems. Large type widens a picture, rather than wrap so often that a slide must shrink it.
NARROWEST_FIGURE, NARROWEST_CHART, NARROWEST_WITH_LONG_NAMES = 24, 10.9, 32.8
LONG_NAME = 18  # letters
PNG_DPI = 120
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    "svg": {"metadata": {"Date": None, "Creator": None}},
    "png": {"metadata": {"Software": None}, "pil_kwargs": {"compress_type": zlib.Z_RLE}},
}
_LOCK = threading.Lock()  # matplotlib's settings and the reused figures belong to the process


@dataclass
class _Sheet:
    """Empty Axes, laid out. The title, the legend and the stamp go around their `box`."""

    figure: MatplotlibFigure
    axes: list[Axes]
    box: Bbox
    key: list[str]  # to numbered columns


def draw(figure: Figure, kind: Kind = "svg", theme: Theme | None = None) -> bytes:
    """Return the picture. The same description and theme always give the same bytes."""
    theme = theme or Theme()
    frames, columns = layout_of(figure)
    with _LOCK, house_style(theme), warnings.catch_warnings():
        # An SVG viewer brings its own fonts for scripts that the theme's font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        sheet = _sheet(frames, columns, theme.font, theme.size, tuple(theme.colours))
        with _cleared_afterwards(sheet):
            handles: dict[str, Any] = {}
            for ax, chart, frame in zip(sheet.axes, figure.charts, frames, strict=True):
                handles |= add_layers(ax, chart.layers, frame, theme, small=columns > 1)
            box = _surround(sheet, figure, handles, theme.size)
            # Text stays text only where a viewer's fonts are as wide as those it was laid out in.
            has_formula = any(map(_is_formula, sheet.figure.findobj(Text)))
            is_text = theme.font == Theme.font and not has_formula
            mpl.rcParams["svg.fonttype"] = "none" if is_text else "path"
            picture, inches = io.BytesIO(), Bbox(box.get_points() / 72)
            options = _SAVE_OPTIONS[kind]
            sheet.figure.savefig(picture, format=kind, dpi=PNG_DPI, bbox_inches=inches, **options)
    return picture.getvalue()


def layout_of(figure: Figure) -> tuple[tuple[Frame, ...], int]:
    """Return the frames and their columns. Figures that share these are quickest drawn in turn."""
    frames = tuple(map(frame_of, figure.charts))
    return frames, max(min(figure.columns, len(frames)), 1)


@lru_cache(maxsize=4)
def _sheet(
    frames: tuple[Frame, ...], columns: int, font: str, em: float, colours: tuple[str, ...]
) -> _Sheet:
    """Making Axes and laying them out is most of a picture's time, so equal frames share it.

    A sheet is made from its arguments alone, so no picture depends on those drawn before it.
    """
    theme = Theme(font, em, list(colours))
    names = [name for frame in frames for name in frame.y.tick_labels or ()]
    has_long_names = any(len(name) > LONG_NAME for name in names)
    narrowest = NARROWEST_WITH_LONG_NAMES if has_long_names else NARROWEST_FIGURE
    width = math.floor(max(WIDTH, narrowest * em, NARROWEST_CHART * em * columns))
    figure = MatplotlibFigure((width / 72, 1), dpi=72, layout="constrained")
    FigureCanvasAgg(figure)
    if not frames:
        figure.set_layout_engine(None)
        return _Sheet(figure, [], Bbox.from_bounds(0, 0, width, 0), [])
    grid = figure.add_gridspec(math.ceil(len(frames) / columns), columns)
    axes = [figure.add_subplot(grid[at]) for at in range(len(frames))]
    fits = [
        set_up(ax, frame, theme, width / columns, small=columns > 1)
        for ax, frame in zip(axes, frames, strict=True)
    ]
    heights = [
        max(e.height for e in fits[at : at + columns]) for at in range(0, len(fits), columns)
    ]
    grid.set_height_ratios(heights)
    figure.set_figheight(sum(heights) / 72)
    figure.set_layout_engine(None)  # or every save would lay it out again
    ConstrainedLayoutEngine(w_pad=0.3 * em / 72, h_pad=0.2 * em / 72, hspace=0).execute(figure)
    ink = figure.get_tightbbox().transformed(figure.dpi_scale_trans)
    box = Bbox([[min(ink.x0 - 2, 0), ink.y0], [max(ink.x1 + 2, width), ink.y1]])
    for ax in axes:
        _pin_labels(ax)
    return _Sheet(figure, axes, box, [line for fit in fits for line in fit.key])


def _pin_labels(ax: Axes) -> None:
    """Keep the axis labels where the layout put them, so that no save measures the ticks again."""
    for axis in (ax.xaxis, ax.yaxis):
        to_axes = axis.label.get_transform() - ax.transAxes
        axis.set_label_coords(*to_axes.transform(axis.label.get_position()))


@contextmanager
def _cleared_afterwards(sheet: _Sheet) -> Iterator[None]:
    try:
        yield
    finally:
        added: list[Any] = [*sheet.figure.texts, *sheet.figure.legends]
        for ax in sheet.axes:
            added += [*ax.lines, *ax.patches, *ax.collections, *ax.images, *ax.texts]
            ax.containers.clear()
        for artist in added:
            artist.remove()


def _surround(sheet: _Sheet, figure: Figure, handles: dict[str, Any], em: float) -> Bbox:
    """Stack the title above the charts and the rest below, and return the whole picture's box."""
    box, gap = sheet.box, 0.4 * em
    left, right, room = box.x0 + gap, box.x1 - gap, box.width - 2 * gap
    share = sheet.figure.transFigure.inverted().transform

    def write(text: str, x: float, y: float, **look: Any) -> Text:
        across, up = share((x, y))
        return sheet.figure.text(across, up, text, **look)

    def including(artist: Any) -> Bbox:
        return Bbox.union([box, artist.get_window_extent()])

    box = Bbox.union([box, *(text.get_window_extent() for ax in sheet.axes for text in ax.texts)])
    if title := wrapped(figure.title, room, 1.08 * em, "bold"):
        box = including(
            write(title, left, box.y1 + gap, size=1.08 * em, weight="bold", va="bottom")
        )
    if handles:
        labels = [wrapped(label, room - 3 * em, em) for label in handles]
        anchor = tuple(share(((left + right) / 2, box.y0 - gap / 2)))
        box = including(
            sheet.figure.legend(
                list(handles.values()),
                labels,
                ncols=_legend_columns(labels, room, em),
                loc="upper center",
                bbox_to_anchor=anchor,
            )
        )
    if key := "\n".join(wrapped(line, room, 0.9 * em) for line in dict.fromkeys(sheet.key)):
        box = including(write(key, left, box.y0 - gap, size=0.9 * em, va="top"))
    if stamp := wrapped(figure.stamp, room, 0.9 * em):
        look = {"size": 0.9 * em, "style": "italic", "ha": "right", "va": "top"}
        box = including(write(stamp, right, box.y0 - gap, **look))
    return Bbox([np.floor([box.x0, box.y0 - gap]), np.ceil([box.x1, box.y1 + gap])])


def _legend_columns(labels: list[str], room: float, em: float) -> int:
    """Return the most columns that fit. matplotlib fills them in turn, the first ones fullest."""
    around = mpl.rcParams["legend.handlelength"] + mpl.rcParams["legend.handletextpad"]
    spacing = mpl.rcParams["legend.columnspacing"] * em
    widths = np.array([text_width(label, em) + around * em + spacing for label in labels])
    for rows in range(1, len(labels)):
        columns = math.ceil(len(labels) / rows)
        if sum(each.max() for each in np.array_split(widths, columns)) - spacing <= room:
            return columns
    return 1


def _is_formula(text: Text) -> bool:
    return "$" in text.get_text().replace(r"\$", "")
