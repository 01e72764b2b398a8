"""Which of matplotlib's locators and formatters an axis gets. Lengths are in points."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib import dates, ticker
from matplotlib.axis import Axis

from chalklab.figures.frame import AxisFrame
from chalklab.figures.labels import literal

MAX_INTERVALS = 8
DIGIT_WIDTH = 0.64  # in ems
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
# For ticks at years, months, days, hours, minutes and seconds.
_DATE_FORMATS: dict[str, Any] = {
    "formats": ["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%H:%M:%S"],
    "zero_formats": ["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M:%S"],
    "offset_formats": ["", "%Y", "%Y", "%d %b %Y", "%d %b %Y", "%d %b %Y"],
}
Ticker = tuple[ticker.Locator, ticker.Formatter]


def set_ticks(axis: Axis, frame: AxisFrame, length: float, em: float, across: bool) -> float:
    """Use the finest ticks whose labels do not touch, on an axis that has its limits.

    Return the width of the longest label.
    """
    axis.set_minor_locator(ticker.NullLocator())
    low, high = sorted(axis.get_view_interval())
    scaled = axis.get_transform().transform
    start, end = scaled(np.array([low, high]))
    for locator, formatter in _tickers(frame, low, high):
        axis.set_major_locator(locator)
        axis.set_major_formatter(formatter)
        values = np.asarray(locator(), dtype=float)
        letters = np.array([len(label) for label in formatter.format_ticks(list(values))])
        needs = (DIGIT_WIDTH * letters + 0.2 if across else np.full(len(values), 1.2)) * em
        if frame.ticks is None:  # those that were asked for may stand closer
            needs += 0.7 * em
        shown = (low <= values) & (values <= high)
        gaps = np.abs(np.diff(scaled(values[shown]))) / (end - start) * length
        if np.all(gaps >= (needs[shown][1:] + needs[shown][:-1]) / 2):
            break
    return float(DIGIT_WIDTH * em * letters[shown].max(initial=0))


def _tickers(frame: AxisFrame, low: float, high: float) -> Iterator[Ticker]:
    """Yield choices of ticks, from the finest."""
    if frame.ticks is not None:
        marked = 0 if frame.marked is None else frame.ticks.index(frame.marked)
        for step in range(1, len(frame.ticks) + 2):
            kept = slice(marked % step, None, step)
            formatter = _formatter(frame, low, high)
            if frame.tick_labels is not None:
                formatter = ticker.FixedFormatter(list(map(literal, frame.tick_labels[kept])))
            yield ticker.FixedLocator(frame.ticks[kept]), formatter
        return
    if frame.log and 5 < high / low < 300:  # too narrow for powers of ten alone to give a scale
        yield ticker.LogLocator(subs=(1, 2, 5), numticks=99), _formatter(frame, low, high)
    for most in range(MAX_INTERVALS, 0, -1):
        locator: Any
        if frame.dates:
            locator = dates.AutoDateLocator(minticks=2, maxticks=max(most + 1, 6))
            yield locator, dates.ConciseDateFormatter(locator, **_DATE_FORMATS)
        elif frame.log and high / low > 30:
            yield ticker.LogLocator(numticks=most + 1), _formatter(frame, low, high)
        else:
            locator = ticker.MaxNLocator(most, steps=[1, 2, 5, 10], integer=frame.integer)
            yield locator, _formatter(frame, low, high)
    fewest = tuple(at for at in locator() if low <= at <= high)
    yield from _tickers(replace(frame, ticks=fewest, tick_labels=None), low, high)


def _formatter(frame: AxisFrame, low: float, high: float) -> ticker.Formatter:
    """All labels of an axis take one form, and none needs an offset or a factor to be read."""
    largest = max(abs(low), abs(high))
    if frame.dates:
        return dates.DateFormatter("%Y-%m-%d")
    if frame.percent:
        return ticker.FuncFormatter(lambda value, _: _decimal(round(100 * value, 12)) + "%")
    if largest >= (1e7 if frame.log else 1e13) or (low if frame.log else largest) < 1e-4:
        rounding_error = 1e-12 * largest if low <= 0 else 0
        return ticker.FuncFormatter(lambda value, _: _power(value, rounding_error))
    if frame.log or largest >= 1e4:
        return ticker.FuncFormatter(lambda value, _: _decimal(value))
    return ticker.ScalarFormatter(useOffset=False)


def _decimal(value: float) -> str:
    return f"{value:z,.14g}".replace("-", "−")


def _power(value: float, rounding_error: float) -> str:
    """Return "2×10⁹". Unlike matplotlib's formula for it, this stays text in an SVG."""
    if abs(value) <= rounding_error or not np.isfinite(value):
        return "0"
    mantissa, exponent = f"{value:.11e}".split("e")
    factor = "" if float(mantissa) == 1 else f"{_decimal(float(mantissa))}×"
    return f"{factor}10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
