"""Each kind of layer as shapes in the data's coordinates."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.path import Path

from chalklab.figures import chart
from chalklab.figures.canvas import Paint, rectangle, segments
from chalklab.figures.theme import Theme, marker

MANY_POINTS = 400
HATCHES = ["", "///", "..", "xx"]


class Shape(NamedTuple):
    """Shapes are painted by rising `zorder`. Those at 0 are background, and set no limits.

    Along the axis that a shape `spans`, 0 and 1 are the chart's edges.
    """

    path: Path
    paint: Paint
    zorder: int
    spans: str = ""


class Scene:
    """All that a chart's layers put inside its axes. A `small` chart is one of several in a row."""

    def __init__(self, layers: Sequence[chart.Layer], theme: Theme, small: bool = False) -> None:
        self.theme, self.small = theme, small
        self.shapes: list[Shape] = []
        self.legend: dict[str, list[Paint]] = {}
        self.bar_ends: list[tuple[float, float, str]] = []  # x, y and the number to write there
        self.from_zero = ""  # the axis that gets no margin beyond zero
        # Bars and intervals have a row for each name, which their series share side by side.
        series = [layer for layer in layers if isinstance(layer, chart.Bars | chart.Intervals)]
        self.series = len(series)
        self.names = list(dict.fromkeys(name for layer in series for name in layer.names))
        row_of = {name: row for row, name in enumerate(self.names)}
        slots = iter(np.arange(self.series) - (self.series - 1) / 2)
        for layer in layers:
            if isinstance(layer, chart.Bars | chart.Intervals):
                thickness = 0.76 / self.series
                rows = np.array([row_of[name] for name in layer.names]) + next(slots) * thickness
                shapes = _SHAPES[type(layer)](self, layer, rows, thickness)
            else:
                shapes = _SHAPES[type(layer)](self, layer)
            self.shapes += shapes
            if label := getattr(layer, "label", ""):
                self.legend[label] = [shape.paint for shape in shapes]
        self.shapes.sort(key=lambda shape: shape.zorder)


def floats(values: chart.Values) -> Any:
    return np.asarray(values, dtype=float)


def _polyline(x: chart.Values, y: chart.Values) -> Path:
    return Path(np.column_stack([floats(x), floats(y)]))


def _points(scene: Scene, layer: chart.Points) -> list[Shape]:
    colour, path = scene.theme.colour(layer.style), _polyline(layer.x, layer.y)
    if layer.mark == "star":
        return [Shape(path, Paint(colour, "white", 0.9, marker="*", size=20), 6)]
    if layer.mark == "ring":
        return [Shape(path, Paint(None, colour, 1.5, marker="o", size=15), 4)]
    size = 4.5 if scene.small or len(layer.x) > MANY_POINTS else 7
    paint = Paint(colour, "white", 0.5, alpha=0.9, marker=marker(layer.style), size=size)
    return [Shape(path, paint, 4)]


def _stroke(scene: Scene, layer: chart.Line | chart.Paths) -> Paint:
    return Paint(None, scene.theme.colour(layer.style), 0.7 if layer.thin else 2, layer.dash)


def _dots(scene: Scene, path: Path, style: int) -> Shape:
    return Shape(path, Paint(scene.theme.colour(style), marker=marker(style), size=7), 3)


def _line(scene: Scene, layer: chart.Line) -> list[Shape]:
    path = _polyline(layer.x, layer.y)
    dots = [_dots(scene, path, layer.style)] if layer.markers else []
    return [Shape(path, _stroke(scene, layer), 3), *dots]


def _band(scene: Scene, layer: chart.Band) -> list[Shape]:
    rows = np.column_stack(np.broadcast_arrays(*map(floats, (layer.x, layer.low, layer.high))))
    gaps = np.flatnonzero(~np.isfinite(rows).all(axis=1))
    pieces = [part[np.isfinite(part).all(axis=1)] for part in np.split(rows, gaps)]
    # Each piece's outline runs out along (x, low), and back along (x, high).
    outline = _rings([np.vstack([p[:, :2], p[::-1, ::2], p[:1, :2]]) for p in pieces if len(p)])
    return [Shape(outline, Paint(scene.theme.colour(layer.style), alpha=0.2), 1)]


def _guide(scene: Scene, layer: chart.Guide) -> list[Shape]:
    paint, at = Paint(None, scene.theme.colour(layer.style), 1.3, layer.dash), [layer.at] * 2
    if layer.axis == "x":
        return [Shape(_polyline(at, [0, 1]), paint, 2, spans="y")]
    return [Shape(_polyline([0, 1], at), paint, 2, spans="x")]


def _paths(scene: Scene, layer: chart.Paths) -> list[Shape]:
    gap = np.full((1, 2), np.nan)
    joined = np.vstack([gap, *(part for path in layer.paths for part in (floats(path), gap))])
    return [Shape(Path(joined), _stroke(scene, layer), 2 if layer.thin else 3)]


def _rings(rings: Sequence[chart.Values]) -> Path:
    return Path.make_compound_path(*(Path(floats(ring), closed=True) for ring in rings))


def _area(scene: Scene, layer: chart.Area) -> list[Shape]:
    tint = tuple(0.8 + 0.2 * part for part in to_rgb(scene.theme.colour(layer.style)))
    return [Shape(_rings(layer.rings), Paint(tint), 0)]


def _histogram(scene: Scene, layer: chart.Histogram) -> list[Shape]:
    scene.from_zero = "y"
    heights = np.nan_to_num(floats(layer.heights), posinf=0, neginf=0)
    steps = _polyline(np.repeat(floats(layer.edges), 2), [0, *np.repeat(heights, 2), 0])
    return [Shape(steps, Paint(scene.theme.colour(layer.style), alpha=0.55), 1)]


def _bars(scene: Scene, layer: chart.Bars, rows: Any, thickness: float) -> list[Shape]:
    scene.from_zero = "x"
    ends = [(x, y) for x, y in zip(floats(layer.values), rows, strict=True) if np.isfinite(x)]
    if layer.number_format:
        scene.bar_ends += [(x, y, format(x, layer.number_format)) for x, y in ends]
    bars = Path.make_compound_path(
        *(rectangle(0, y - thickness / 2, x, thickness) for x, y in ends)
    )
    hatch = HATCHES[max(layer.style, 0) % len(HATCHES)] if layer.label else ""
    return [Shape(bars, Paint(scene.theme.colour(layer.style), hatch=hatch), 1)]


def _intervals(scene: Scene, layer: chart.Intervals, rows: Any, thickness: float) -> list[Shape]:
    lines = segments(floats(layer.low), rows, floats(layer.high), rows)
    dots = _dots(scene, _polyline(layer.values, rows), layer.style)
    colour = scene.theme.colour(layer.style)
    shapes = [Shape(lines, Paint(None, colour, 2), 3), dots]
    if layer.bars:
        [bars] = _bars(scene, chart.Bars(layer.names, layer.values), rows, thickness)
        shapes.insert(0, bars._replace(paint=Paint(colour, alpha=0.25)))
    return shapes


_SHAPES: dict[type, Any] = {
    chart.Points: _points,
    chart.Line: _line,
    chart.Band: _band,
    chart.Guide: _guide,
    chart.Paths: _paths,
    chart.Area: _area,
    chart.Histogram: _histogram,
    chart.Bars: _bars,
    chart.Intervals: _intervals,
    chart.Heatmap: lambda *_: [],  # it has a panel of its own
}
