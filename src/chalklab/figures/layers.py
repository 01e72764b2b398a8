"""How each kind of layer is put on a pair of axes."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.patches import PathPatch
from matplotlib.path import Path

from chalklab.figures import chart
from chalklab.figures.style import colour, marker

MOST_NUMBERED_CELLS = 10  # along either side of a heat map
MANY_POINTS = 400
LONGEST_NAME = 26


def draw_layers(axes: Axes, layers: Sequence[chart.Layer]) -> dict[str, Any]:
    """Draw the layers, and return the legend's artists by label."""
    named = [layer for layer in layers if isinstance(layer, chart.Bars | chart.Intervals)]
    names = list(dict.fromkeys(name for layer in named for name in layer.names))
    legend = {}
    slot = 0
    for layer in layers:
        if isinstance(layer, chart.Bars | chart.Intervals):
            thickness = 0.76 / len(named)
            offset = (slot - (len(named) - 1) / 2) * thickness
            rows = np.array([names.index(name) for name in layer.names]) + offset
            artist = _draw_named(axes, layer, rows, thickness)
            slot += 1
        else:
            artist = _DRAW[type(layer)](axes, layer)
        if label := getattr(layer, "label", ""):
            legend[label] = artist
    if names:
        axes.set_yticks(range(len(names)), [shortened(name) for name in names])
        axes.set_ylim(len(names) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
    return legend


def shortened(text: Any, longest: int = LONGEST_NAME) -> str:
    """Fit a name on one line. Control characters go, since XML cannot hold them."""
    text = "".join(each if each.isprintable() else " " for each in str(text))
    return text if len(text) <= longest else f"{text[: longest - 9]}…{text[-8:]}"


def wrapped(text: str, width: int) -> str:
    return textwrap.fill(shortened(text, 3 * width), width)


def _floats(values: chart.Values) -> Any:
    return np.asarray(values, dtype=float)


def _points(axes: Axes, layer: chart.Points) -> Any:
    crowded = len(layer.x) > MANY_POINTS or axes.get_gridspec().ncols > 2  # type: ignore[union-attr]
    look: dict[str, Any] = {"color": colour(layer.style), "mec": "white", "mew": 0.5, "zorder": 4}
    if layer.mark == "star":
        look |= {"marker": "*", "ms": 20, "mew": 0.9, "zorder": 6}
    elif layer.mark == "ring":
        look |= {"marker": "o", "ms": 15, "mfc": "none", "mec": look["color"], "mew": 1.5}
    else:
        look |= {"marker": marker(layer.style), "ms": 4.5 if crowded else 7, "alpha": 0.9}
    return axes.plot(_floats(layer.x), _floats(layer.y), linestyle="none", **look)[0]


def _stroke(layer: chart.Line | chart.Paths) -> dict[str, Any]:
    return {"color": colour(layer.style), "ls": layer.dash, "lw": 0.7 if layer.thin else 2}


def _line(axes: Axes, layer: chart.Line) -> Any:
    dots = marker(layer.style) if layer.markers else ""
    return axes.plot(_floats(layer.x), _floats(layer.y), marker=dots, zorder=3, **_stroke(layer))[0]


def _band(axes: Axes, layer: chart.Band) -> Any:
    x, low, high = _floats(layer.x), _floats(layer.low), _floats(layer.high)
    return axes.fill_between(x, low, high, color=colour(layer.style), alpha=0.2, linewidth=0)


def _guide(axes: Axes, layer: chart.Guide) -> Any:
    across = axes.axvline if layer.axis == "x" else axes.axhline
    return across(layer.at, color=colour(layer.style), ls=layer.dash, lw=1.3, zorder=2)


def _paths(axes: Axes, layer: chart.Paths) -> Any:
    gap = np.full((1, 2), np.nan)  # one artist draws far quicker than one per path
    joined = np.vstack([gap, *(part for path in layer.paths for part in (_floats(path), gap))])
    return axes.plot(*joined.T, zorder=2 if layer.thin else 3, **_stroke(layer))[0]


def _area(axes: Axes, layer: chart.Area) -> Any:
    outline = Path.make_compound_path(*(Path(_floats(ring), closed=True) for ring in layer.rings))
    red, green, blue = (0.8 + 0.2 * part for part in to_rgb(colour(layer.style)))
    return axes.add_artist(PathPatch(outline, facecolor=(red, green, blue), lw=0, zorder=0))


def _histogram(axes: Axes, layer: chart.Histogram) -> Any:
    heights, edges = _floats(layer.heights), _floats(layer.edges)
    return axes.stairs(heights, edges, fill=True, color=colour(layer.style), alpha=0.55)


def _draw_named(
    axes: Axes, layer: chart.Bars | chart.Intervals, rows: Any, thickness: float
) -> Any:
    values, paint = _floats(layer.values), colour(layer.style)
    if isinstance(layer, chart.Intervals):
        axes.hlines(rows, _floats(layer.low), _floats(layer.high), color=paint, lw=2)
        return axes.plot(values, rows, marker(layer.style), color=paint, ms=7)[0]
    hatch = ["", "///", "..", "xx"][max(layer.style, 0) % 4] if layer.label else ""
    bars = axes.barh(rows, values, thickness, color=paint, hatch=hatch, edgecolor="white", lw=0)
    if layer.number_format:
        numbers = [format(value, layer.number_format) for value in values]
        axes.bar_label(bars, numbers, padding=3, fontsize=10)
        axes.margins(x=0.14)
    return bars


def _heatmap(axes: Axes, layer: chart.Heatmap) -> None:
    values = _floats(layer.values)
    height, width = values.shape
    edges = np.arange(width + 1) - 0.5, np.arange(height + 1) - 0.5
    cells = axes.pcolormesh(*edges, np.ma.masked_invalid(values), cmap="Blues")
    axes.invert_yaxis()
    columns = [shortened(name) for name in layer.columns]
    slanted: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
    crowded = (max(map(len, columns)) + 1) * width > 40
    size = 11 if max(height, width) <= 12 else 9
    axes.set_xticks(range(width), columns, size=size, **(slanted if crowded else {}))
    axes.set_yticks(range(height), [shortened(name) for name in layer.rows], size=size)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.figure.colorbar(cells, ax=axes, label=layer.scale_label).outline.set_visible(False)
    if max(height, width) <= MOST_NUMBERED_CELLS:
        is_dark = np.asarray(cells.norm(values)) > 0.6
        for (row, column), value in np.ndenumerate(values):
            text = "–" if np.isnan(value) else format(value, layer.number_format)
            ink = "white" if is_dark[row, column] else colour(chart.INK)
            size = 12 if width <= 5 else 9
            axes.text(column, row, text, ha="center", va="center", color=ink, size=size)


_DRAW: dict[type, Any] = {
    chart.Points: _points,
    chart.Line: _line,
    chart.Band: _band,
    chart.Guide: _guide,
    chart.Paths: _paths,
    chart.Area: _area,
    chart.Histogram: _histogram,
    chart.Heatmap: _heatmap,
}
