"""A chart without its data: all that decides its limits, ticks, labels and layout.

Charts with equal frames can be drawn in turn on the same Axes.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chalklab.arrays import Floats
from chalklab.figures import chart
from chalklab.figures.chart import Axis, Bars, Chart, Guide, Heatmap, Histogram, Intervals

Range = tuple[float, float]


@dataclass(frozen=True)
class AxisFrame:
    label: str = ""
    limits: Range | None = None
    data_range: Range | None = None  # where no limits are given
    log: bool = False
    percent: bool = False
    dates: bool = False
    integer: bool = False  # all the data is whole, so the ticks are too
    from_zero: bool = False  # bars stand on zero, with no margin beyond it
    ticks: tuple[float, ...] | None = None
    tick_labels: tuple[str, ...] | None = None
    marked: float | None = None  # a tick with a guide on it, which thinning keeps
    categorical: bool = False  # every tick names a row or a column, so none may be left out


@dataclass(frozen=True)
class ColourScale:
    label: str
    limits: Range
    data_range: Range
    integer: bool
    diverging: bool  # each sign has its own colour


@dataclass(frozen=True)
class Frame:
    x: AxisFrame
    y: AxisFrame
    title: str = ""
    square: bool = False
    series: int = 0  # of bars or intervals, side by side in each row
    bar_number: str = ""  # the longest that is written at a bar's end
    colours: ColourScale | None = None  # of a heat map


def frame_of(described: Chart) -> Frame:
    layers = described.layers
    frame = Frame(_axis_frame(described, "x"), _axis_frame(described, "y"))
    frame = replace(frame, title=described.title, square=described.square)
    if cells := next((each for each in layers if isinstance(each, Heatmap)), None):
        values = _finite([cells.values])
        data_range = _range(values) or (0, 1)
        limits = _range(_finite([[] if cells.limits is None else cells.limits])) or data_range
        diverging = cells.limits is not None and limits[0] < 0 < limits[1]
        return replace(
            frame,
            x=_named(described.x, cells.columns),
            y=_named(described.y, cells.rows, downwards=True),
            colours=ColourScale(
                cells.scale_label, limits, data_range, _is_whole(values), diverging
            ),
        )
    if series := [each for each in layers if isinstance(each, Bars | Intervals)]:
        names = list(dict.fromkeys(name for each in series for name in each.names))
        numbers = [text for each in series if isinstance(each, Bars) for text in bar_numbers(each)]
        return replace(
            frame,
            y=_named(Axis(described.y.label), names, downwards=True),
            series=len(series),
            bar_number=max(numbers, key=len, default=""),
        )
    return frame


def floats(values: chart.Values) -> Floats:
    """Return an array in which an infinite value leaves a gap, as NaN does."""
    array = np.asarray(values, dtype=float)
    return np.where(np.isfinite(array), array, np.nan)


def bar_numbers(bars: Bars) -> list[str]:
    return [
        format(value, bars.number_format).replace("-", "−") if np.isfinite(value) else ""
        for value in (floats(bars.values) if bars.number_format else [])
    ]


def _axis_frame(described: Chart, name: str) -> AxisFrame:
    axis: Axis = getattr(described, name)
    layers, ticks = described.layers, None if axis.ticks is None else _tuple(axis.ticks)
    data = _finite(part for each in layers for part in _coordinates(each)[name == "y"])
    guides = _finite([each.at] for each in layers if isinstance(each, Guide) and each.axis == name)
    shown = _finite([data, guides, ticks or []])
    limits = _finite([[] if axis.limits is None else axis.limits])
    if axis.log:
        shown, limits = shown[shown > 0], limits[limits > 0]
    is_limited = len(limits) == 2 and limits[0] != limits[1]
    has_bars = any(isinstance(each, Bars) or getattr(each, "bars", False) for each in layers)
    return AxisFrame(
        axis.label,
        limits=_tuple(limits) if is_limited else None,
        data_range=None if is_limited else _range(shown),
        log=axis.log,
        percent=axis.percent,
        dates=axis.dates,
        integer=_is_whole(data) and not axis.percent,
        from_zero=has_bars if name == "x" else any(isinstance(e, Histogram) for e in layers),
        ticks=ticks,
        tick_labels=None if axis.tick_labels is None else tuple(map(str, axis.tick_labels)),
        marked=next((at for at in ticks or () if at in guides), None),
    )


def _coordinates(layer: chart.Layer) -> tuple[Sequence[Any], Sequence[Any]]:
    """Return the values that a layer needs in view, along x and along y."""
    match layer:
        case chart.Points() | chart.Line():
            return [layer.x], [layer.y]
        case chart.Band():
            return [layer.x], [layer.low, layer.high]
        case chart.Paths():
            x, y = np.vstack([np.empty((0, 2)), *map(floats, layer.paths)]).T
            return [x], [y]
        case Histogram():
            return [layer.edges], [layer.heights, 0]
        case Bars():
            return [layer.values, 0], []
        case Intervals():
            return [layer.values, layer.low, layer.high, 0 if layer.bars else np.nan], []
    return [], []


def _named(axis: Axis, names: Sequence[str], downwards: bool = False) -> AxisFrame:
    """Return an axis with a name at 0, 1, 2…, or only at those of them that are its `ticks`."""
    ticks = _tuple(range(len(names)) if axis.ticks is None else axis.ticks)
    first, last = -0.5, max(len(names), 1) - 0.5
    return AxisFrame(
        axis.label,
        limits=(last, first) if downwards else (first, last),
        ticks=ticks,
        tick_labels=tuple(str(names[int(at)]) for at in ticks),
        categorical=axis.ticks is None,
    )


def _finite(parts: Iterable[Any]) -> Floats:
    values = np.concatenate([[], *(floats(part).ravel() for part in parts)])
    return values[np.isfinite(values)]


def _range(values: Floats) -> Range | None:
    return _tuple([values.min(), values.max()]) if len(values) else None


def _tuple(values: Any) -> Any:
    return tuple(float(each) + 0.0 for each in values)  # −0.0 equals 0.0, and must look the same


def _is_whole(values: Floats) -> bool:
    return bool(len(values) and np.all(values == np.round(values)))
