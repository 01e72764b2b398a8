"""The cubic smoothing spline by two sweeps along x, in linear time.

Between knots the spline is a cubic, so its values f and slopes g at the knots decide it. A sweep
carries what the points behind it say about the next knot, as the quadratic cost

    a f² + 2b fg + c g² − 2(u f + v g).

This is a Kalman filter in information form. The usual banded equations divide by the gaps between
knots and fail when two are close; a sweep only multiplies by them.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from chalklab.arrays import Floats, Indices
from chalklab.models._solvers.kernel import first_minimum

MAX_SEARCH_KNOTS = 4_000  # with more, neighbours are pooled while the penalty is chosen
CANDIDATES = 41


class Smoothed(NamedTuple):
    """The spline at each knot. The other knots alone predict information / precision there."""

    values: Floats
    slopes: Floats
    information: Floats
    precision: Floats


def smooth(knots: Floats, counts: NDArray[Any], sums: NDArray[Any], penalty: Any) -> Smoothed:
    """Minimise Σ (y − f(x))² + penalty · ∫f″², given the count and the sum of y at each knot.

    To smooth many at once, give either `sums` a second axis or `penalty` a first.
    """
    gaps = np.diff(knots)
    batch_shape = np.broadcast_shapes(sums.shape[1:], np.shape(penalty))
    zero = np.zeros(batch_shape) if batch_shape else 0.0  # for one curve, floats are quickest

    def sweep(direction: slice) -> Floats:
        own_sums = sums[direction] if sums.ndim > 1 else map(float, sums[direction])
        steps = zip(
            map(float, gaps[direction]), map(float, counts[direction]), own_sums, strict=False
        )
        record = np.float64, (7, *batch_shape)
        costs = np.fromiter(_sweep(steps, penalty, zero), record, len(knots))
        return costs[direction].swapaxes(0, 1)

    a, b, c, u, v, determinant, level = sweep(slice(None, None, 1))
    a2, b2, c2, u2, v2, determinant2, level2 = sweep(slice(None, None, -1))
    if batch_shape:
        counts, sums = counts[:, None], sums.reshape(len(knots), -1)
    # Add the two costs and take the best slope for each value. Each sweep measures the slope
    # towards the points behind it, so b and v change sign.
    precision = (determinant + determinant2 + a * c2 + a2 * c + 2 * b * b2) / (c + c2)
    information = (level + level2 + c * u2 + c2 * u + b * v2 + b2 * v) / (c + c2)
    values = (information + sums) / (precision + counts)
    return Smoothed(values, (v2 - v - (b2 - b) * values) / (c + c2), information, precision)


def best_penalty(knots: Floats, places: Indices, y: Floats) -> float:
    """Return the penalty with the least leave-one-out error, for knots on [0, 1]."""
    if len(knots) > MAX_SEARCH_KNOTS:
        # Cells are narrow in rank and in x alike, so that a lone far point keeps its place.
        along = (knots + np.linspace(0, 1, len(knots))) / 2
        cells = np.unique(np.floor(along * MAX_SEARCH_KNOTS), return_inverse=True)[1]
        knots, places = np.bincount(cells, knots) / np.bincount(cells), cells[places]
    # A penalty λ averages over a width of about (λ / rows)^¼: try from a line down to the gaps.
    widths = np.geomspace(4, np.median(np.diff(knots)) / 8, CANDIDATES)
    if not can_leave_out(places) or np.ptp(y) == 0:
        return float(len(y) * widths[0] ** 4)
    y = (y - y.mean()) / np.ptp(y)
    counts = np.bincount(places)
    means = np.bincount(places, y) / counts
    scatter = np.bincount(places, np.square(y - means[places]))[:, None]
    counts, means = counts[:, None], means[:, None]
    # An end farther out than all the rest are wide would decide alone, by extrapolation.
    scored = np.ones(len(knots), dtype=bool)
    if len(knots) > 4:
        scored[[0, -1]] = np.diff(knots)[[0, -1]] <= knots[-2] - knots[1]

    def best(widths: Floats) -> float:
        # The squares of `loo_residuals`, summed knot by knot.
        _, _, information, precision = smooth_rows(knots, places, y, len(y) * widths**4)
        squares = counts * (precision * means - information) ** 2
        squares += (precision + counts) ** 2 * scatter
        errors = squares / (precision + (counts - 1)) ** 2
        return widths[first_minimum(errors[scored].sum(axis=0))]

    around = (widths[0] / widths[1]) ** np.linspace(1, -1, CANDIDATES)
    return float(len(y) * best(best(widths) * around) ** 4)


def smooth_rows(knots: Floats, places: Indices, y: Floats, penalty: Any) -> Smoothed:
    return smooth(knots, np.bincount(places), np.bincount(places, y), penalty)


def can_leave_out(places: Indices) -> bool:
    counts = np.bincount(places)
    return len(counts) > 2 or counts.min() > 1


def _sweep(steps: Iterable[tuple[float, float, Any]], penalty: Any, zero: Any) -> Iterator[tuple]:
    a = b = c = u = v = zero
    # These are ac − b², cu − bv and av − bu, carried along since the differences would cancel.
    determinant = level = tilt = zero
    yield a, b, c, u, v, determinant, level
    for gap, count, total in steps:
        # Take in this knot's points, then follow a straight line to the next knot.
        a, u = a + count, u + total
        determinant, tilt = determinant + count * c, tilt + count * v - total * b
        level = level + total * c - gap * tilt
        straight = b + gap * a
        b, c, v = straight, c + gap * (b + straight), v + gap * u
        # The curve may bend in between, which adds this process noise to the slope and the value.
        slope = gap / penalty
        covariance, value = slope * (gap / 2), slope * (gap * gap / 3)
        divisor = 1 + (a + determinant * slope / 4) * value + c * slope - 2 * b * covariance
        a = (a + determinant * slope) / divisor
        b = (b + determinant * covariance) / divisor
        c = (c + determinant * value) / divisor
        u = (u + slope * level + covariance * tilt) / divisor
        v = (v + covariance * level + value * tilt) / divisor
        determinant, level, tilt = determinant / divisor, level / divisor, tilt / divisor
        yield a, b, c, u, v, determinant, level
