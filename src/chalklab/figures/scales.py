"""From data to a position along an axis, and the ticks that fit there."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from chalklab.figures.chart import Axis

MARGIN = 0.05  # of the data's range, on each side
MOST_INTERVALS = 9
Ticks = list[tuple[float, str]]  # a share of the axis's length, and its label
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass
class Scale:
    """`low` and `high` are the axis's ends: on a log axis, their logarithms."""

    axis: Axis
    low: float
    high: float

    @classmethod
    def around(cls, axis: Axis, values: Any, from_zero: bool = False) -> "Scale":
        ends = np.asarray([] if axis.limits is None else axis.limits, dtype=float)
        if len(ends) and np.isfinite(ends := _transformed(axis, ends)).all():
            return cls(axis, *(ends if ends[0] != ends[1] else _widened(*ends)))
        values = np.concatenate([values, [] if axis.ticks is None else axis.ticks])
        values = _transformed(axis, values)
        values = values[np.isfinite(values)]
        low, high = _widened(values.min(), values.max()) if len(values) else (0, 1)
        below, above = (
            0 if from_zero and end == 0 and not axis.log else MARGIN * (high - low)
            for end in (low, high)
        )
        return cls(axis, low - below, high + above)

    @property
    def span(self) -> float:
        return abs(self.high - self.low)

    def span_at_least(self, span: float) -> None:
        extra = np.sign(self.high - self.low) * max(span - self.span, 0) / 2
        self.low, self.high = self.low - extra, self.high + extra

    def share(self, values: Any) -> Any:
        """Return 0 at the low end and 1 at the high one. A log axis puts zero far below."""
        values = _transformed(self.axis, np.asarray(values, float))
        position = (values - self.low) / (self.high - self.low)
        return np.where(np.isposinf(position), np.nan, np.clip(position, -1e3, 1e3))

    def ticks(self, length: float, room: Callable[[str], float]) -> Ticks:
        """Return as many ticks as fit along `length`, where each label needs its `room`."""
        for values in self._tick_candidates():
            shares = self.share(values)
            ticks = sorted(zip(shares.tolist(), self._labels(values), strict=True))
            ticks = [tick for tick in ticks if -1e-9 <= tick[0] <= 1 + 1e-9]
            if _thinned(ticks, length, room) == ticks:
                break
        return _thinned(ticks, length, room)

    def _tick_candidates(self) -> Any:
        """Yield sets of ticks, from the finest."""
        low, high = sorted((self.low, self.high))
        if self.axis.ticks is not None:
            yield np.asarray(self.axis.ticks, dtype=float)
        elif self.axis.log and self.span >= 0.7:
            decades = np.arange(np.floor(low), np.ceil(high) + 1)
            if self.span < 2.5:  # too narrow for decades alone to give a scale
                yield np.outer(10**decades, [1, 2, 5]).ravel()
            if self.span >= 1.5:
                for intervals in range(MOST_INTERVALS, 1, -1):
                    powers = np.array(MaxNLocator(intervals, integer=True).tick_values(low, high))
                    yield 10 ** powers[np.abs(powers) <= 308]  # the range of a float
        else:
            ends = (10**low, 10**high) if self.axis.log else (low, high)
            for intervals in range(MOST_INTERVALS, 0, -1):
                yield MaxNLocator(intervals, steps=[1, 2, 5, 10]).tick_values(*ends)

    def _labels(self, values: Any) -> list[str]:
        if self.axis.ticks is not None and self.axis.tick_labels is not None:
            return list(self.axis.tick_labels)
        if self.axis.percent:
            return [f"{label}%" for label in _numbers(100 * values)]
        if self.axis.log:
            return [f"{each:,g}" if 1e-3 <= each <= 1e4 else _power(each) for each in values]
        return _numbers(values)


def _transformed(axis: Axis, values: Any) -> Any:
    with np.errstate(divide="ignore"):
        return np.log10(np.maximum(values, 0)) if axis.log else values


def _widened(low: float, high: float) -> tuple[float, float]:
    """Widen a range whose ends are equal, up to rounding error."""
    size = max(abs(low), abs(high))
    extra = 0 if high - low > 1e-13 * size else MARGIN * (size or 1)
    return low - extra, high + extra


def _thinned(ticks: Ticks, length: float, room: Callable[[str], float]) -> Ticks:
    """Keep every tick, or else every second, third and so on, until no labels touch."""
    shares, needs = np.array([at for at, _ in ticks]), np.array([room(text) for _, text in ticks])
    for step in range(1, len(ticks)):
        if np.all(np.diff(shares[::step]) * length >= (needs[::step][1:] + needs[::step][:-1]) / 2):
            return ticks[::step]
    return ticks[:1]


def _numbers(values: Any) -> list[str]:
    """Write values with the fewest decimals that show them all."""
    if not len(values):
        return []
    largest, tolerance = np.abs(values).max(), 1e-4 * (np.ptp(values) or np.abs(values).max())
    if largest >= 1e9 or 0 < largest < 1e-4:
        return [_power(each) if abs(each) > tolerance else "0" for each in values]
    exact = (d for d in range(16) if np.abs(np.round(values, d) - values).max() <= tolerance)
    decimals, commas = next(exact, 16), "," if largest >= 1e4 else ""
    return [f"{each:z{commas}.{decimals}f}".replace("-", "−") for each in values]


def _power(value: float) -> str:
    """Return "2×10⁹"."""
    mantissa, exponent = f"{value:.11e}".split("e")
    factor = f"{float(mantissa):.12g}×".replace("-", "−")
    return f"{'' if factor == '1×' else factor}10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
