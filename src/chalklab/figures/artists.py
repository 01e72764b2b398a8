"""Each kind of layer as matplotlib's artists, on Axes that have their frame."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.patheffects import withStroke

from chalklab.figures import chart
from chalklab.figures.axes import colour_map
from chalklab.figures.frame import ColourScale, Frame, bar_numbers, floats
from chalklab.figures.labels import text_width
from chalklab.figures.theme import Theme, marker

MANY_POINTS = 400
MAX_NUMBERED_CELLS = 10  # along either side
SMALLEST_NUMBER = 0.75  # in ems
HATCHES = ["", "///", "..", "xx"]
LUMA = [0.3, 0.59, 0.11]  # how bright red, green and blue look
# The order of painting. A fitted curve lies over its rows, or many rows would hide it.
REGIONS, FILLS, GUIDES, PATHS, POINTS, CURVES, MARKS = range(7)


def add_layers(
    ax: Axes, layers: Sequence[chart.Layer], frame: Frame, theme: Theme, small: bool = False
) -> dict[str, Any]:
    """Return the legend's handles by label."""
    series = [each for each in layers if isinstance(each, chart.Bars | chart.Intervals)]
    names = dict.fromkeys(name for each in series for name in each.names)
    row_of = {name: row for row, name in enumerate(names)}
    thickness = 0.8 / max(len(series), 1)
    offsets = iter((np.arange(len(series)) - (len(series) - 1) / 2) * thickness)
    handles = {}
    for layer in layers:
        if isinstance(layer, chart.Heatmap):
            assert frame.colours is not None
            _heatmap(ax, layer, frame.colours, theme)
            continue
        colour = theme.colour(layer.style)
        match layer:
            case chart.Bars() | chart.Intervals():
                rows = np.array([row_of[name] for name in layer.names]) + next(offsets)
                add: Any = _bars if isinstance(layer, chart.Bars) else _intervals
                handle = add(ax, layer, colour, rows, thickness)
            case chart.Points():
                handle = _points(ax, layer, colour, small)
            case chart.Paths():
                handle = _paths(ax, layer, colour, outlined=frame.colours is not None)
            case chart.Line():
                handle = _line(ax, layer, colour)
            case chart.Band():
                handle = _band(ax, layer, colour)
            case chart.Guide():
                handle = _guide(ax, layer, colour)
            case chart.Area():
                handle = _area(ax, layer, colour)
            case chart.Histogram():
                handle = _histogram(ax, layer, colour)
        if layer.label:
            handles[layer.label] = handle
    return handles


def _points(ax: Axes, layer: chart.Points, colour: str, small: bool) -> Any:
    size = 4.5 if small or len(layer.x) > MANY_POINTS else 7
    looks: dict[str, dict[str, Any]] = {
        "class": {"marker": marker(layer.style), "ms": size, "mew": 0.5, "alpha": 0.9},
        "star": {"marker": "*", "ms": 20, "mew": 0.9, "zorder": MARKS + 1},
        "ring": {
            "marker": "o",
            "ms": 15,
            "mew": 1.5,
            "mec": colour,
            "mfc": "none",
            "zorder": MARKS,
        },
    }
    usual: Any = {"color": colour, "mec": "white", "ls": "none", "zorder": POINTS}
    return ax.plot(floats(layer.x), floats(layer.y), **usual | looks[layer.mark])[0]


def _stroke(layer: chart.Line | chart.Paths, colour: str, zorder: int) -> dict[str, Any]:
    width, zorder = (0.7, GUIDES) if layer.thin else (2, zorder)
    return {"color": colour, "ls": layer.dash, "lw": width, "zorder": zorder}


def _line(ax: Axes, layer: chart.Line, colour: str) -> Any:
    dots: Any = {"marker": marker(layer.style), "ms": 7, "mew": 0} if layer.markers else {}
    return ax.plot(floats(layer.x), floats(layer.y), **_stroke(layer, colour, CURVES), **dots)[0]


