"""From a figure's description to the bytes of a picture."""

import io
import math
import warnings
from typing import Any, Literal

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure as Canvas

from chalklab.figures.chart import Axis, Bars, Chart, Figure, Heatmap, Intervals
from chalklab.figures.layers import draw_layers, shortened, wrapped
from chalklab.figures.style import house_style

WIDTH = 6.4  # inches; 12-point text is then legible on a phone and on a slide
LINE = 0.24  # inches for a line of text
PNG_DPI = 120
_NO_DATES: dict[str, Any] = {"svg": {"Date": None, "Creator": None}, "png": {"Software": None}}
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def draw(figure: Figure, kind: Literal["svg", "png"] = "svg") -> bytes:
    """Return the picture. The same description always gives the same bytes."""
    with house_style(), warnings.catch_warnings():
        # An SVG viewer brings its own fonts for scripts that DejaVu lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        picture = io.BytesIO()
        _compose(figure).savefig(picture, format=kind, dpi=PNG_DPI, metadata=_NO_DATES[kind])
        return picture.getvalue()


def _compose(figure: Figure) -> Canvas:
    """Stack the title, the charts, the legend and the stamp, so that none covers another."""
    width = WIDTH if figure.columns == 1 else 1.4 * WIDTH
    letters = int(width * 9)  # that fit on a line
    canvas = Canvas(dpi=PNG_DPI)
    FigureCanvasAgg(canvas)
    rows = math.ceil(len(figure.charts) / figure.columns)
    grid = canvas.add_gridspec(rows, figure.columns)
    legend: dict[str, Any] = {}
    for position, chart in enumerate(figure.charts):
        legend |= draw_chart(canvas.add_subplot(grid[position]), chart, letters // figure.columns)

    title = wrapped(figure.title, letters - 3)
    labels = [shortened(label, letters - 4) for label in legend]
    legend_columns = _legend_columns(labels, int(letters * 1.2))
    top = LINE * (title.count("\n") + 1) + 0.12
    stamp = LINE if figure.stamp else 0.04
    bottom = stamp + LINE * math.ceil(len(labels) / legend_columns)
    height = top + bottom + rows * max(_height(each, figure.columns) for each in figure.charts)
    canvas.set_size_inches(width, height)

    canvas.text(0.015, 1 - 0.08 / height, title, va="top", size=13, weight="bold")
    if labels:
        place: dict[str, Any] = {
            "loc": "lower center",
            "bbox_to_anchor": (0.5, stamp / height),
            "borderpad": 0,
        }
        canvas.legend(legend.values(), labels, ncols=legend_columns, borderaxespad=0, **place)
    if figure.stamp:
        canvas.text(0.985, 0.06 / height, figure.stamp, ha="right", size=10, style="italic")
    _fit_margins(canvas, bottom / height, 1 - top / height)
    # Only now: margins measured around axes that have already shrunk come out too small.
    for axes, chart in zip(canvas.axes, figure.charts, strict=False):
        if chart.square:
            axes.set_aspect("equal")
    return canvas


def _fit_margins(canvas: Canvas, bottom: float, top: float) -> None:
    """Make room for the labels once. Left on, the layout engine draws everything twice."""
    canvas.tight_layout(pad=0.6, rect=(0, bottom, 1, top))
    canvas.set_layout_engine(None)


def _legend_columns(labels: list[str], letters: int) -> int:
    """Return the most columns that fit, with rows as evenly filled as they can be."""
    for rows in range(1, len(labels) + 1):
        columns = [labels[start : start + rows] for start in range(0, len(labels), rows)]
        if sum(max(map(len, column)) + 7 for column in columns) <= letters:
            return len(columns)
    return 1


def _height(chart: Chart, columns: int) -> float:
    """Return a chart's height in inches: lists of names need a line each."""
    named = [layer for layer in chart.layers if isinstance(layer, Bars | Intervals)]
    if named:
        names = {name for layer in named for name in layer.names}
        return 0.9 + max(len(names), 3) * (0.08 + 0.18 * len(named))
    if any(isinstance(layer, Heatmap) and len(layer.rows) > 8 for layer in chart.layers):
        return 5.6
    if columns > 2:
        return 1.3 * WIDTH / columns
    if chart.square and chart.x.limits and chart.y.limits:
        shape = (chart.y.limits[1] - chart.y.limits[0]) / (chart.x.limits[1] - chart.x.limits[0])
        return 0.7 + min(max(5.5 * shape, 2), 4.2)
    return 3.7


def draw_chart(axes: Axes, chart: Chart, letters: int) -> dict[str, Any]:
    axes.set_xscale("log" if chart.x.log else "linear")
    axes.set_yscale("log" if chart.y.log else "linear")
    legend = draw_layers(axes, chart.layers)
    _set_axis(axes.xaxis, chart.x, letters)
    _set_axis(axes.yaxis, chart.y, min(letters, 36))
    if chart.x.limits:
        axes.set_xlim(*chart.x.limits)
    if chart.y.limits:
        axes.set_ylim(*chart.y.limits)
    # A fixed y spares matplotlib from measuring the ticks to place the title.
    axes.set_title(wrapped(chart.title, letters), y=1)
    return legend


def _set_axis(target: Any, axis: Axis, letters: int) -> None:
    target.set_label_text(wrapped(axis.label, letters))
    if axis.log:
        target.set_major_formatter(lambda value, _: _power_of_ten(value))
        target.set_minor_locator(ticker.NullLocator())
        low, high = axis.limits or target.get_view_interval()
        if high < 300 * low:  # too narrow for decades alone to give a scale
            target.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    elif type(target.get_major_locator()) is ticker.AutoLocator:
        target.set_major_locator(ticker.MaxNLocator("auto", steps=[1, 2, 5, 10]))
    if axis.percent:
        target.set_major_formatter(lambda value, _: f"{100 * value:.4g}%")
    if axis.ticks is not None:
        names = axis.tick_labels and [shortened(name) for name in axis.tick_labels]
        target.set_ticks(axis.ticks, names)


def _power_of_ten(value: float) -> str:
    """Label a log axis without matplotlib's mathematics, which is switched off."""
    if 1e-3 <= value <= 1e4:
        return f"{value:,g}"
    mantissa, exponent = f"{value:.1e}".split("e")
    factor = "" if mantissa == "1.0" else f"{float(mantissa):g}×"
    return f"{factor}10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