def _paths(ax: Axes, layer: chart.Paths, colour: str, outlined: bool) -> Any:
    """An `outlined` path has a white edge, and so shows on dark cells too."""
    gap = np.full((1, 2), np.nan)
    x, y = np.vstack([gap, *(part for path in layer.paths for part in (floats(path), gap))]).T
    [line] = ax.plot(x, y, **_stroke(layer, colour, PATHS))
    if outlined:
        solid = {"dash_offset": 0, "dash_list": None}
        edge = withStroke(linewidth=line.get_linewidth() + 2, foreground="white", dashes=solid)
        line.set_path_effects([edge])
    return line


def _band(ax: Axes, layer: chart.Band, colour: str) -> Any:
    x, low, high = np.broadcast_arrays(*map(floats, (layer.x, layer.low, layer.high)))
    return ax.fill_between(x, low, high, color=colour, alpha=0.2, lw=0, zorder=FILLS)


def _guide(ax: Axes, layer: chart.Guide, colour: str) -> Any:
    across: Any = ax.axvline if layer.axis == "x" else ax.axhline
    return across(float(floats(layer.at)), color=colour, ls=layer.dash, lw=1.3, zorder=GUIDES)


def _area(ax: Axes, layer: chart.Area, colour: str) -> Any:
    tint: Any = tuple(0.8 + 0.2 * part for part in to_rgb(colour))
    rings = Path.make_compound_path(*(Path(floats(ring), closed=True) for ring in layer.rings))
    # add_patch would walk every vertex to update the limits, which are set already.
    return ax.add_artist(PathPatch(rings, facecolor=tint, lw=0, zorder=REGIONS))


def _histogram(ax: Axes, layer: chart.Histogram, colour: str) -> Any:
    x = np.repeat(floats(layer.edges), 2)[1:-1]
    heights = np.repeat(np.nan_to_num(floats(layer.heights)), 2)
    return ax.fill_between(x, heights, color=colour, alpha=0.55, lw=0, zorder=FILLS)


def _bars(ax: Axes, layer: chart.Bars, colour: str, rows: Any, thickness: float) -> Any:
    hatch = HATCHES[max(layer.style, 0) % len(HATCHES)] if layer.label else ""
    values = floats(layer.values)
    look: Any = {"color": colour, "hatch": hatch, "hatchcolor": "white", "zorder": FILLS}
    bars = ax.barh(rows, np.nan_to_num(values), thickness, **look)
    if layer.number_format:
        ax.bar_label(bars, bar_numbers(layer), padding=4)
    return bars


def _intervals(ax: Axes, layer: chart.Intervals, colour: str, rows: Any, thickness: float) -> Any:
    values = floats(layer.values)
    if layer.bars:
        ax.barh(rows, np.nan_to_num(values), thickness, color=colour, alpha=0.25, zorder=FILLS)
    ends = zip(floats(layer.low), floats(layer.high), rows, strict=True)
    spans = chart.Paths([[(low, row), (high, row)] for low, high, row in ends])
    [dots] = ax.plot(values, rows, marker(layer.style), color=colour, ms=7, mew=0, zorder=POINTS)
    return _paths(ax, spans, colour, outlined=False), dots


def _heatmap(ax: Axes, layer: chart.Heatmap, colours: ColourScale, theme: Theme) -> None:
    """Write each cell's number where the cells are few, and wide enough to hold it legibly."""
    values, scale = floats(layer.values), colour_map(colours, theme)
    if not values.size:
        return
    shades = scale.to_rgba(np.ma.masked_invalid(values))
    ax.imshow(shades, aspect=ax.get_aspect(), interpolation="nearest", zorder=REGIONS)
    if max(values.shape) > MAX_NUMBERED_CELLS:
        return
    numbers = {
        cell: "–" if np.isnan(value) else format(value, layer.number_format).replace("-", "−")
        for cell, value in np.ndenumerate(values)
    }
    cell_width = ax.bbox.width * 72 / ax.figure.dpi / values.shape[1]
    ems = min(0.85 * cell_width / text_width(max(numbers.values(), key=len), theme.size), 1)
    if ems < SMALLEST_NUMBER:
        return
    for (row, column), number in numbers.items():
        *colour, opacity = shades[row, column]
        ink = "white" if opacity and np.dot(colour, LUMA) < 0.52 else theme.colour(chart.INK)
        look: Any = {"color": ink, "size": ems * theme.size, "zorder": MARKS}
        ax.text(column, row, number, ha="center", va="center", **look)
